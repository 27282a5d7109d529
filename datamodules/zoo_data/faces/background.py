"""Tell when a picture has changed enough to be worth searching again."""

import math

import cv2
import numpy as np

from zoo_data.faces.detection import Face
from zoo_data.video import Frame

CELLS, SAMPLES = 32, 4  # across the picture, and across a cell
CHANGE = 0.15  # in the logarithm of a cell's colour
TRUSTED_SECONDS = 4.0


class Background:
    def __init__(self) -> None:
        self._cells, self._time = np.zeros((CELLS, CELLS, 3)), -math.inf

    def changed(self, frame: Frame, besides: Face | None = None) -> bool:
        """Since the last time that the answer was yes. The head round `besides` may move."""
        samples = cv2.resize(frame.image, (CELLS * SAMPLES,) * 2, interpolation=cv2.INTER_NEAREST)
        cells = np.log(cv2.resize(samples, (CELLS, CELLS), interpolation=cv2.INTER_AREA) + 10.0)
        moved = np.abs(cells - self._cells).max(axis=2) > CHANGE
        if besides:
            height, width = frame.image.shape[:2]
            shares = (np.arange(CELLS) + 0.5) / CELLS
            moved &= np.abs(shares * width + 1j * shares[:, None] * height - besides.centre) > besides.size
        if changed := bool(moved.any()) or frame.time - self._time > TRUSTED_SECONDS:
            self._cells, self._time = cells, frame.time
        return changed
