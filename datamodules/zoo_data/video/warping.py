"""Apply a clip's augmentation, on whichever device holds it."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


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
