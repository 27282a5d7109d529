"""The built-in kinds of features. A plug-in's have the same signature."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from lightning_zoo.features.action_units.model import UNITS, frame_scores, shipped_model
from lightning_zoo.features.appearance import SIDE, gradient_histograms, grey, standardised
from lightning_zoo.features.embedding import embedder
from lightning_zoo.features.raw import Frames, mesh_shapes, openface_file
from lightning_zoo.registry import register_features
from zoo_data.corpora.openface import read_openface
from zoo_data.errors import InputError
from zoo_data.faces.geometry import to_complex, to_pairs
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.alignment import align
from zoo_data.labels.videos import Video
from zoo_data.movement.flow import changes_in
from zoo_data.store.crops import Crops
from zoo_data.system.cache import fingerprint

LARGEST_OVAL = 64
HALF_WIDTH, HALF_HEIGHT = 0.42, 0.5  # of the oval, as shares of the crop's side


@register_features("pixels")
def pixels(frames: Frames) -> np.ndarray:
    return standardised(grey(frames.images, min(frames.video.crops.size, SIDE)))


@register_features("oval")
def oval(frames: Frames) -> np.ndarray:
    """The pixels of the face alone, without the hair and background in a crop's corners."""
    side = min(frames.video.crops.size, LARGEST_OVAL)
    down, across = (np.indices((side, side)) + 0.5) / side - 0.5
    inside = np.hypot(across / HALF_WIDTH, down / HALF_HEIGHT) <= 1
    return standardised(grey(frames.images, side)[:, None, inside])


@register_features("hog")
def hog(frames: Frames) -> np.ndarray:
    return gradient_histograms(grey(frames.images, SIDE))


@register_features("embedding")
def embedding(frames: Frames) -> np.ndarray:
    return embedder(frames.options.backbone, frames.options.weights, frames.video.crops.size)(frames.images)


@register_features("mesh")
def mesh(frames: Frames) -> np.ndarray:
    return mesh_shapes(frames.video, frames.numbers)


@register_features("face")
def face(frames: Frames) -> np.ndarray:
    return np.hstack([hog(frames).reshape(len(frames.numbers), -1), mesh(frames)])


@register_features("action_units")
def action_units(frames: Frames) -> np.ndarray:
    """Before any calm face is taken off, which is the method's own business."""
    return _units(frames.video.crops)[frames.among_faces]


@lru_cache(maxsize=1)
def _units(crops: Crops) -> np.ndarray:
    return frame_scores(crops, np.flatnonzero(crops.has_face), shipped_model()["weights"][:, : len(UNITS)])


@register_features("flow")
def flow(frames: Frames) -> np.ndarray:
    return _flow(frames.video.crops)[frames.among_faces]


@lru_cache(maxsize=1)
def _flow(crops: Crops) -> np.ndarray:
    return changes_in(crops).flow


@register_features("landmarks")
def landmarks(frames: Frames) -> np.ndarray:
    video = frames.video
    if video.landmarks:
        return upright_shapes(align(video.landmarks, video.times, video.name)[frames.numbers])
    points = video.crops.landmarks[frames.numbers]
    if np.allclose(points, TEMPLATE * video.crops.boxes[frames.numbers, None, 2:]):
        raise InputError(
            f"{video.name} has no landmarks: its frames are cropped already, so no detector has seen them, and its "
            "corpus gives none. Use whole frames, or train with another --model.features.kind."
        )
    return upright_shapes(points)


def upright_shapes(points: np.ndarray) -> np.ndarray:
    """(frames, points, 2) without their place, size and tilt. NaN where all points coincide."""
    shapes = to_complex(points)
    shapes = shapes - shapes.mean(axis=1, keepdims=True)
    # The five start with the eyes, and the 66 and 68 with the ends of the jaw. Others have no known horizontal pair.
    right = {5: 1, 66: 16, 68: 16}.get(shapes.shape[1], shapes.shape[1] // 2)
    size = np.sqrt((np.abs(shapes) ** 2).mean(axis=1))
    with np.errstate(invalid="ignore"):
        return to_pairs(shapes / (size * np.exp(1j * np.angle(shapes[:, right] - shapes[:, 0])))[:, None])


@register_features("openface")
def openface(frames: Frames) -> np.ndarray:
    file = openface_file(frames.video, frames.options.folder)
    return _openface_units(frames.video, file, fingerprint([file]))[frames.numbers]


@lru_cache(maxsize=1)
def _openface_units(video: Video, file: Path, content: str) -> np.ndarray:
    return align(read_openface(file), video.times, video.name)
