import math
from pathlib import Path

import cv2
import pytest

import lightning_zoo
from data.clips import texture, write_video
from lightning_zoo.features.dynamics import MEASURES, summarise
from posed_faces import acted, stored
from zoo.clinics import fit_stills
from zoo.studies import lightning, metrics, refusal, table
from zoo_data.movement import measures
from zoo_data.video import read_frames


@pytest.fixture(scope="module")
def smile():
    return acted(blinks=[0.5, 3.3])


@pytest.fixture(scope="module")
def usual(smile):
    return summarise(stored(smile))


def unmeasured(images):
    return {name for name, value in summarise(stored(images)).items() if math.isnan(value)}


def test_speed_and_blinks_are_those_acted(usual):
    # An eased slope spends 42.6 % of its time between a fifth and four fifths of its height.
    speed = math.log(0.6 / (0.426 * 0.4))
    assert (usual["onset_speed"], usual["offset_speed"]) == pytest.approx((speed, speed), abs=0.25)
    assert usual["blink_rate"] == pytest.approx(30, abs=1)


def test_a_smaller_smile_lowers_only_the_amplitude(usual):
    smaller = summarise(stored(acted(strength=0.4, blinks=[0.5, 3.3])))
    assert smaller == pytest.approx(usual | {"amplitude": usual["amplitude"] - math.log(2)}, abs=0.3)


def test_a_slower_onset_lowers_only_its_speed(usual):
    slower = summarise(stored(acted({0.8: 0, 1.6: 1, 2.2: 1, 2.6: 0, 4: 0}, blinks=[0.5, 3.3])))
    assert slower == pytest.approx(usual | {"onset_speed": usual["onset_speed"] - math.log(2)}, abs=0.25)


@pytest.mark.parametrize(("size", "fps"), [(48, 15), (128, 15), (64, 50)])
def test_size_and_frame_rate_change_little(usual, size, fps):
    other = summarise(stored(acted(blinks=[0.5, 3.3], size=size, fps=fps), fps))
    assert other == pytest.approx(usual, abs=0.25, rel=0.02)


def test_a_swaying_head_measures_less_than_half_a_smile(usual):
    still = summarise(stored(acted(strength=0, sway=0.6)))
    assert still["amplitude"] < usual["amplitude"] - math.log(2)
    assert still["blink_rate"] == 0


def test_a_quick_wink_is_no_blink():
    wink = acted({1: 0, 1.1: 1, 1.3: 1, 1.4: 0, 2: 0}, "wink_right")
    assert summarise(stored(wink))["blink_rate"] == 0


def test_time_without_a_face_does_not_lower_the_blink_rate(smile, usual):
    assert summarise(stored(smile[:44] + [None] * 300 + smile[44:])) == pytest.approx(usual, abs=0.05, rel=0.02)


def test_what_a_video_does_not_show_is_nan(smile):
    assert unmeasured(smile[18:]) == unmeasured(smile[:15] + [None] * 7 + smile[22:]) == {"onset_speed"}
    assert unmeasured(smile[:30]) == {"offset_speed"}
    assert unmeasured(smile[:1] * 20) == {"onset_speed", "offset_speed"}
    assert unmeasured(smile[:5]) == unmeasured([None] * 30) == set(MEASURES)


@pytest.fixture
def speech(real_data, landmarker_weights, tmp_path):
    """Eight real speakers with no task, in made-up classes."""
    rows = table(real_data / "speakers/manifest.csv").drop_duplicates("subject")[:8]
    rows = rows.assign(video=[real_data / "speakers" / name for name in rows["video"]], label=[0, 1] * 4)
    rows.assign(split=["train"] * 4 + ["val"] * 2 + ["test"] * 2).to_csv(tmp_path / "speech.csv", index=False)
    return tmp_path / "speech.csv"


def test_filmed_speech_is_measured_by_landmarks_in_plain_units(speech, tmp_path):
    prepared = lightning("prepare", "--config", "recipes/dynamics.yaml", "--data.target", speech, "--out", "sheets")
    assert "Finding landmarks" in prepared.err
    run = fit_stills(tmp_path / "run", "--data.target", speech)
    drivers = table(run / "drivers.csv").query("subject == 'grid_p07'").set_index("measure")
    assert drivers["unit"].dropna().to_dict() == {name: own.unit for name, own in measures.MEASURES.items()}
    assert drivers["value"]["blinks_per_minute"] == 0 and 2 < drivers["value"]["mouth_excursion"] < 20

    video, score = table(run / "predictions.csv").set_index("subject").loc["grid_p07", ["video", "score"]]
    assert drivers["contribution"].sum() == pytest.approx(score, abs=1e-3)
    assert lightning_zoo.predict(run, video, unfamiliar="score")["score"].item() == pytest.approx(score, abs=1e-4)
    frames = (cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB) for frame in read_frames(Path(video)))
    rows = lightning_zoo.load(run).predict_frames(frames, 25, unfamiliar="score")
    assert rows["score"].item() == pytest.approx(score, abs=0.05)

    write_video(tmp_path / "noise.mp4", [texture(0)] * 30)
    options = ("--face=cropped", "--unfamiliar=score", "--out=out")
    assert "too little of a face in noise.mp4" in refusal("predict", run, "noise.mp4", *options)


def test_flow_needs_no_landmarker(speech, clinic, tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_LANDMARKER", "gone")
    for name, options in {"cropped": [clinic], "asked": [speech, "--model.landmarks=false"]}.items():
        run = fit_stills(tmp_path / name, "--data.target", *options)
        assert "by optical flow" in metrics(run)["variant"]
        assert set(table(run / "drivers.csv")["measure"]) == {*MEASURES, "intercept"}
