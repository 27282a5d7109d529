"""Horn-Schunck optical flow, and the motion descriptor of Efros and colleagues."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

NEIGHBOURS = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]], np.float32) / 12
# Frames are iterated together as the channels of one image, which should stay in the processor's cache.
PIXELS_AT_ONCE, MOST_CHANNELS = 32_768, 64
BLUR = 1.5


def horn_schunck(before: np.ndarray, after: np.ndarray, smoothness: float, iterations: int) -> np.ndarray:
    """Grey images (frames, height, width), or one as `before` -> (frames, 2, height, width): right and down."""
    before = np.broadcast_to(before, after.shape)
    step = int(np.clip(PIXELS_AT_ONCE // after[0].size, 1, MOST_CHANNELS))
    parts = [slice(start, start + step) for start in range(0, len(after), step)]
    return np.concatenate([_iterate(before[part], after[part], smoothness, iterations) for part in parts])


def _iterate(before: np.ndarray, after: np.ndarray, smoothness: float, iterations: int) -> np.ndarray:
    across, down, change = _derivatives(before, after)
    norm = np.float32(smoothness**2) + across * across + down * down
    across_step, down_step = across / norm, down / norm
    u, v = np.zeros_like(change), np.zeros_like(change)
    for _ in range(iterations):
        u, v = (cv2.filter2D(f, -1, NEIGHBOURS, borderType=cv2.BORDER_REPLICATE).reshape(f.shape) for f in (u, v))
        residual = across * u
        residual += down * v
        residual += change
        u -= across_step * residual
        v -= down_step * residual
    return np.stack([u, v]).transpose(3, 0, 1, 2)


def _derivatives(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, ...]:
    """By x, y and time, each (height, width, frames) and the mean of four differences in a 2x2x2 cube."""

    def corners(images: np.ndarray) -> tuple[np.ndarray, ...]:
        padded = np.pad(images.transpose(1, 2, 0).astype(np.float32, order="C"), ((0, 1), (0, 1), (0, 0)), "edge")
        return padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]

    a, b, c, d = corners(np.add(after, before, dtype=np.float32) / 4)
    e, f, g, h = corners(np.subtract(after, before, dtype=np.float32) / 4)
    return b - a + d - c, c - a + d - b, e + f + g + h


def rectified_channels(flow: np.ndarray) -> np.ndarray:
    """(frames, 4, height, width): blurred motion to the right, down, to the left and up."""
    channels = np.concatenate([flow, -flow], axis=1).clip(min=0)
    down, across = (gaussian_filter(np.eye(n, dtype=np.float32), (BLUR, 0), mode="nearest") for n in flow.shape[2:])
    return down @ channels @ across.T
