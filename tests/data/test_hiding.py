"""Covered, washed-out and blurred faces become noted gaps, and expressions do not."""

import tracemalloc

import cv2
import numpy as np
import pandas as pd
import pytest

from data.clips import TileDetector, scene, texture, tile, write_video
from zoo_data.corpora.opening import readers
from zoo_data.faces import CropSettings, FaceCrop, Flag, crop_footage, cropping
from zoo_data.store.cropped import notes_on
from zoo_data.store.crops import Crops, write_crops
from zoo_data.video import read_frames

SIDE, LENGTH = 64, 60
EYES, NOSE, LOWER_FACE = np.s_[12:30, 6:58], np.s_[26:46, 19:45], np.s_[34:, 8:56]


@pytest.fixture(scope="module")
def faces():
    """BGR crops of six drawn people who wince, blink and talk."""
    corpus = readers()["SyntheticFaces"](people=6, videos=1, seconds=4, pain_share=0.5)
    return [np.array(list(own.footage.crops(SIDE)))[:LENGTH, ..., ::-1] for own in corpus.describe().recordings]


@pytest.fixture
def stored(tmp_path):
    def store(footage, face="cropped", size=32):
        if not hasattr(footage, "suffix"):
            footage = write_video(tmp_path / "a.mp4", list(footage), codec_options={"preset": "ultrafast"})
        write_crops(tmp_path / "a.crops", crop_footage(footage, face, CropSettings(size)))
        return Crops.open(tmp_path / "a.crops", size)

    return store


def gaps(crops):
    return np.flatnonzero(~crops.has_face).tolist()


def painted(place, paint=None):
    """In the skin's own colour, unless there is `paint`."""

    def cover(image):
        image[place] = np.median(image[28:40, 14:50], axis=(0, 1)) if paint is None else paint[place]
        return image

    return cover


COVERINGS = {
    "mask": painted(LOWER_FACE, np.full((SIDE, SIDE, 3), (200, 170, 120))),
    "patterned scarf": painted(LOWER_FACE, texture(0, SIDE, SIDE)),
    "hand on the eyes": painted(EYES),
    "hand on the nose": painted(NOSE),
    "glare": lambda image: image // 4 + 190,
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 4),
}


def covered(images, cover, frames):
    return [cover(image.copy()) if number in frames else image for number, image in enumerate(images)]


def test_expressions_hide_nothing(faces, stored):
    for images in faces:
        assert not gaps(crops := stored(images)) and not notes_on(crops)


@pytest.mark.parametrize("frames", [range(20, 23), range(42), range(18, LENGTH)], ids=["brief", "first", "last"])
@pytest.mark.parametrize("kind", COVERINGS)
def test_just_the_hidden_frames_are_gaps(faces, stored, kind, frames):
    for images in faces[:2]:
        assert gaps(stored(covered(images, COVERINGS[kind], frames))) == list(frames)


@pytest.mark.parametrize("size", [16, 112])
def test_a_hidden_frame_is_a_noted_gap_at_any_crop_size(faces, stored, size):
    crops = stored(covered(faces[0], COVERINGS["mask"], range(50, LENGTH)), size=size)
    assert [note.text for note in notes_on(crops)] == ["the face is hidden at frames 50 to 59 (2.0 to 2.4 s)"]
    assert crops.is_whole() and (crops.flags == Flag.HIDDEN * ~crops.has_face).all()
    assert [image.any() for image in crops.read(np.array([49, 50]))] == [True, False]
    assert np.isnan(crops.boxes[50:]).all() and np.isnan(crops.landmarks[50:]).all()


@pytest.mark.parametrize(
    "light",
    [lambda image: image // 2, lambda image: image * (0.7, 0.95, 1.1), lambda image: image[..., [1, 1, 1]]],
    ids=["dimmer", "warmer", "grey"],
)
def test_other_light_hides_nothing(faces, stored, light):
    assert not gaps(stored(covered(faces[0], lambda image: light(image).clip(0, 255).astype(np.uint8), range(30))))


def test_a_face_that_is_never_clear_is_kept(faces, stored):
    assert not gaps(stored(covered(faces[0], COVERINGS["mask"], range(LENGTH))))


def test_memory_hardly_grows_with_length(tmp_path):
    thumbnails = [texture(seed, 32, 32) for seed in range(2)]

    def peak(length):
        box, marks = np.zeros(4), np.zeros((5, 2))
        tracemalloc.start()
        write_crops(tmp_path / "a", (FaceCrop(n, None, box, marks, thumbnail=thumbnails[n % 2]) for n in range(length)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) - peak(1000) < 2000 * 300


def test_a_covering_that_lasts_longest_is_not_taken_for_someone_else(stored, monkeypatch):
    monkeypatch.setattr(cropping, "load_detector", lambda settings: TileDetector())
    masked = tile(1)
    masked[30:] = (255, 20, 240)
    crops = stored([scene((tile(1) if number < 20 else masked, 160, 90, 60)) for number in range(80)], "largest")
    assert crops.has_face[:20].all() and not (crops.flags & Flag.OTHER_FACE).any()


@pytest.mark.parametrize(
    ("name", "frames"), [("mask_on", range(75, 193)), ("hand_eyes", range(75, 126)), ("hand_on_nose", range(45, 57))]
)
def test_the_hard_cases(real_data, detector_weights, stored, name, frames):
    crops = stored(real_data / f"hard_cases/{name}.mp4", "largest")
    assert gaps(crops) == list(frames) and [note.flag for note in notes_on(crops)] == [Flag.HIDDEN]


def test_a_mask_does_not_move_the_clear_frames(real_data, detector_weights, stored):
    names = "hard_cases/mask_on.mp4", "animated_faces/ward/videos/w15_0.mp4"
    masked, clean = (stored(real_data / name, "largest") for name in names)
    assert np.abs(masked.landmarks - clean.landmarks)[:75].mean(axis=(1, 2)).max() < 0.006 * clean.boxes[0, 2]


def test_a_long_mask_on_a_real_speaker(real_data, detector_weights, stored):
    path = real_data / "videos/bbaf2n.mpg"
    x, y, width, height = stored(path, "largest").boxes[30].astype(int)

    def mask(image):
        image[y + height // 2 : y + height, x : x + width] = (200, 170, 120)
        return image

    images = covered([frame.image for frame in read_frames(path)], mask, range(20, 70))
    assert gaps(stored(images, "largest")) == list(range(20, 70))


def test_strong_grimaces_hide_nothing(real_data, detector_weights, stored):
    videos = pd.read_csv(real_data / "acted_faces/recordings.csv").query("label == 2").drop_duplicates("subject")
    kept = [stored(real_data / "acted_faces" / video, "largest").has_face for video in videos["video"]]
    assert np.concatenate(kept).mean() >= 0.995
