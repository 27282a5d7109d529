"""Dark pictures: tell them, and lift them to where a network finds faces of every skin tone."""

import cv2
import numpy as np

USUAL_MEAN, MOST_GAIN = 80, 24
DARK_VALUE = 64
_VALUES = np.arange(256)


def brighten(image: np.ndarray) -> np.ndarray:
    """A uint8 colour picture, in any channel order, lifted towards a usual exposure. A bright one is returned as it is.

    A dark middle is enough, so it works best on a square round the face, which may be dark in a bright room.
    """
    height, width = image.shape[:2]
    middle = image[height // 3 : height - height // 3, width // 3 : width - width // 3]
    mean = min(sum(cv2.mean(image)), sum(cv2.mean(middle))) / 3
    if mean >= USUAL_MEAN:
        return image
    gain = min(USUAL_MEAN * (255 - mean) / (max(mean, 1) * (255 - USUAL_MEAN)), MOST_GAIN)
    # The curve bends at the top, so that a lit face in a dark room is not washed out.
    return cv2.LUT(image, np.rint(gain * _VALUES / (1 + (gain - 1) * _VALUES / 255)).astype(np.uint8))


def is_dark(image: np.ndarray) -> bool:
    """Judged by the brightest parts, so that dark skin or clothes do not count as dim light."""
    step = max(1, max(image.shape) // 40)
    return bool((image[::step, ::step].max(axis=2) > DARK_VALUE).mean() < 0.02)
