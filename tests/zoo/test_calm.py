"""The calm face, on rows of two numbers: the first rises with pain, and the second is how pained a face looks."""

from types import SimpleNamespace

import numpy as np
import pytest

from lightning_zoo.features.calm import find_calm

FITTED = {
    "rise": np.array([1.0, 0]),
    "change_per_level": np.array([1.0, 1]),
    "looks": np.array([0, 1.0, 0]),
    **{name: np.array(value) for name, value in {"looks_error": 1, "noise": 0.25, "calm_share": 0.8}.items()},
    "highest": np.array(5.0),
}


def calm_of(*traces, looks=0.0, known=False, distance=0.0):
    """One person's videos from their true levels. At rest the person `looks` that pained."""
    rng = np.random.default_rng(0)
    rows = [np.array(own, float)[:, None] + [7, looks] + rng.normal(0, 0.2, (len(own), 2)) for own in traces]
    videos = [SimpleNamespace(known_calm=known and own is traces[-1], distance=distance) for own in traces]
    calm = find_calm(FITTED, videos, rows, 25)
    return calm, calm.compared_with(videos)


@pytest.mark.parametrize("share", [0, 0.3, 0.5, 0.7])
@pytest.mark.parametrize("looks", [-1, 1])
def test_it_is_found_however_much_of_a_video_is_pain(share, looks):
    calm, basis = calm_of(4 * (np.arange(200) < 200 * share), looks=looks)
    assert calm.face == pytest.approx([7, looks], abs=0.3) and basis == "itself"


def test_a_stretch_that_scores_far_below_calm_is_not_taken_for_it():
    calm, basis = calm_of([0] * 135 + [-3] * 15, [0] * 150, [0] * 150)
    assert calm.face == pytest.approx([7, 0], abs=0.1) and basis == "the person's other videos"


def test_a_few_more_frames_change_little():
    peaks = [calm_of([*np.linspace(1, 4, front), *[4] * 20])[0].levels[0].max() for front in range(12)]
    assert np.ptp(peaks) < 0.5


def test_steady_pain_goes_by_looks_unless_there_is_a_reference():
    (alone, basis), (referenced, other) = (
        calm_of(*own, looks=-1, known=len(own) > 1) for own in ([[4] * 25], [[4] * 25, [0]])
    )
    assert (alone.levels[0].mean(), basis) == (pytest.approx(3, abs=0.3), "looks alone")
    assert (referenced.levels[0].mean(), other) == (pytest.approx(4, abs=0.4), "the reference")
    assert alone.doubt.min() > 1 and not referenced.doubt.any()


def test_looks_count_for_less_on_unfamiliar_footage():
    usual, unfamiliar = (calm_of([0] * 75, looks=3.5, distance=distance)[0] for distance in (0.8, 1.5))
    assert usual.levels[0].mean() > 2.5 and unfamiliar.levels[0].mean() < 0.3
    assert unfamiliar.doubt[1] > 0.5
