"""Find out why footage shows no face, so that the message can fit the cause."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from zoo_data.faces.detection import FINEST_PIXELS, SCORE_TO_START, Detector
from zoo_data.faces.exposure import brighten, is_dark
from zoo_data.faces.flags import Flag
from zoo_data.video import Frame

FACE_PIXELS = 64
TINY_PIXELS = 24
ENLARGED_PIXELS = 1120  # enlarged, a face that is too small to follow may still be told


def causes(frames: Iterable[Frame], detector: Detector) -> Iterator[tuple[Frame, Flag]]:
    """Every frame. The first that is neither damaged nor dark is examined for all."""
    due, examined = 0.0, False
    for frame in frames:
        flag = Flag.NONE
        if not examined and not frame.damaged and frame.time >= due:
            due, examined = frame.time + 1, not is_dark(frame.image)
            flag = _cause(frame.image, detector) if examined else Flag.DARK
        yield frame, flag


def _cause(image: np.ndarray, detector: Detector) -> Flag:
    longest = max(image.shape[:2])
    if longest < TINY_PIXELS:
        return Flag.FACE_TOO_SMALL
    # A detector needs room round a face.
    shrunk = cv2.resize(image, (FACE_PIXELS, FACE_PIXELS), interpolation=cv2.INTER_AREA)
    framed = np.pad(brighten(shrunk), [(FACE_PIXELS // 2,) * 2] * 2 + [(0, 0)])
    if any(min(row[2:4]) > FACE_PIXELS / 2 and row[14] >= SCORE_TO_START for row in detector(framed)):
        return Flag.FACE_FILLS_FRAME
    scale = min(ENLARGED_PIXELS / longest, 2) if longest < ENLARGED_PIXELS else min(FINEST_PIXELS / longest, 1)
    rows = detector(cv2.resize(brighten(image), None, fx=scale, fy=scale))
    return Flag.FACE_TOO_SMALL if any(max(row[2:4]) < 2 * TINY_PIXELS for row in rows) else Flag.NONE
