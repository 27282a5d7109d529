"""Soft masks in face coordinates: x from the midline and y from the crop's top, as shares of its side."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from zoo_data.faces.template import TEMPLATE

EYE_X, EYE_Y = float(TEMPLATE[1, 0]) - 0.5, float(TEMPLATE[1, 1])
NOSE_Y = float(TEMPLATE[2, 1])
MOUTH_Y = float(TEMPLATE[3, 1])

MARGIN = 0.06  # drawn beyond the crop, for the head to move in
SUPERSAMPLING = 3
SUBPIXEL_BITS = 4

Points = Sequence[tuple[float, float]] | np.ndarray


class Canvas:
    """A square grid, somewhat finer than crops of `size` pixels so that warping it blurs them little."""

    def __init__(self, size: int) -> None:
        self.side = round(1.25 * size * (1 + 2 * MARGIN))
        self.pixel = (1 + 2 * MARGIN) / self.side
        centres = (np.arange(self.side, dtype=np.float32) + 0.5) * self.pixel - MARGIN
        self.x = centres[None, :] - 0.5
        self.y = centres[:, None]

    def to_pixels(self, from_edge: np.ndarray) -> np.ndarray:
        """Turn distances from the crop's left or top edge into columns or rows."""
        return (from_edge + MARGIN) / self.pixel - 0.5

    def window(self, half_width: float, top: float, bottom: float) -> tuple[slice, slice]:
        """The rows and columns of a box round the midline."""
        left, first, last = self.to_pixels(np.array([0.5 - half_width, top, bottom])).round().astype(int)
        return slice(first, last + 1), slice(left, self.side - left)

    def blob(self, x: float, y: float, width: float, height: float) -> np.ndarray:
        return bell(self.x - float(x), width) * bell(self.y - float(y), height)

    def shape(self, outline: Points, softness: float = 0) -> np.ndarray:
        """The inside of a smooth outline."""
        return self._fill(curve(outline), softness)

    def stroke(self, path: Points, width: float, softness: float = 0, taper: float = 0.7) -> np.ndarray:
        """A brush stroke along a smooth path, thinning towards both ends."""
        line = curve(path)
        normal = np.gradient(line, axis=0)[:, ::-1] * [1, -1]
        swell = np.sin(np.linspace(0.05, np.pi - 0.05, len(line))) ** taper
        normal *= (width / 2 * swell / np.hypot(*normal.T))[:, None]
        return self._fill(np.concatenate([line + normal, (line - normal)[::-1]]), softness)

    def blur(self, mask: np.ndarray, softness: float) -> np.ndarray:
        return cv2.GaussianBlur(mask, (0, 0), softness / self.pixel) if softness else mask

    def grain(self, rng: np.random.Generator, columns: int, rows: int) -> np.ndarray:
        """Noise with this many cells across and down, whatever the canvas's size."""
        cells = rng.standard_normal((rows, columns), np.float32)
        fine = cv2.resize(cells, (2 * self.side, 2 * self.side), interpolation=cv2.INTER_CUBIC)
        return cv2.resize(fine, (self.side, self.side), interpolation=cv2.INTER_AREA)

    def _fill(self, polygon: np.ndarray, softness: float) -> np.ndarray:
        fine = np.zeros((self.side * SUPERSAMPLING,) * 2, np.uint8)
        corners = (self.to_pixels(polygon + np.array([0.5, 0])) + 0.5) * SUPERSAMPLING - 0.5
        cv2.fillPoly(fine, [(corners * 2**SUBPIXEL_BITS).astype(np.int32)], (255,), shift=SUBPIXEL_BITS)
        mask = cv2.resize(fine, (self.side, self.side), interpolation=cv2.INTER_AREA)
        return self.blur(mask.astype(np.float32) / 255, softness)


def bell(distance: np.ndarray, width: float) -> np.ndarray:
    # The cap keeps the tails clear of denormal floats, which are slow.
    return np.exp(-np.minimum(np.square(distance / float(width)), 25))


def both(mask: np.ndarray) -> np.ndarray:
    """What was drawn on one side of the face, on both."""
    return np.maximum(mask, mask[:, ::-1])


def paint(image: np.ndarray, mask: np.ndarray, colour: ArrayLike) -> None:
    """Lay a colour, or another image, over `image` (..., 3, rows, columns) in place."""
    colour = np.asarray(colour, np.float32)
    image += mask * ((colour[:, None, None] if colour.ndim == 1 else colour) - image)


def rgb(*colour: float) -> np.ndarray:
    """A colour that broadcasts against masks."""
    return np.array(colour, np.float32)[:, None, None]


def curve(points: Points) -> np.ndarray:
    """A Catmull-Rom spline through the points."""
    return _spline_weights(len(points)) @ np.asarray(points)


@cache
def _spline_weights(count: int) -> np.ndarray:
    own = np.eye(count)
    padded = np.vstack([2 * own[0] - own[1], own, 2 * own[-1] - own[-2]])
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    segment = np.vander(np.linspace(0, 1, 10, endpoint=False), 4, increasing=True) @ basis
    return np.vstack([*(segment @ padded[first : first + 4] for first in range(count - 1)), own[-1]])
