"""Choosing, tracking and cropping, with tiles in place of faces."""

import threading
import weakref
from functools import partial
from itertools import groupby

import numpy as np
import pytest

from data.clips import TileDetector, scene, texture, tile, write_video
from zoo_data.errors import InputError, VideoError
from zoo_data.faces import CropSettings, Flag, check_face_choice, crop_footage, cropping
from zoo_data.faces.exposure import brighten
from zoo_data.faces.template import TEMPLATE
from zoo_data.video import Frame, read_frames

A, B = tile(1), tile(2)
B[..., 1] //= 2  # another skin
GRIMACE = np.ascontiguousarray(A[::-1, ::-1])  # A's colours in another pattern


def crop(draw, length, face="largest", detector=None, size=32):
    def read():
        return (Frame(number / 25, lambda number=number: draw(number)) for number in range(length))

    return cropping.crop_faces(read, face, detector or TileDetector(), size)


def story(draw, length, face="largest"):
    """Who is in the crops, by their pixels, as in "A20 -10 A5"."""

    def who(image):
        if image is None:
            return "-"
        tiles = {"A": A, "B": B, "G": GRIMACE}
        return min(tiles, key=lambda name: np.abs(tiles[name][::2, ::2, ::-1] - image.astype(int)).mean())

    crops = list(crop(draw, length, face))
    assert [result.time for result in crops] == [number / 25 for number in range(length)]
    return " ".join(f"{name}{len(list(run))}" for name, run in groupby(who(result.image) for result in crops))


@pytest.fixture
def tiles_as_faces(monkeypatch):
    monkeypatch.setattr(cropping, "load_detector", lambda settings: TileDetector())


def test_crop_box_and_landmarks_from_a_file(tmp_path, tiles_as_faces):
    path = write_video(tmp_path / "a.mp4", [scene((A, 100, 80, 64))] * 4 + [scene()])
    *_, seen, gone = crop_footage(path, " Largest ", CropSettings(size=64))
    assert np.abs(seen.image.astype(int) - A[..., ::-1])[4:-4, 4:-4].mean() < 15
    assert seen.box == pytest.approx([68, 48, 64, 64], abs=2)
    assert seen.landmarks == pytest.approx(TEMPLATE * 64 + (68, 48), abs=2)
    assert gone.image is None and np.isnan(gone.box).all() and np.isnan(gone.landmarks).all()


@pytest.mark.parametrize(("start", "end"), [(10, 11), (10, 17), (10, 71), (0, 43), (10, 78), (50, 80)])
@pytest.mark.parametrize("returns_at", [80, 250])
def test_gaps_are_exact_to_the_frame(start, end, returns_at):
    def draw(n):
        return scene((A, 80, 90, 50) if n < start else n >= end and (A, returns_at, 90, 50))

    parts = [("A", start), ("-", end - start), ("A", 80 - end)]
    assert story(draw, 80) == " ".join(f"{name}{count}" for name, count in parts if count)


def test_someone_larger_walks_in():
    assert story(lambda n: scene((A, 60, 90, 50), n > 20 and (B, 300 - 2 * n, 90, 100)), 60) == "A60"


def test_someone_larger_crosses_in_front():
    told = story(lambda n: scene((A, 160, 90, 50), n > 20 and (B, 8 * (n - 20), 90, 100)), 70)
    assert [part[0] for part in told.split()] == ["A", "-", "A"]


def test_another_face_in_the_same_place_is_a_gap():
    assert story(lambda n: scene((B if 15 <= n < 45 else A, 160, 90, 60)), 60) == "A15 -30 A15"


@pytest.mark.parametrize(("gap", "expected"), [(0, "A15 G30 A15"), (10, "A15 -10 G20 A15")])
def test_a_lone_face_that_changes_only_its_pattern_is_the_person(gap, expected):
    def draw(n):
        return scene(not 15 <= n < 15 + gap and (GRIMACE if 15 <= n < 45 else A, 160, 90, 60))

    assert story(draw, 60) == expected
    flags = {number: result.flags for number, result in enumerate(crop(draw, 60)) if result.flags}
    assert flags == {15 + gap: Flag.CHANGED}  # no face changes so much at once, so a person should look


