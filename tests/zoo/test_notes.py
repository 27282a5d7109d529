"""What the commands say about second faces, damage and footage without a face."""

import cv2
import numpy as np
import pytest

from data.clips import TileDetector, scene, tile, write_video
from zoo.studies import fit_arguments, lightning, metrics, refusal, table
from zoo_data.faces.detection import faces_anywhere
from zoo_data.faces.yunet import YuNet
from zoo_data.video import read_frames


@pytest.fixture
def tiles_as_faces(monkeypatch):
    """One recording at a time is cropped in this process."""
    monkeypatch.setattr("zoo_data.faces.cropping.load_detector", lambda settings: TileDetector())


def test_a_second_face_is_named_also_from_the_store(run, tmp_path, tiles_as_faces):
    write_video(tmp_path / "pair.mp4", [scene((tile(1), 80, 90, 70), (tile(2), 240, 90, 50))] * 10)
    (tmp_path / "list.csv").write_text("video,subject\npair.mp4,a\n")
    first = lightning("predict", run, "pair.mp4", "--out", "first")
    prepared = lightning("prepare", "list.csv", "--data.size", 32, "--out", "sheets")
    stored = lightning("predict", run, "pair.mp4", "--out", "stored")
    assert "Cropping" not in stored.err
    for said in (first.err, stored.err, prepared.out):
        assert "pair.mp4: another face was seen" in said and "--face" in said and "face column" in said


def test_a_lone_face_gets_no_note(run, tmp_path, tiles_as_faces):
    write_video(tmp_path / "one.mp4", [scene((tile(1), 80, 90, 70))] * 10)
    outcome = lightning("predict", run, "one.mp4", "--unfamiliar", "score", "--out", "out")
    assert outcome.status == 0 and "one.mp4: another" not in outcome.err and "one.mp4: the" not in outcome.err


def test_damage_is_a_named_gap_in_every_command(run, own_ward, tmp_path):
    (folder := own_ward.with_name("frames")).mkdir()
    for number, frame in enumerate(read_frames(own_ward.with_name("w0_0.mp4"))):
        cv2.imwrite(str(folder / f"{number}.png"), frame.image)
    for number in (10, 11):
        (folder / f"{number}.png").write_bytes(b"lost")
    own_ward.write_text(own_ward.read_text().replace("w0_0.mp4", "frames"))
    note = "frames: damage leaves a gap at frames 10 to 11 (0.4 to 0.4 s)"
    predicted = lightning("predict", run, own_ward, "--out", "out")
    assert predicted.status == 0 and note in predicted.err
    assert table(tmp_path / "out/frames.csv")["face"][9:13].tolist() == [1, 0, 0, 1]
    assert note in lightning("prepare", own_ward, "--out", "sheets").out
    assert note in lightning(*fit_arguments(tmp_path / "run", "--data.target", own_ward)).err
    assert note in metrics(tmp_path / "run")["skipped"]


def test_a_covered_face_is_a_named_gap_in_every_command(run, own_ward, tmp_path):
    video = own_ward.with_name("w0_0.mp4")
    images = [frame.image.copy() for frame in read_frames(video)]
    for image in images[10:13]:
        image[17:, 4:28] = (200, 170, 120)
    write_video(video, images, codec_options={"crf": "0"})
    note = "w0_0.mp4: the face is hidden at frames 10 to 12 (0.4 to 0.5 s)"
    predicted = lightning("predict", run, own_ward, "--out", "out")
    assert predicted.status == 0 and note in predicted.err
    assert table(tmp_path / "out/w0_0.csv")["prediction"][9:14].isna().tolist() == [False, True, True, True, False]
    assert note in lightning("prepare", own_ward, "--out", "sheets").out
    assert note in lightning(*fit_arguments(tmp_path / "run", "--data.target", own_ward)).err


def test_an_abrupt_change_of_face_is_named(tmp_path, tiles_as_faces):
    faces = [tile(1)] * 10 + [np.ascontiguousarray(tile(1)[::-1, ::-1])] * 5
    write_video(tmp_path / "swap.mp4", [scene((face, 80, 90, 70)) for face in faces])
    (tmp_path / "list.csv").write_text("video,subject\nswap.mp4,a\n")
    said = lightning("prepare", "list.csv", "--out", "sheets").out
    assert "swap.mp4: the face changes abruptly" in said and "frame 10 (0.4 s)" in said


@pytest.mark.parametrize(
    ("image", "words"),
    [(scene(), "Nobody"), (scene() // 30, "too dark"), (scene(shape=(16, 16)), "too small")],
    ids=["empty", "dark", "tiny"],
)
def test_no_face_is_explained(run, tmp_path, tiles_as_faces, image, words):
    write_video(tmp_path / "a.mp4", [image] * 3)
    assert words in refusal("predict", run, "a.mp4", "--out", "out")


def test_real_crops_and_tiny_faces_are_told_apart(run, real_data, detector_weights, tmp_path):
    portrait = cv2.imread(str(min(real_data.glob("london_faces/neutral/*.jpg"))))
    (face,) = faces_anywhere(YuNet(), portrait)
    cv2.imwrite("crop.png", face.pose.widened(0.8).from_pixels(48).sample(portrait, 48))
    cv2.imwrite("far.png", scene((portrait, 300, 200, 24), shape=(360, 640)))
    assert "--face cropped" in refusal("predict", run, "crop.png", "--out", "out")
    assert "too small" in refusal("predict", run, "far.png", "--out", "out")


def test_the_hard_cases(run, real_data, detector_weights, tmp_path):
    expected = {
        "dim_061.mp4": (25, []),
        "frames_12_bit": (5, []),
        "stack.tif": (10, []),
        "ipcam_loss.ts": (139, range(73, 100)),
        "clinician_first.mp4": (193, range(25)),
    }
    paths = [real_data / "hard_cases" / name for name in [*expected, "ycgco.mp4"]]
    outcome = lightning("predict", run, *paths, "--overlay", "--out", "out")
    assert outcome.status == 1 and "1 video(s) got no score" in outcome.err and "YCgCo" in outcome.err
    assert "clinician_first.mp4: the face is hidden or out of view at frames 0 to 24" in outcome.err
    assert "clinician_first.mp4: another face" in outcome.err and "frames 73 to 99" in outcome.err
    for name, (length, gap) in expected.items():
        rows = table(tmp_path / f"out/{name.split('.')[0]}.csv")
        np.testing.assert_allclose(rows["time"], np.arange(length) / 25, atol=1e-3)
        assert rows["frame"][rows["prediction"].isna()].tolist() == list(gap), name
