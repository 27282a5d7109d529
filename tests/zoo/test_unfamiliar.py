import shutil
from pathlib import Path

import numpy as np
import pytest

import lightning_zoo
from data.clips import write_video
from lightning_zoo.errors import SomeFailed
from zoo.clinics import fit_stills
from zoo.studies import lightning, metrics, table


@pytest.fixture
def odd():
    """Footage that is nothing like a face."""
    stripes = np.broadcast_to((128 + 100 * np.sin(np.arange(32) / 2)).astype(np.uint8)[:, None], (32, 32, 3))
    return write_video(Path("odd.mp4"), [np.roll(stripes, frame // 9, 1) for frame in range(40)])


def test_predict_withholds_it_and_scores_the_rest(run, ward, odd):
    arguments = ("predict", run, odd, ward.with_name("w4_0.mp4"), "--face", "cropped", "--out", "out")
    outcome = lightning(*arguments)
    assert outcome.status == 1 and "odd.mp4: unlike the training footage" in outcome.err
    assert "--unfamiliar score" in outcome.err
    assert {path.name for path in Path("out").glob("*.csv")} == {"w4_0.csv", "episodes.csv"}

    outcome = lightning(*arguments, "--unfamiliar", "score")
    assert outcome.status == 0 and "could be far off" in outcome.err
    assert table("out/odd.csv")["prediction"].notna().all()


def test_a_classifier_withholds_it_too(clinic, own_clinic, odd):
    run = fit_stills(Path("run"), "--data.target", clinic, recipe="recipes/face_classifier.yaml")
    shutil.copy(odd, own_clinic.with_name("p0_smile.mp4"))
    with pytest.raises(SomeFailed, match=r"1 video.*\s+p0_smile.mp4: unlike") as failure:
        lightning_zoo.predict(run, own_clinic)
    assert set(table(clinic)["video"]) - set(failure.value.frames["video"]) == {"p0_smile.mp4"}


def test_test_scores_everything_and_says_how_unfamiliar_it_is(run, odd):
    Path("odd.csv").write_text("video,subject,label,face\nodd.mp4,nobody,0,cropped\n")
    outcome = lightning("test", run, "--data.target", "odd.csv", "--out", "far")
    assert outcome.status == 0 and "1 of 1 recordings are beyond 2" in outcome.out
    assert table("far/predictions.csv")["prediction"].notna().all()
    own = lightning_zoo.test(run, out="own")["familiarity"]
    assert own["beyond_limit"] == 0 and own["median_distance"] < metrics(Path("far"))["familiarity"]["median_distance"]


def test_predict_says_what_each_video_was_compared_with(run, ward):
    video, calm = ward.with_name("w4_0.mp4"), ward.with_name("w4_1.mp4")
    for number, (words, arguments) in enumerate(
        {
            "compared with the person's other videos": [ward],
            "compared with the reference": [video, "--reference", calm],
        }.items()
    ):
        assert words in lightning("predict", run, *arguments, "--face", "cropped", "--out", number).out
