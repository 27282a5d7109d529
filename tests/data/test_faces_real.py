"""Real people, real detectors."""

from importlib.util import find_spec

import cv2
import numpy as np
import pandas as pd
import pytest

from data.clips import scene, write_video
from zoo_data.faces import CropSettings, Flag, crop_footage
from zoo_data.faces.geometry import pose_of, to_complex
from zoo_data.video import read_frames

pytestmark = pytest.mark.usefixtures("detector_weights")


def crops(path, face="largest", **settings):
    return list(crop_footage(path, face, CropSettings(size=48, **settings)))


def gaps(results):
    return [number for number, result in enumerate(results) if result.image is None]


def centres(results):
    return np.array([result.box[:2] + result.box[2:] / 2 for result in results])


@pytest.fixture(scope="module")
def portraits(real_data):
    return [cv2.imread(str(path)) for path in sorted(real_data.glob("london_faces/neutral/*.jpg"))[:2]]


def quick_video(tmp_path, images):
    return write_video(tmp_path / "a.mp4", images, codec_options={"preset": "ultrafast"})


@pytest.mark.parametrize(
    ("name", "length", "missing"),
    [
        ("bbaf2n.mpg", 75, []),
        ("lwbsza.mpg", 75, []),
        ("1001_DFA_DIS_XX.flv", 70, []),
        ("again.mkv", 77, []),
        ("bird.mkv", 63, []),
        ("vfr.mp4", 55, []),
        ("trimmed.mp4", 50, []),
        ("two_faces.avi", 75, []),
        ("face_gap_face.webm", 100, range(35, 60)),
        ("no_face.mp4", 90, range(90)),
    ],
)
def test_clips(real_data, name, length, missing):
    results = crops(real_data / "videos" / name)
    assert len(results) == length
    assert gaps(results) == list(missing)
    assert not (np.abs(centres(results) - centres(results)[0]) > 50).any()


@pytest.mark.parametrize("step", [3, 5])
def test_hand_passing_over_the_face_at_a_low_frame_rate(real_data, tmp_path, step):
    images = [frame.image for frame in read_frames(real_data / "videos/bird.mkv")][::step]
    path = write_video(tmp_path / "a.mp4", images, ticks=range(0, step * len(images), step))
    assert not gaps(crops(path))


def test_rotated_copies_give_the_same_crops(real_data):
    upright, *turned = (crops(path) for path in sorted(real_data.glob("videos/portrait_rot*")))
    assert len(turned) == 3
    for results in turned:
        assert centres(results) == pytest.approx(centres(upright), abs=3)


def test_left_right_and_point(real_data):
    left, right, point = (crops(real_data / "videos/two_faces.avi", face) for face in ("left", "right", "540,170@2"))
    assert (centres(left)[:, 0] < 360).all() and (centres(right)[:, 0] > 360).all()
    assert centres(point) == pytest.approx(centres(right), abs=3)


def test_dim_video_is_covered_steady_and_repeatable(real_data):
    path = real_data / "animated_faces/ward/videos/w00_0.mp4"
    results, again = crops(path), crops(path)
    assert not gaps(results)
    images = np.array([result.image for result in results])
    assert np.array_equal(images, [result.image for result in again])
    assert np.abs(np.diff(images.astype(int), axis=0)).mean() < 2


def test_stranger_in_the_same_place_then_the_person_elsewhere(tmp_path, portraits):
    person, stranger = portraits

    def draw(n):
        return scene((person, 90, 90, 150) if n < 10 else (stranger, 90, 90, 150), n >= 25 and (person, 250, 90, 120))

    results = crops(quick_video(tmp_path, [draw(n) for n in range(35)]))
    assert gaps(results) == list(range(10, 25))
    assert (centres(results)[25:, 0] > 200).all()


