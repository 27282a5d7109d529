"""Grey pixels and gradient histograms, for many crops at once."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

CELLS, ORIENTATIONS = 12, 8
CELL_SIDE = 4
SIDE = CELLS * CELL_SIDE
CELL_BLUR = 0.5  # so that an edge passes smoothly from one cell to the next
FACE_CELLS = np.s_[:, 1:, 2:-2]  # hair, ears and background would only tell people apart


def grey(images: np.ndarray, side: int) -> np.ndarray:
    """RGB crops -> float32 (frames, side, side), from 0 to 255."""
    interpolation = cv2.INTER_AREA if images.shape[1] > side else cv2.INTER_LINEAR
    greys = (cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2GRAY) for image in images)
    return np.array([cv2.resize(image, (side, side), interpolation=interpolation) for image in greys])


def standardised(images: np.ndarray) -> np.ndarray:
    """Each grey image with mean 0 and spread 1, which takes out the room's brightness."""
    return (images - images.mean(axis=(1, 2), keepdims=True)) / (images.std(axis=(1, 2), keepdims=True) + 1)


def mirrored_histograms(rows: np.ndarray) -> np.ndarray:
    """Flattened gradient histograms, as the mirrored pictures would give them."""
    directions = (ORIENTATIONS // 2 - np.arange(ORIENTATIONS)) % ORIENTATIONS
    bins = np.append(directions, ORIENTATIONS + directions[: ORIENTATIONS // 2] % (ORIENTATIONS // 2))
    cells = np.empty((1, CELLS, CELLS))[FACE_CELLS].shape[1:]
    return rows.reshape(len(rows), *cells, -1)[:, :, ::-1, bins].reshape(rows.shape)


def gradient_histograms(images: np.ndarray) -> np.ndarray:
    """Grey (frames, SIDE, SIDE) -> (frames, rows, columns, bins): edge strength by direction, then by slant alone."""
    down, across = np.gradient(images, axis=(1, 2))
    strength = np.sqrt(down * down + across * across)
    direction = np.arctan2(down, across) * np.float32(ORIENTATIONS / (2 * np.pi))
    lower = np.floor(direction)
    upper_share = strength * (direction - lower)
    cell = np.arange(SIDE) // CELL_SIDE
    first_bin = ((np.arange(len(images))[:, None, None] * CELLS + cell[:, None]) * CELLS + cell) * ORIENTATIONS
    bins, length = lower.astype(np.int8), len(images) * CELLS * CELLS * ORIENTATIONS
    sums = np.bincount((first_bin + bins % ORIENTATIONS).ravel(), (strength - upper_share).ravel(), length)
    sums += np.bincount((first_bin + (bins + 1) % ORIENTATIONS).ravel(), upper_share.ravel(), length)
    histograms = sums.astype(np.float32).reshape(-1, CELLS, CELLS, ORIENTATIONS)
    histograms = gaussian_filter(histograms, (0, CELL_BLUR, CELL_BLUR, 0))[FACE_CELLS]
    histograms = np.concatenate([histograms, np.add(*np.split(histograms, 2, axis=-1))], axis=-1)
    return np.sqrt(histograms / (histograms.mean(axis=(1, 2, 3), keepdims=True) + 1e-3))
