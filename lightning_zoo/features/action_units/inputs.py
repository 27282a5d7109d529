"""What the model sees of a frame: the landmarks and the skin's texture, each averaged with its mirror image."""

import numpy as np

from lightning_zoo.features.appearance import SIDE, gradient_histograms, grey, mirrored_histograms
from zoo_data.faces import CropSettings
from zoo_data.faces.mesh import MIRROR, TWINS
from zoo_data.labels.videos import Video
from zoo_data.store.meshes import mesh_column

CROP = CropSettings(SIDE)
HALF = np.flatnonzero(np.arange(len(TWINS)) <= TWINS)  # one of each pair of twins


def measurable(video: Video) -> np.ndarray:
    """A mark on each frame in which both the tracker and the landmarker see a face."""
    return video.crops.has_face & np.isfinite(mesh_column(video.crops, "scale"))


def half_shapes(shapes: np.ndarray) -> np.ndarray:
    """(frames, 478, 3) -> (frames, len(HALF), 3)."""
    return (shapes[:, HALF].astype(np.float32) + shapes[:, TWINS[HALF]] * MIRROR) / 2


def half_textures(images: np.ndarray) -> np.ndarray:
    """RGB crops -> (frames, rows, half the columns, bins)."""
    cells = gradient_histograms(grey(images, SIDE))
    return ((cells + mirrored_histograms(cells)) / 2)[:, :, : cells.shape[2] // 2]


def inputs_of(shapes: np.ndarray, images: np.ndarray) -> np.ndarray:
    """A row for each frame. Depth is left out, as the landmarker only guesses it."""
    parts = half_shapes(shapes)[..., :2], half_textures(images)
    return np.hstack([part.reshape(len(images), -1) for part in parts])
