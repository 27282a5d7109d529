"""The mean of a face and its mirror image, which cancels much of a turned head and of light from one side."""

import numpy as np

from lightning_zoo.features.appearance import CELLS, FACE_CELLS, ORIENTATIONS

_GRID = np.empty((1, CELLS, CELLS))[FACE_CELLS].shape[1:]
_SLANTS = ORIENTATIONS // 2
# A mirror turns the direction a into 180 degrees - a.
_BINS = np.r_[(_SLANTS - np.arange(ORIENTATIONS)) % ORIENTATIONS, ORIENTATIONS + -np.arange(_SLANTS) % _SLANTS]


def mirrored_histograms(rows: np.ndarray) -> np.ndarray:
    """Rows of `hog` features -> rows of half the length."""
    cells = rows.reshape(len(rows), *_GRID, -1)
    return _left_half(cells + cells[:, :, ::-1, _BINS])


def mirrored_flow(flow: np.ndarray) -> np.ndarray:
    """(frames, rows, columns, x and y) -> a row for each frame."""
    return _left_half(flow + flow[:, :, ::-1] * np.array([-1, 1], np.float32))


def _left_half(sums: np.ndarray) -> np.ndarray:
    return sums[:, :, : sums.shape[2] // 2].reshape(len(sums), -1) / 2
