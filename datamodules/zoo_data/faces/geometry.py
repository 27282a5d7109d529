"""Similarity transforms and antialiased views. Points are complex numbers, x + iy, at pixel centres."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from zoo_data.faces.template import TEMPLATE


def to_complex(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points, float).view(complex)[..., 0]


def to_pairs(points: np.ndarray) -> np.ndarray:
    return points.astype(np.complex64)[..., None].view(np.float32)


# The crop is the square of side 1 round the origin.
CENTRED_TEMPLATE = to_complex(TEMPLATE - 0.5)
# Mouth corners move with every expression, so they have little say in where the crop lies.
LANDMARK_WEIGHTS = np.array([1, 1, 0.5, 0.25, 0.25])


class Similarity(NamedTuple):
    """z -> scale * z + shift. As a pose it takes that square to the image, so `shift` is its centre."""

    scale: complex
    shift: complex

    @classmethod
    def fit(cls, source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> "Similarity":
        weights = weights / weights.sum()
        source_mean, target_mean = weights @ source, weights @ target
        spread = source - source_mean
        weighted = weights * spread.conj()
        scale = complex(weighted @ target / (weighted @ spread))
        return cls(scale, complex(target_mean - scale * source_mean))

    def __call__(self, points: Any) -> Any:
        return self.scale * points + self.shift

    def after(self, first: "Similarity") -> "Similarity":
        return Similarity(self.scale * first.scale, self(first.shift))

    def inverse(self) -> "Similarity":
        return Similarity(1 / self.scale, -self.shift / self.scale)

    def widened(self, factor: complex) -> "Similarity":
        return Similarity(self.scale * factor, self.shift)

    def from_pixels(self, size: int) -> "Similarity":
        """The map from the pixels of a `size`-wide view of this pose."""
        return self.after(Similarity(1 / size, (0.5 / size - 0.5) * (1 + 1j)))

    def sample(self, image: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The (size, size) picture whose pixel z is `image` at self(z)."""
        a, b = self
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)


# The fit is linear in the landmarks, so it is solved once.
_POSE_FIT = np.array([Similarity.fit(CENTRED_TEMPLATE, row, LANDMARK_WEIGHTS) for row in np.eye(5)]).T


def pose_of(landmarks: np.ndarray) -> Similarity:
    return Similarity(*(_POSE_FIT @ landmarks).tolist())


@dataclass(frozen=True)
class Patch:
    """Part of a frame, perhaps shrunk. `place` takes its pixels to the frame's."""

    pixels: np.ndarray
    place: Similarity

    @classmethod
    def cut(cls, image: np.ndarray, pose: Similarity, detail: float, rough: bool = False) -> "Patch":
        """Copy what `pose` covers, halved for as long as `detail` pixels remain across it.

        A `rough` copy that is shrunk eightfold or more averages only a quarter of the pixels, which is much faster.
        """
        halvings = max(0, math.floor(math.log2(abs(pose.scale) / detail)))
        halvings = min(halvings, min(image.shape[:2]).bit_length() - 1)
        step = 1 << halvings
        reach = (abs(pose.scale.real) + abs(pose.scale.imag)) / 2 + step

        def span(centre: float, length: int) -> slice:
            cells = length // step
            first = min(max(math.floor((centre - reach) / step), 0), cells - 1)
            return slice(first * step, min(max(math.ceil((centre + reach) / step), first + 1), cells) * step)

        rows, columns = span(pose.shift.imag, image.shape[0]), span(pose.shift.real, image.shape[1])
        pixels = image[rows, columns]
        if rough := rough and halvings > 2:
            pixels = cv2.resize(pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_LINEAR)
        for _ in range(halvings - 2 * rough):
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        corner = complex(columns.start, rows.start) + (step - 1) / 2 * (1 + 1j)
        return cls(pixels if halvings else pixels.copy(), Similarity(step, corner))

    def view(self, pose: Similarity, size: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """What `pose` covers, as a (size, size) image."""
        pose = self.place.inverse().after(pose)
        oversampling = max(1, math.ceil(abs(pose.scale) / size - 0.2))
        side = size * oversampling
        image = pose.from_pixels(side).sample(self.pixels, side, border)
        return image if side == size else cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
