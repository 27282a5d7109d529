import shutil

import av
import cv2
import numpy as np
import pandas as pd
import pytest

import lightning_zoo
from data.clips import write_video
from zoo.studies import edit, lightning, refusal, table
from zoo_data.video import read_frames

CROPPED = ("--face", "cropped", "--out", "out")


def images_of(path):
    return [frame.image for frame in read_frames(path)]


def test_predict_needs_only_the_checkpoint_and_agrees_with_fit(run, ward, tmp_path):
    shutil.copy(run / "checkpoints/best.ckpt", tmp_path)
    outcome = lightning("predict", "best.ckpt", ward, *CROPPED)
    assert outcome.status == 0 and "72.7%" in outcome.out
    lines = (tmp_path / "out/w5_2.csv").read_text().splitlines()
    assert lines[0] == "frame,time,face,x,y,width,height,prediction"
    assert lines[4] == "3,0.12,0,,,,,"
    fitted = table(run / "predictions.csv").query("video == 'w5_2.mp4'")
    np.testing.assert_allclose(table(tmp_path / "out/w5_2.csv")["prediction"], fitted["prediction"], atol=1e-4)
    assert cv2.imread(str(tmp_path / "out/w5_2.trace.png")).std() > 0


def test_a_manifests_labels_are_not_needed(run, own_ward):
    edit(own_ward, lambda rows: rows.assign(label="3?", frame_labels="gone.csv"))
    assert lightning_zoo.predict(run, own_ward)["video"].nunique() == 18


def test_from_python(run, ward, tmp_path):
    frames = lightning_zoo.predict(run, ward)
    assert frames["video"].unique().tolist() == table(ward)["video"].tolist()
    assert not list(tmp_path.iterdir())


def test_folders_of_frames_and_single_images(run, ward, tmp_path):
    video = ward.parent / "w4_0.mp4"
    (tmp_path / "day 1.5").mkdir()
    for number, image in enumerate(images_of(video)):
        cv2.imwrite(str(tmp_path / f"day 1.5/frame{number}.png"), image)
    assert lightning("predict", run, video, "day 1.5", "day 1.5/frame9.png", *CROPPED).status == 0
    pd.testing.assert_frame_equal(table(tmp_path / "out/day 1.5.csv"), table(tmp_path / "out/w4_0.csv"))
    assert table(tmp_path / "out/frame9.csv")["prediction"].between(0, 5).tolist() == [True]


def test_nothing_is_overwritten_but_an_equal_result(run, ward, tmp_path):
    for folder, name in [("a", "w4_0.mp4"), ("b", "w4_1.mp4"), ("out", "w4_1.csv")]:
        (tmp_path / folder).mkdir()
        shutil.copy(ward.parent / name, (tmp_path / folder / name).with_stem("visit"))
    for _ in range(2):
        assert lightning("predict", run, "a/visit.mp4", "b/visit.mp4", *CROPPED).status == 0
    lengths = {path.name: table(path).shape for path in (tmp_path / "out").glob("visit*.csv")}
    assert lengths == {"visit.csv": (37, 2), "visit-2.csv": (45, 8), "visit-3.csv": (37, 8)}


def test_another_frame_rate_is_scored_at_the_models_speed(run, ward, tmp_path):
    video = ward.parent / "w4_0.mp4"
    (tmp_path / "fast").mkdir()
    for number, image in enumerate(np.repeat(images_of(video), 2, axis=0)[:-1]):
        cv2.imwrite(str(tmp_path / f"fast/{number}.png"), image)
    usual, fast = (lightning_zoo.predict(run, path, face="cropped", fps=50) for path in (video, "fast"))
    np.testing.assert_allclose(fast["prediction"][::2], usual["prediction"], atol=1e-5)


def test_bad_videos_are_named_and_the_others_scored(run, ward, tmp_path):
    whole = write_video(tmp_path / "whole.mkv", images_of(ward.parent / "w4_0.mp4"))
    (tmp_path / "cut.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    write_video(tmp_path / "dark.mp4", [np.zeros((32, 32, 3), np.uint8)] * 5)
    message = refusal("predict", run, "cut.mkv", "dark.mp4", "gone.mp4", "whole.mkv", *CROPPED)
    assert all(word in message for word in ("cut.mkv", "dark.mp4: no face", "gone.mp4"))
    assert sorted(path.name for path in (tmp_path / "out").glob("*.csv")) == ["dark.csv", "episodes.csv", "whole.csv"]


def test_the_overlay_is_h264_with_the_videos_own_times(run, ward, tmp_path):
    ticks = [0, 1, 2, 7, 8, 20]
    write_video(
        tmp_path / "odd.mkv", [image[:31] for image in images_of(ward.parent / "w4_0.mp4")[:6]], "ffv1", ticks=ticks
    )
    assert lightning("predict", run, "odd.mkv", "--overlay", *CROPPED).status == 0
    overlay = tmp_path / "out/odd.overlay.mp4"
    with av.open(str(overlay)) as file:
        frames = list(file.decode(video=0))
        assert (file.streams.video[0].codec_context.name, frames[0].format.name) == ("h264", "yuv420p")
    assert [frame.time for frame in frames] == pytest.approx([tick / 25 for tick in ticks])
    assert overlay.read_bytes().index(b"moov") < overlay.read_bytes().index(b"mdat")


def test_the_real_clips(run, real_data, detector_weights, tmp_path):
    clips = sorted((real_data / "videos").iterdir())
    message = refusal("predict", run, *clips, "--unfamiliar", "score", "--out", "out")
    assert message.startswith("1 video") and "no_face.mp4" in message
    found = {clip.stem: table(tmp_path / f"out/{clip.stem}.csv") for clip in clips}
    lengths = {
        "1001_DFA_DIS_XX": 70,
        "again": 77,
        "bird": 63,
        "vfr": 55,
        "trimmed": 50,
        "face_gap_face": 100,
        "no_face": 90,
    }
    gaps = {"face_gap_face": range(35, 60), "no_face": range(90)}
    for name, rows in found.items():
        assert len(rows) == lengths.get(name, 75), name
        covered = range(12, 43) if name == "bird" else []  # a hand is over the mouth
        assert [frame for frame in rows["frame"][rows["face"] == 0] if frame not in covered] == list(gaps.get(name, []))
        assert rows["prediction"].isna().equals(rows["face"] == 0), name
        assert not (rows[["x", "y"]].diff().abs() > 15).any(axis=None), name
    for name in ("portrait_rot_cw90", "portrait_rot_ccw90", "portrait_rot180"):
        np.testing.assert_allclose(found[name][["x", "y"]], found["portrait_rot0"][["x", "y"]], atol=5)
    assert found["vfr"]["time"].diff().round(2).value_counts().to_dict() == {0.04: 49, 0.2: 5}
