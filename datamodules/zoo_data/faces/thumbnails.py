"""Keep a recording's thumbnails until it ends, because its clear face may only come last."""

from array import array
from typing import IO

import cv2
import numpy as np

from zoo_data.faces.hiding import THUMBNAIL_PIXELS, hidden_frames

SHAPE = (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS, 3)
UNCHANGED = 0.2  # of the mean level, in every pixel


class Thumbnails:
    """They wait in a `scratch` file, so memory hardly grows. One that is like the last is not kept or judged again."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch, self._count = scratch, 0
        self._kept_as = array("i")  # for each frame; -1 without a thumbnail
        self._last, self._tolerance = np.zeros(SHAPE, np.uint8), -1.0

    def add(self, thumbnail: np.ndarray | None) -> None:
        if thumbnail is not None and cv2.norm(thumbnail, self._last, cv2.NORM_INF) > self._tolerance:
            self._scratch.write(thumbnail.tobytes())
            self._last, self._tolerance = thumbnail, UNCHANGED * sum(cv2.mean(thumbnail)) / 3
            self._count += 1
        self._kept_as.append(-1 if thumbnail is None else self._count - 1)

    def hidden(self) -> np.ndarray:
        """For each frame, whether it has a face that is hidden."""
        kept_as = np.array(self._kept_as, np.int32)
        hidden = hidden_frames(self._read, np.bincount(kept_as[kept_as >= 0]))
        return np.append(hidden, False)[kept_as]

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        thumbnails = np.empty((len(numbers), *SHAPE), np.uint8)
        for thumbnail, number in zip(thumbnails, numbers.tolist(), strict=True):
            self._scratch.seek(number * thumbnail.size)
            thumbnail[:] = np.frombuffer(self._scratch.read(thumbnail.size), np.uint8).reshape(SHAPE)
        return thumbnails