def test_a_new_pattern_leaves_no_doubt_at_a_low_frame_rate():
    def read():
        return (Frame(n / 3, lambda n=n: scene((GRIMACE if n in (4, 5) else A, 160, 90, 60))) for n in range(9))

    crops = list(cropping.crop_faces(read, "largest", TileDetector(), 32))
    assert all(result.image is not None and not result.flags for result in crops)


def test_smoothing_drags_nothing_across_a_cut():
    crops = crop(lambda n: scene((A, 160, 90, 60) if n < 20 else (GRIMACE, 166, 90, 60)), 40)
    assert [result.landmarks[2, 0] for result in crops] == pytest.approx([160] * 20 + [166] * 20, abs=1.5)


@pytest.mark.parametrize("place", [160, 60])
@pytest.mark.parametrize(("leaves", "expected"), [(25, "-25 A225"), (100, "-100 A150"), (150, "B150 -100")])
def test_the_person_who_is_there_most_is_followed(leaves, expected, place):
    def draw(n):
        return scene((B, place, 90, 70) if n < leaves else (A, 160, 90, 60))

    assert story(draw, 250) == expected
    assert any(result.flags & Flag.OTHER_FACE for result in crop(draw, 250))


@pytest.mark.parametrize(("leaves", "gaps", "most_read"), [(200, 200, 1600), (0, 0, 900)])
def test_key_frames_tell_whether_long_footage_needs_a_second_reading(
    tmp_path, tiles_as_faces, monkeypatch, leaves, gaps, most_read
):
    images = [scene((B if n < leaves else A, 60, 45, 50), shape=(90, 120)) for n in range(800)]
    path, read = write_video(tmp_path / "a.mp4", images, codec_options={"g": "50"}), []
    monkeypatch.setattr(cropping, "read_frames", lambda *a, **k: (read.append(1) or f for f in read_frames(*a, **k)))
    crops = list(crop_footage(path, "largest", CropSettings(32)))
    assert [result.image is None for result in crops] == [True] * gaps + [False] * (800 - gaps)
    assert len(read) < most_read


def test_a_face_in_the_background_does_not_take_over():
    assert story(lambda n: scene(n < 30 and (A, 180, 90, 90), (B, 30, 30, 25)), 150) == "A30 -120"


def test_a_late_visitor_is_flagged_while_they_show():
    crops = crop(lambda n: scene((A, 80, 90, 60), 150 <= n < 200 and (B, 240, 90, 60)), 250)
    flagged = [number for number, result in enumerate(crops) if result.flags & Flag.OTHER_FACE]
    assert flagged and set(flagged) <= set(range(150, 200))


