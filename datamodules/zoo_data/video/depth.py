"""Cameras put 10, 12 or 14 bits into 16-bit pixels. Scaled as 16 bits, their pictures would be black."""

from collections.abc import Iterable

import cv2
import numpy as np

SAMPLES = 16  # pictures from all over a recording, so that all its frames are scaled alike


def bits_used(samples: Iterable[np.ndarray]) -> int:
    bits = 8
    for image in samples:
        needed = int(image.max()).bit_length()
        if (bits := max(bits, needed + needed % 2)) == 16:
            break
    return bits


def to_8_bits(image: np.ndarray, bits: int) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=255 / (2**bits - 1))
