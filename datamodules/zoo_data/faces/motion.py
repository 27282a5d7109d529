"""The head's rigid motion from one frame to the next, measured from the pixels."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from zoo_data.faces.detection import Face, surroundings
from zoo_data.faces.geometry import Similarity, to_complex, to_pairs

PIXELS, SPAN = 64, 1.2
# In crop widths from its centre: forehead, temples, the bridge of the nose and cheekbones, but not mouth or jaw.
GRID = np.array([complex(x, y) for y in (-0.44, -0.28, -0.12, 0.04) for x in (-0.38, -0.19, 0, 0.19, 0.38)])
POINTS = (GRID / SPAN + 0.5 + 0.5j) * PIXELS
RIGID_WITHIN = 1.5  # pixels, for the median point
UNCHANGED = 0.9  # a match so close that the detector has nothing to add
INSTANT_SECONDS = 0.11  # no expression changes a whole face so fast


class Motion(NamedTuple):
    transform: Similarity
    match: float  # the correlation of the two faces' detail, once the motion is undone


@lru_cache(maxsize=1)  # tracking and smoothing ask in turn
def head_motion(before: Face, after: Face) -> Motion | None:
    """None where the pixels show no rigid motion."""
    (first, detail), second = _reference(before), _grey(after)
    start = to_pairs(POINTS)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(first, second, start, start.copy(), winSize=(13, 13), maxLevel=1)
    end, usable = to_complex(moved.reshape(-1, 2)), found.ravel().astype(float)
    if usable.sum() < len(POINTS) / 2:
        return None
    weights = usable
    for _ in range(3):  # reweighting lets brows and eyelids move on their own
        residual = Similarity.fit(POINTS, end, weights)
        errors = np.abs(residual(POINTS) - end)
        typical = np.sort(errors)[len(errors) // 2]
        weights = usable / (1 + (errors / (typical + 0.01)) ** 2) ** 2
    if typical > RIGID_WITHIN:
        return None
    source, target = (face.pose.widened(SPAN).from_pixels(PIXELS) for face in (before, after))
    match = detail @ _detail(residual.sample(second, PIXELS))
    return Motion(target.after(residual).after(source.inverse()), float(match))


def carry(detected: Face, last: Face, image: np.ndarray) -> Face | None:
    """The face in the frame after `last`'s, without a detector. None unless it looks just like `detected`."""
    patch = surroundings(image, last.region)
    motion = head_motion(detected, replace(last, patch=patch))
    if motion is None or motion.match < UNCHANGED:
        return None
    move = motion.transform
    step = move.after(detected.pose).after(last.pose.inverse())
    centre, extent = move(detected.centre), detected.extent * abs(move.scale)
    return Face(centre, extent, move(detected.landmarks), detected.score, patch, step)


def _grey(face: Face) -> np.ndarray:
    return cv2.cvtColor(face.patch.view(face.pose.widened(SPAN), PIXELS), cv2.COLOR_BGR2GRAY)


@lru_cache(maxsize=1)  # several frames in a row are compared with one detection
def _reference(face: Face) -> tuple[np.ndarray, np.ndarray]:
    grey = _grey(face)
    return grey, _detail(grey)


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without the broad shading that all faces share, and with faint marks counting as much as the eyes."""
    small = cv2.resize(grey.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = (small - cv2.blur(small, (5, 5)))[2:-2, 2:-2].ravel()
    detail = np.tanh(detail / (cv2.norm(detail, cv2.NORM_L1) / detail.size + 1e-6))
    return detail / (cv2.norm(detail) + 1e-6)
