"""`lightning measure` on real footage. benchmarks/action_units.py measures its accuracy on more people."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import lightning_zoo as zoo
from data.clips import write_video
from zoo.studies import fit, lightning, refusal
from zoo_data.video import read_frames

UNITS = ["AU1", "AU2", "AU4", "AU5", "AU6", "AU7", "AU9", "AU10", "AU12", "AU26", "AU43"]
CALM, GRIMACING = "speakers/grid_p11_0eb3c5.mp4", "speakers/actor01_disgust.mp4"

pytestmark = pytest.mark.usefixtures("landmarker_weights")


def test_a_folder_of_videos_as_the_manual_shows_it(real_data):
    Path("recordings/day 2").mkdir(parents=True)
    shutil.copy(real_data / GRIMACING, "visit.mp4")
    shutil.copy(real_data / CALM, "recordings/day 2/summary.MP4")
    shutil.copy(real_data / "videos/face_gap_face.webm", "recordings")
    Path("recordings/._face_gap_face.webm").write_text("macOS leaves these")
    page = (Path(__file__).parents[2] / "docs/measuring.md").read_text("utf-8")
    outcome = lightning(*re.findall(r"^lightning (.+)", page, re.M)[0].split())
    assert outcome.status == 0, outcome.err

    frames = pd.read_csv("measures/visit.csv")
    assert ",".join(frames) == f"frame,time,face,x,y,width,height,yaw,pitch,roll,{','.join(UNITS)},pspi,grimace"
    assert len(frames) == 120 and frames[UNITS].stack().between(0, 5).all()
    formula = frames["AU4"] + frames[["AU6", "AU7"]].max(axis=1) + frames[["AU9", "AU10"]].max(axis=1)
    assert np.allclose(frames["pspi"], formula + (frames["AU43"] >= 2.5), atol=0.01)
    assert len(list(read_frames(Path("measures/visit.overlay.mp4")))) == 120

    summary = pd.read_csv("measures/summary.csv", keep_default_na=False)
    assert ",".join(summary).startswith("video,subject,seconds,coverage,grimace_mean,grimace_peak,blinks_per_minute,")
    grimacing, calm, broken = summary.itertuples()
    assert grimacing.grimace_peak > 4 > 2 > calm.grimace_peak and calm.seconds == 3 and calm.note == ""
    assert len(pd.read_csv("measures/summary-2.csv")) == 75, "the video called summary"
    gap = pd.read_csv("measures/face_gap_face.csv")
    assert broken.coverage == round(gap["face"].mean(), 3) < 1 and "out of view" in broken.note
    assert gap[gap["face"] == 0].iloc[:, 3:].isna().all(axis=None) and gap[gap["face"] == 1].notna().all(axis=None)

    episodes = pd.read_csv("measures/episodes.csv")
    assert episodes["video"].tolist() == ["visit.mp4"] and "nose wrinkled" in episodes["actions"][0]
    assert Path("measures/report.html").read_text("utf-8").count('class="video"') == 3


def test_a_manifests_columns_come_along_and_its_text_stays_text(real_data):
    rows = {
        "video": [real_data / CALM] * 2,
        "subject": "<b>Zoë",
        "=id": "007",
        "Note": ["=1+1", "ok"],
        "manifest_Note": "",
        "change": "-007",
    }
    pd.DataFrame(rows).to_csv("list.csv", index=False)
    assert lightning("measure", "list.csv", "--out", "out").status == 0
    (row,) = pd.read_csv("out/summary.csv", dtype=str, keep_default_na=False).to_dict("records")
    assert list(row.items())[1:6] == [
        ("subject", "<b>Zoë"),
        ("'=id", "007"),
        ("manifest_Note", "'=1+1; ok"),
        ("manifest_manifest_Note", ""),
        ("change", "-007"),
    ]
    page = Path("out/report.html").read_text("utf-8")
    assert "&lt;b&gt;Zoë" in page and str(real_data) not in page


def test_failures_are_named_and_nothing_is_overwritten(real_data):
    Path("broken.mp4").write_text("no video")
    videos = [
        real_data / "videos/no_face.mp4",
        "broken.mp4",
        "absent.mp4",
        real_data / "london_faces/neutral/001.jpg",
    ]
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert "3 video(s) got no score" in refusal("measure", *videos, "--out", "out")
    summary = pd.read_csv("out/summary-2.csv")
    assert ["no face was found" in summary["note"][0], *summary["note"].notna()[1:3]] == [True] * 3
    assert summary["grimace_peak"].notna().tolist() == [False, False, False, True]
    assert Path("out/report.html").read_text() == "mine" and str(real_data) not in Path("out/report-2.html").read_text(
        "utf-8"
    )
    with pytest.raises(zoo.SomeFailed) as failed:
        zoo.measure(videos)
    assert failed.value.frames["face"].sum() == 1


def test_a_reference_sets_the_calm_face_and_a_smile_is_no_grimace(real_data):
    neutral, smiling = real_data / "london_faces/neutral/001.jpg", real_data / "london_faces/smiling/001.jpg"
    same, smile = zoo.measure(neutral, smiling, reference=neutral).itertuples()
    assert same.pspi == same.AU12 == 0
    assert smile.AU12 > 2 and smile.grimace < 1


def test_a_video_that_is_named_twice_counts_once_and_other_files_are_named(real_data):
    Path("videos").mkdir()
    shutil.copy(real_data / CALM, "videos/calm.mp4")
    shutil.copy(real_data / "hard_cases/stack.tif", "videos")
    outcome = lightning("measure", "videos", "videos/../videos/calm.mp4", "--out", "out")
    assert outcome.out.count("compared with itself") == 1 and "other videos" not in outcome.out
    assert "stack.tif" in outcome.err


def test_the_head_pose_follows_the_picture(real_data):
    image = cv2.imread(str(real_data / "london_faces/neutral/001.jpg"))
    centre = np.array(image.shape[1::-1]) / 2
    cv2.imwrite("clockwise.png", cv2.warpAffine(image, cv2.getRotationMatrix2D(centre, -20, 1), image.shape[1::-1]))
    roll = zoo.measure(real_data / "london_faces/neutral/001.jpg", "clockwise.png")["roll"]
    assert roll[1] - roll[0] == pytest.approx(20, abs=2)


def test_it_imports_no_torch_and_keeps_no_face(real_data, monkeypatch, tmp_path):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    script = (
        "import sys, lightning_zoo; lightning_zoo.measure(sys.argv[1], out='out'); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, real_data / CALM], check=True)
    assert [path.name for path in (tmp_path / "cache/crops").iterdir()] == ["format"]


def test_a_method_learns_from_the_units_and_predict_explains_its_episodes(real_data):
    clips = pd.read_csv(real_data / "acted_faces/clips.csv")
    clips["video"] = [real_data / "acted_faces" / name for name in clips["video"]]
    *known, stranger = clips["subject"].unique()[:6]
    few = clips.groupby(["subject", "label"]).head(3)[["video", "subject", "label"]]
    few[few["subject"].isin(known)].to_csv("known.csv", index=False)
    (theirs := few[few["subject"] == stranger]).to_csv("stranger.csv", index=False)
    options = "--data.target", "known.csv", "--data.size", 48, "--model.features.kind", "action_units"
    run = fit(Path("run"), *options, recipe="recipes/refmil.yaml")

    outcome = lightning("predict", run, "stranger.csv", "--out", "out", "--unfamiliar", "score")
    episodes = pd.read_csv("out/episodes.csv")
    assert list(episodes) == ["video", "subject", "start", "end", "peak", "actions"] and "episode: " in outcome.out
    strongest = episodes.loc[episodes["peak"].idxmax()]
    assert Path(strongest["video"]) in theirs.loc[theirs["label"] > 0, "video"].tolist()
    assert re.search("nose wrinkled|upper lip raised|brows lowered", strongest["actions"])

    videos = real_data / "videos/no_face.mp4", Path(strongest["video"])
    options = "--face", "cropped", "--out", "some", "--unfamiliar", "score"
    assert "1 video(s) got no score:\n  No frame of" in refusal("predict", run, *videos, *options)
    assert Path("some", videos[1].name).with_suffix(".csv").exists()


def test_a_frame_between_two_like_ones_is_interpolated_and_a_sudden_one_is_not(real_data, monkeypatch):
    frames = [frame.image for frame in read_frames(real_data / "speakers/actor01_disgust.mp4")]
    write_video("one.mp4", [*frames[:40], frames[0], *frames[41:60]])  # one frame that its neighbours do not foretell
    spared = zoo.measure("one.mp4")
    monkeypatch.setattr("zoo_data.faces.interpolation.LARGEST_DIFFERENCE", 0)
    every = zoo.measure("one.mp4")
    changed = (spared[["yaw", "pitch", "roll"]] != every[["yaw", "pitch", "roll"]]).any(axis=1)
    assert changed.mean() > 0.15 and not changed[40]
    assert (spared[UNITS] - every[UNITS]).abs().mean(axis=None) < 0.05
