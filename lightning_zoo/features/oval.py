"""The pixels of the face alone, without the hair and background in a crop's corners."""

import numpy as np

from lightning_zoo.features.appearance import grey, standardised
from lightning_zoo.features.raw import Frames
from lightning_zoo.registry import register_features

LARGEST_SIDE = 64
HALF_WIDTH, HALF_HEIGHT = 0.42, 0.5  # as shares of the crop's side


@register_features("oval")
def oval(frames: Frames) -> np.ndarray:
    side = min(frames.video.crops.size, LARGEST_SIDE)
    down, across = (np.indices((side, side)) + 0.5) / side - 0.5
    inside = np.hypot(across / HALF_WIDTH, down / HALF_HEIGHT) <= 1
    return standardised(grey(frames.images, side)[:, None, inside])