@pytest.mark.parametrize(
    ("shape", "height", "widths"),
    [((2160, 3840), 3400, (1000, 1900)), ((1080, 1920), 65, (20, 35)), ((200, 180), 405, (130, 200))],
    ids=["4K close-up", "small in 1080p", "tight"],
)
def test_face_sizes(tmp_path, portraits, shape, height, widths):
    cv2.imwrite(str(tmp_path / "a.jpg"), scene((portraits[0], shape[1] / 2, shape[0] / 2, height), shape=shape))
    (result,) = crops(tmp_path / "a.jpg")
    assert widths[0] < result.box[2] < widths[1]


def alike(one, other):
    return np.corrcoef(one.image.ravel(), other.image.ravel())[0, 1]


@pytest.mark.parametrize("degrees", range(30, 360, 30))
def test_a_head_at_any_angle_is_cropped_upright(tmp_path, portraits, degrees):
    for name, angle in {"a.png": 0, "b.png": degrees}.items():
        turn = cv2.getRotationMatrix2D((202, 202), angle, 0.8)
        cv2.imwrite(str(tmp_path / name), cv2.warpAffine(portraits[0], turn, (405, 405), borderValue=(120,) * 3))
    (upright,), (lying,) = crops(tmp_path / "a.png"), crops(tmp_path / "b.png")
    before, after = (np.angle(pose_of(to_complex(one.landmarks)).scale, deg=True) for one in (upright, lying))
    assert abs((after - before + degrees + 180) % 360 - 180) < 8 and alike(upright, lying) > 0.75


@pytest.mark.parametrize(("name", "original"), [("lie135", "w00_5"), ("tilt45", "w20_2")])
def test_turned_videos_give_the_originals_crops(real_data, name, original):
    turned = crops(real_data / f"hard_cases/{name}.mp4")
    upright = crops(real_data / f"animated_faces/ward/videos/{original}.mp4")
    assert min(alike(*pair) for pair in zip(turned, upright, strict=True)) > 0.9


def test_every_skin_is_found_in_dim_light(real_data, tmp_path):
    noise = np.random.default_rng(0).normal(0, 1.5, (405, 405, 3))
    for path in real_data.glob("london_faces/neutral/*.jpg"):
        cv2.imwrite(str(tmp_path / "a.jpg"), np.clip(0.1 * cv2.imread(str(path)) + noise, 0, 255).astype(np.uint8))
        assert not gaps(crops(tmp_path / "a.jpg")), path.name


def test_grimaces_and_cuts_lose_no_face(real_data):
    listed = pd.read_csv(real_data / "acted_faces/recordings.csv")
    for video in listed.query("label == 2").drop_duplicates("subject")["video"]:
        results = crops(real_data / "acted_faces" / video)
        assert not gaps(results) and not any(result.flags for result in results), video


@pytest.mark.parametrize("name", ["again.mkv", "bird.mkv", "face_gap_face.webm", "no_face.mp4", "two_faces.avi"])
def test_only_a_real_second_face_is_flagged(real_data, name):
    flagged = any(result.flags & Flag.OTHER_FACE for result in crops(real_data / "videos" / name))
    assert flagged == (name == "two_faces.avi")


@pytest.mark.skipif(not find_spec("mtcnn"), reason="the mtcnn extra is not installed")
def test_mtcnn_agrees_with_yunet(real_data):
    path = real_data / "videos/face_gap_face.webm"
    ours, theirs = crops(path), crops(path, detector="mtcnn")
    assert gaps(ours) == gaps(theirs)
    assert np.nanmean(np.abs([a.landmarks - b.landmarks for a, b in zip(ours, theirs, strict=True)])) < 4


@pytest.mark.skipif(not find_spec("decord"), reason="the decord extra is not installed")
@pytest.mark.parametrize("name", ["portrait_rot_cw90.mov", "portrait_rot180.mp4", "vfr.mp4", "two_faces.avi"])
def test_decord_agrees_with_pyav(real_data, name):
    path = real_data / "videos" / name
    for ours, theirs in zip(read_frames(path), read_frames(path, reader="decord"), strict=True):
        assert theirs.time == pytest.approx(ours.time, abs=1e-3)
        assert cv2.absdiff(ours.image, theirs.image).mean() < 3
