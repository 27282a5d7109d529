"""Puts portrait, muscles and features together: from action units to frontal pictures."""

import cv2
import numpy as np

from zoo_data.corpora.synthetic.canvas import Canvas
from zoo_data.corpora.synthetic.features import draw_eyes, draw_mouth
from zoo_data.corpora.synthetic.motion import AU, UNITS, ease
from zoo_data.corpora.synthetic.muscles import folds, pulls
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.portrait import SHADOW, Portrait

# From coded intensity to strength of pull. It is steepest at the bottom, where coders tell the finest steps.
INTENSITIES, STRENGTHS = (0, 0.25, 1, 2, 3, 5), (0, 0.05, 0.36, 0.6, 0.77, 1)
GLASSES_COLOUR = 0.14
MIDLINE_WIDTH = 0.16  # over which one half of the face fades into the other


class Face:
    """One person under one lamp, ready to make any expression."""

    def __init__(self, person: Person, size: int, light: tuple[float, float], backdrop: tuple[float, ...]):
        self.person, self.canvas = person, Canvas(size)
        portrait = Portrait(self.canvas, person)
        self.depth = portrait.depth
        rest = portrait.lit(light, backdrop)
        shading = folds(self.canvas, person)[:, None] * (portrait.head * SHADOW * rest)
        self._rest = rest.transpose(1, 2, 0).copy()
        self._folds = shading.transpose(0, 2, 3, 1).copy()
        self._pulls = pulls(self.canvas, person)
        self._grid = np.dstack(np.meshgrid(*[np.arange(self.canvas.side, dtype=np.float32)] * 2))
        self._glasses = None if portrait.glasses is None else np.dstack([portrait.glasses] * 3)

    def draw(self, units: np.ndarray, blink: np.ndarray, gaze: np.ndarray) -> np.ndarray:
        """Float RGB pictures (frames, side, side, 3) of the canvas.

        `units` is (frames, len(UNITS)), or (frames, 2, len(UNITS)) for the person's left and right halves.
        """
        if units.ndim == 2:
            return self._symmetric(units, blink, gaze)
        frames = self._symmetric(units[:, 0], blink, gaze)
        if (uneven := (units[:, 0] != units[:, 1]).any(1)).any():
            right = self._symmetric(units[uneven, 1], blink[uneven], gaze[uneven])
            frames[uneven] += ease(0.5 - self.canvas.x / MIDLINE_WIDTH)[..., None] * (right - frames[uneven])
        return frames

    def _symmetric(self, units: np.ndarray, blink: np.ndarray, gaze: np.ndarray) -> np.ndarray:
        strengths = (self.person.expressiveness * np.interp(units, INTENSITIES, STRENGTHS)).astype(np.float32)
        strengths[:, AU[43]] = np.maximum(units[:, AU[43]], blink)
        frames = np.stack([self._skin(row) for row in strengths])
        au = dict(zip(UNITS, strengths.T[..., None, None, None], strict=True))
        draw_eyes(self.canvas, self.person, frames, au, gaze[:, None, None, None])
        draw_mouth(self.canvas, self.person, frames, au)
        if self._glasses is not None:
            frames += self._glasses * (GLASSES_COLOUR - frames)
        return frames

    def _skin(self, strengths: np.ndarray) -> np.ndarray:
        skin: np.ndarray = self._rest
        origin: np.ndarray = self._grid
        if not strengths.any():
            return skin
        for unit in np.flatnonzero(strengths):
            skin = cv2.scaleAdd(self._folds[unit], -float(strengths[unit]), skin)
            origin = cv2.scaleAdd(self._pulls[unit], -float(strengths[unit]), origin)
        return cv2.remap(skin, origin[..., 0], origin[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
