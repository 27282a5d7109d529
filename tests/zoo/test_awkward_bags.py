"""The multiple-instance solvers on scales and corpora at the edge of what is allowed."""

from types import SimpleNamespace

import numpy as np
import pytest
from lightning import Trainer

from lightning_zoo.methods.pain.bormir import BORMIR
from lightning_zoo.methods.pain.midorf import MIDORF
from lightning_zoo.methods.pain.milboost import MILBoost
from zoo_data.errors import InputError
from zoo_data.examples import Example
from zoo_data.labels.videos import Bag
from zoo_data.modules import BagDataModule
from zoo_data.scale import Scale
from zoo_data.video.timeline import Timeline

METHODS = {
    "milboost": lambda: MILBoost(rounds=4),
    "binary milboost": lambda: MILBoost(rounds=4, labels="binary"),
    "midorf": lambda: MIDORF(penalty=[0.1], iterations=15),
    "bormir": lambda: BORMIR(penalty=[0.1], score_smoothing=[0.03]),
}
CORPORA = {
    "two levels": (2, [(6, 0), (9, 1), (1, 1)]),
    "many levels, most of them missing": (21, [(3, 0), (12, 20), (1, 7.5)]),
    "single frames": (4, [(1, 0), (1, 3), (1, 0.5)]),
    "one calm frame": (6, [(1, 0)]),
}


def rising(frames, level, scale, peaks):
    """A video whose first feature climbs to its level."""
    levels, labels = np.linspace(level, 0, frames)[::-1], np.full(frames, np.nan)
    if peaks:
        labels[[0, -1]] = levels[[0, -1]]
    timeline = Timeline(np.arange(frames) / 25, np.ones(frames, bool), 25)
    video = SimpleNamespace(labels=labels, timeline=timeline, bags=[Bag(range(frames), range(frames), 0, 1, level)])
    return Example(video, np.c_[levels, np.ones(frames)].astype(np.float32), scale)


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", METHODS)
def test_odd_scales_and_tiny_corpora_are_learnt(name, corpus):
    method, (levels, videos) = METHODS[name](), CORPORA[corpus]
    method.task = SimpleNamespace(scale=Scale(0, levels - 1, levels))
    *_, (_, solution) = method.solutions([rising(*video, method.task.scale, name == "bormir") for video in videos])
    scores = method.score(solution, rising(30, levels - 1, method.task.scale, False).features)
    assert scores.shape == (30,) and np.isfinite(scores).all()
    assert scores[0] < scores[-1] if len(videos) > 1 else scores[0] < 0.5


@pytest.mark.parametrize("method", [MILBoost, MIDORF])
def test_models_of_a_maximum_refuse_overall_ratings(method, ward):
    with pytest.raises(InputError, match="label_means overall"):
        Trainer(accelerator="cpu").fit(method(), BagDataModule(target=ward, size=32, label_means="overall"))
