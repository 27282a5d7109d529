"""Faster 3D convolutions for CPUs. They equal `conv3d` with "same" padding, up to rounding."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

# Winograd's F(4, 3): four outputs of a three-tap filter from six products, in place of twelve (Lavin and Gray 2016).
TILE, PRODUCTS = 4, 6
OF_INPUTS = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
OF_TAPS_IN_24THS = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
OF_PRODUCTS = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]


def convolve(x: Tensor, weight: Tensor, stride: Sequence[int], padding: Sequence[int]) -> Tensor:
    """`conv3d` for an input in channels-last, where `padding` keeps the size if `stride` is 1."""
    # GPUs have such kernels of their own, half precision is too coarse for Winograd, and exports should stay plain.
    plain = not x.is_cpu or torch.is_autocast_enabled("cpu") or torch.compiler.is_compiling() or max(stride) > 1
    if not plain and weight.shape[2:] == (1, 1, 1):
        # On one thread `conv3d` would leave channels-last, and pooling would take 15 times as long.
        return F.linear(x.movedim(1, -1), weight.flatten(1)).movedim(-1, 1)
    if not plain and weight.shape[2:] == (3, 3, 3):
        return _winograd(x, weight)
    return F.conv3d(x, weight, None, stride, padding)


def _winograd(x: Tensor, weight: Tensor) -> Tensor:
    """A 3x3x3 kernel, with half of the multiplications."""
    clips, _, frames, height, width = x.shape
    padded = F.pad(x.movedim(1, -1), (0, 0, 0, 0, 0, 0, 1, 1 + -frames % TILE)).flatten(2)
    tiles = padded.index_select(1, (torch.arange(PRODUCTS)[:, None] + torch.arange(0, frames, TILE)).flatten())
    tiles = tiles.view(clips, PRODUCTS, -1).transpose(0, 1).flatten(1)
    inputs = (x.new_tensor(OF_INPUTS) @ tiles).view(PRODUCTS, -1, height, width, x.shape[1]).movedim(-1, 2)
    kernels = torch.einsum("pt,oithw->poihw", x.new_tensor(OF_TAPS_IN_24THS) / 24, weight)
    products = [F.conv2d(*pair, padding=1).movedim(1, -1).flatten(1) for pair in zip(inputs, kernels, strict=True)]
    stacked = torch.stack(products, dim=1)
    outputs = x.new_tensor(OF_PRODUCTS).expand(len(stacked), -1, -1).bmm(stacked)
    return outputs.view(clips, -1, height, width, len(weight))[:, :frames].movedim(-1, 1)
