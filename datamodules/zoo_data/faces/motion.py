"""The head's rigid motion from one frame to the next, measured from the pixels."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from zoo_data.faces.detection import Face
from zoo_data.faces.geometry import Similarity, to_complex, to_pairs

PIXELS, SPAN = 64, 1.2
# In the crop's unit square: forehead, temples, the bridge of the nose and cheekbones, but not mouth or jaw.
GRID = np.array([complex(x, y) for y in (-0.44, -0.28, -0.12, 0.04) for x in (-0.38, -0.19, 0, 0.19, 0.38)])
POINTS = (GRID / SPAN + 0.5 + 0.5j) * PIXELS
RIGID_WITHIN = 1.5  # pixels, for the median point


class Motion(NamedTuple):
    transform: Similarity
    match: float  # the correlation of the two faces' detail, once the motion is undone


@lru_cache(maxsize=1)  # tracking and smoothing ask in turn
def head_motion(before: Face, after: Face) -> Motion | None:
    """None where the pixels show no rigid motion."""
    first, second = _grey(before), _grey(after)
    start = to_pairs(POINTS)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, start, start.copy(), winSize=(13, 13), maxLevel=1
    )
    end, usable = to_complex(moved.reshape(-1, 2)), found.ravel().astype(float)
    if usable.sum() < len(POINTS) / 2:
        return None
    weights = usable
    for _ in range(4):  # reweighting lets brows and eyelids move on their own
        residual = Similarity.fit(POINTS, end, weights)
        errors = np.abs(residual(POINTS) - end)
        typical = np.sort(errors)[len(errors) // 2]
        weights = usable / (1 + (errors / (typical + 0.01)) ** 2) ** 2
    if typical > RIGID_WITHIN:
        return None
    source, target = (face.pose.widened(SPAN).from_pixels(PIXELS) for face in (before, after))
    match = _detail(first) @ _detail(residual.sample(second, PIXELS))
    return Motion(target.after(residual).after(source.inverse()), float(match))


@lru_cache(maxsize=2)
def _grey(face: Face) -> np.ndarray:
    return cv2.cvtColor(face.patch.view(face.pose.widened(SPAN), PIXELS), cv2.COLOR_BGR2GRAY)


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without the broad shading that all faces share, and with faint marks counting as much as the eyes."""
    small = cv2.resize(grey.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = (small - cv2.blur(small, (5, 5)))[2:-2, 2:-2].ravel()
    detail = np.tanh(detail / (np.abs(detail).mean() + 1e-6))
    return detail / (np.linalg.norm(detail) + 1e-6)