def test_a_dim_face_is_found_and_keeps_its_exposure():
    crops = list(crop(lambda n: scene((A, 160, 90, 60)) // 8, 5, detector=TileDetector(blue=130)))
    assert all(result.image.max() < 35 for result in crops) and crops[0].flags == Flag.DARK


def test_brightening_leaves_bright_pictures_alone_and_clips_nothing():
    assert brighten(A) is A
    lamp = np.zeros((50, 50, 3), np.uint8)
    lamp[0, :3] = [[10], [100], [200]]
    assert 10 < brighten(lamp)[0, 0, 0] < brighten(lamp)[0, 1, 0] < brighten(lamp)[0, 2, 0] < 255


def test_a_known_twin_does_not_take_over():
    assert story(lambda n: scene(n < 20 and (A, 80, 90, 60), (A, 240, 90, 50)), 40) == "A20 -20"


def test_found_again_in_dimmer_light():
    dim = (A * (1, 0.7, 0.7)).astype(np.uint8)
    assert story(lambda n: scene((A, 80, 90, 60) if n < 10 else n >= 20 and (dim, 200, 90, 60)), 30) == "A10 -10 A10"


def test_a_flash_in_the_first_frame_is_not_the_person():
    assert story(lambda n: scene((B, 240, 90, 90) if n == 0 else n >= 30 and (A, 80, 90, 50)), 50) == "-30 A20"


def test_a_distant_bystander_seen_first_is_not_the_person():
    assert story(lambda n: scene((B, 30, 30, 25), n >= 15 and (A, 180, 90, 90)), 40) == "-15 A25"


@pytest.mark.parametrize(
    ("face", "expected"),
    [
        ("largest", "B110"),
        ("left", "B110"),
        ("right", "-90 A20"),
        ("240,90@0:04", "-90 A20"),
        ("70,80@4", "B110"),
    ],
)
def test_choices_when_one_person_comes_late(face, expected):
    assert story(lambda n: scene((B, 80, 90, 70), n >= 90 and (A, 240, 90, 50)), 110, face) == expected


def test_point_is_tracked_back_to_the_start():
    assert story(lambda n: scene((B, 50, 90, 70), (A, 280 - 2 * n, 90, 40)), 60, "180,90@2") == "A60"


@pytest.mark.parametrize(("face", "reason"), [("300,20@0", "no face at pixel"), ("100,80@9", "last frame")])
def test_point_at_nobody(tmp_path, tiles_as_faces, face, reason):
    path = write_video(tmp_path / "a.mp4", [scene((A, 100, 80, 64))] * 3)
    with pytest.raises(VideoError, match=rf"a\.mp4.*{reason}"):
        list(crop_footage(path, face, CropSettings()))


def test_spelling_of_choices():
    assert check_face_choice(" LEFT ") == "left"
    assert check_face_choice("320, 180 @ 1:05") == "320,180@1:05"


@pytest.mark.parametrize("text", ["", "biggest", "1,2", "1@2", "1,2@soon", "-1,2@0", "nan,2@0", "1,2,3@4"])
def test_nonsense_choices(text):
    with pytest.raises(InputError, match="X,Y@TIME"):
        check_face_choice(text)


def test_resolution_change():
    def draw(n):
        return scene((A, 100, 90, 50)) if n < 10 else scene((A, 200, 180, 100), shape=(360, 640))

    assert story(draw, 20) == "A20"


def test_smoothing_removes_jitter_without_lag():
    path = 160 + 40 * np.sin(np.arange(75) / 4)
    crops = crop(lambda n: scene((A, path[n], 90, 64)), 75, detector=TileDetector(jitter=0.02))
    error = np.array([result.landmarks[2, 0] for result in crops]) - path
    assert error.std() < 0.4  # the detector's own is 1.3 pixels


def test_shrinking_is_antialiased():
    striped = np.full((400, 400, 3), 255, np.uint8)
    striped[:, ::2, 1] = 0
    (result,) = crop(lambda n: scene((striped, 300, 300, 400), shape=(600, 600)), 1, size=47)
    assert result.image[4:-4, 4:-4, 1].std() < 5


def test_frames_are_not_hoarded():
    alive, read_so_far = weakref.WeakSet(), 0

    def read():
        nonlocal read_so_far
        for read_so_far in range(300):
            frame = Frame(read_so_far / 25, partial(scene, read_so_far < 200 and (A, 160, 90, 60)))
            alive.add(frame)
            yield frame

    for number, _ in enumerate(cropping.crop_faces(read, "largest", TileDetector(), 32)):
        assert len(alive) < 25 and read_so_far - number < 100


def test_long_gaps_are_searched_sparsely():
    detector = TileDetector()
    list(crop(lambda n: scene(n < 10 and (A, 160, 90, 60)), 500, detector=detector))
    assert detector.calls < 250


def test_a_failing_detector_is_not_a_gap():
    class Failing(TileDetector):
        def __call__(self, image):
            if self.calls > 16:
                raise RuntimeError("out of memory")
            return super().__call__(image)

    with pytest.raises(RuntimeError):
        list(crop(lambda n: scene((A, 160, 90, 60)), 60, detector=Failing()))


def test_cropped_frames_need_no_detector(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_DETECTOR", "missing.onnx")
    path = write_video(tmp_path / "a.mp4", [texture(0), 0 * texture(0)])
    face, black = crop_footage(path, "cropped", CropSettings(size=32))
    assert np.abs(face.image.astype(int) - texture(0, 32, 32)[..., ::-1]).mean() < 15
    assert face.box.tolist() == [0, 0, 64, 48]
    assert black.image is None


def test_stopping_early_ends_the_decoding_thread(tmp_path):
    before = set(threading.enumerate())
    crops = crop_footage(write_video(tmp_path / "a.mp4", [texture(0)] * 30), "cropped", CropSettings(size=32))
    next(crops)
    assert set(threading.enumerate()) - before
    crops.close()
    assert not set(threading.enumerate()) - before


def test_decoding_errors_cross_the_thread(tmp_path):
    with pytest.raises(VideoError, match="does not exist"):
        list(crop_footage(tmp_path / "a.mp4", "cropped", CropSettings()))
