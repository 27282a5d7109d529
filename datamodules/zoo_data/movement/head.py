"""Tell the skin's own movement from what alignment leaves of the head's."""

import numpy as np

from zoo_data.faces.template import TEMPLATE
from zoo_data.movement.flow import CELLS

_Y, _X = (np.mgrid[:CELLS, :CELLS] + 0.5) / CELLS - 0.5
# From the brows to below the lips, clear of the hair and the outline.
INSIDE = abs(_X / 0.37) ** 3 + abs((_Y - 0.02) / 0.44) ** 3 < 1
X, Y = _X[INSIDE], _Y[INSIDE]


def _around(landmark: np.ndarray, width: float, height: float) -> np.ndarray:
    x, y = landmark - 0.5
    return np.exp(-(((X - x) / width) ** 2) - ((Y - y) / height) ** 2)


# A head that shifts, rolls or nears the camera moves the picture linearly. One that turns or nods moves each
# point by its depth: a dome with a nose.
RIGID = np.stack([np.ones_like(X), X, Y, X * X, X * Y, Y * Y, _around(TEMPLATE[2], 0.13, 0.16)], 1)
NOT_RIGID = (np.eye(len(X)) - RIGID @ np.linalg.pinv(RIGID)).astype(np.float32)
EYES = np.stack([_around(eye, 0.07, 0.04) for eye in TEMPLATE[:2]], 1)


def without_head_motion(flow: np.ndarray) -> np.ndarray:
    """From (frames, CELLS, CELLS, 2) to (frames, cells inside the face, 2)."""
    return NOT_RIGID @ flow[:, INSIDE]


def eyelids(skin: np.ndarray) -> np.ndarray:
    """How far each of the two lids has come down: from (..., cells, 2) to (..., 2)."""
    return skin[..., 1] @ (EYES / EYES.sum(0))
