"""One picture, in 8 bits, and its moment."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from zoo_data.errors import VideoError

DEFAULT_FPS = 25.0
MAX_SIDE = 8192
SAMPLES = 16  # pictures from all over a recording, so that all its frames are scaled alike


class Frame:
    """`time` is in seconds from the first frame. Pixels are converted only when they are asked for."""

    def __init__(self, time: float, render: Callable[[], np.ndarray], damaged: bool = False) -> None:
        self.time, self.damaged = time, damaged
        self._render = render

    @classmethod
    def lost(cls, time: float, shape: tuple[int, ...]) -> "Frame":
        """Black, in place of a damaged frame, so that the later ones keep their numbers."""
        return cls(time, partial(np.zeros, (*shape, 3), np.uint8), damaged=True)

    @cached_property
    def image(self) -> np.ndarray:
        """Upright, with square pixels: uint8 (height, width, 3), BGR."""
        return self._render()


def check_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise VideoError(
            f"{path} has frames of {width}x{height} pixels, and the limit is {MAX_SIDE} a side (8K). Scale it down."
        )


def bits_used(samples: Iterable[np.ndarray]) -> int:
    """Cameras put 10, 12 or 14 bits into 16-bit pixels. Scaled as 16 bits, their pictures would be black."""
    bits = 8
    for image in samples:
        needed = int(image.max()).bit_length()
        if (bits := max(bits, needed + needed % 2)) == 16:
            break
    return bits


def to_8_bits(image: np.ndarray, bits: int) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=255 / (2**bits - 1))
