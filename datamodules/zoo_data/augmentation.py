"""Clip augmentation: one draw per clip, made on the host and applied on the device."""

import os
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zoo_data.errors import InputError


@dataclass
class Augmentation:
    """How training clips vary. All frames of a clip change alike.

    Args:
        flip: Chance of a left-right mirror.
        rotate: Largest turn, in degrees.
        zoom: Largest change of size, as a share, drawn for each axis.
        shift: Largest move, as a share of the crop.
        gain: Largest change of exposure, as a share.
        tint: Largest further change of each colour, as a share.
        lift: Largest change of the black level, as a share of white.
        albumentations: Further transforms by name, such as `{GaussNoise: {p: 0.5}}`. They run on the host.
    """

    flip: float = 0.5
    rotate: float = 0.0
    zoom: float = 0.0
    shift: float = 0.0
    gain: float = 0.0
    tint: float = 0.0
    lift: float = 0.0
    albumentations: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.albumentations:
            self._compose(seed=0)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Ten numbers: a 2x3 affine map, three colour gains and a black level."""

        def spread(largest: float, count: int) -> np.ndarray:
            return rng.uniform(-largest, largest, count)

        (angle,) = np.radians(spread(self.rotate, 1))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        stretch = np.exp(spread(self.zoom, 2)) * [-1 if rng.random() < self.flip else 1, 1]
        affine = np.column_stack([turn * stretch, spread(2 * self.shift, 2)])
        gains = np.exp(spread(self.gain, 1) + spread(self.tint, 3))
        return np.concatenate([affine.ravel(), gains, spread(self.lift, 1)]).astype(np.float32)

    def on_host(self, clip: np.ndarray, rng: np.random.Generator) -> None:
        if self.albumentations and clip.dtype == np.uint8:  # or it holds features
            clip[:] = self._compose(int(rng.integers(2**31)))(images=clip)["images"]

    def _compose(self, seed: int) -> Any:
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or the import asks the web for a newer release
        import albumentations

        try:
            transforms = [getattr(albumentations, name)(**options) for name, options in self.albumentations.items()]
            return albumentations.Compose(transforms, seed=seed, strict=True)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"--data.augmentation.albumentations: {error}") from None


def apply_augmentation(frames: Tensor, draws: Tensor) -> Tensor:
    """uint8 (clips, frames, size, size, 3) and draws (clips, 10) -> float (clips, 3, frames, size, size)."""
    affine, gains, lift = draws.split([6, 3, 1], dim=1)
    pixels = (warp_on_host if frames.is_cpu else warp_on_device)(frames, affine.reshape(-1, 2, 3))
    # Whole rows at a time, because a loop over three colours does not vectorise.
    rows = pixels.flatten(3).mul_(gains.repeat(1, pixels.shape[3])[:, None, None] / 255)
    return rows.add_(lift[..., None, None]).clamp_(0, 1).view(frames.shape).movedim(-1, 1)


def warp_on_device(frames: Tensor, affines: Tensor) -> Tensor:
    """Float frames in the same shape. `affines` (clips, 2, 3) say where to sample, with the edges at -1 and 1."""
    clips, length, size = frames.shape[:3]
    # Half precision would move sampling points by whole pixels.
    with torch.autocast(frames.device.type, enabled=False):
        grid = F.affine_grid(affines, [clips, 1, size, size], align_corners=False)
        planes = frames.movedim(-1, 2).reshape(clips, 3 * length, size, size).float()
        planes = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return planes.view(clips, length, 3, size, size).movedim(2, -1).contiguous()


def warp_on_host(frames: Tensor, affines: Tensor) -> Tensor:
    """The same through OpenCV, which is three times as fast on a CPU."""
    size, warped = frames.shape[2], torch.empty(frames.shape)
    flags, middle = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (size - 1) / 2
    for clip, out, affine in zip(frames.numpy(), warped.numpy(), affines.double().numpy(), strict=True):
        linear, move = affine[:, :2], affine[:, 2]
        in_pixels = np.column_stack([linear, middle * (1 - linear.sum(axis=1)) + move * size / 2])
        for frame, into in zip(clip, out, strict=True):
            cv2.warpAffine(frame.astype(np.float32), in_pixels, (size, size), into, flags, cv2.BORDER_REPLICATE)
    return warped
