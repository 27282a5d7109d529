"""A 3D network whose modules look at several lengths of time at once, after Tavakolian and Hadid (2019)."""

import torch
from torch import Tensor, nn

from lightning_zoo.nn.convolution import convolve

DEPTHS = (1, 3, 7)


class _Convolution(nn.Conv3d):
    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.weight, self.stride, [size // 2 for size in self.kernel_size])


def _layer(inputs: int, outputs: int, depth: int, side: int, stride: int = 1) -> nn.Module:
    convolution = _Convolution(inputs, outputs, (depth, side, side), (1, stride, stride), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True))


class MultiDepthModule(nn.Module):
    def __init__(self, inputs: int, channels: int, stride: int, side: int = 3) -> None:
        super().__init__()
        self.entry = _layer(inputs, channels, 3, side, stride)
        self.branches = nn.ModuleList(_layer(channels, channels // 2, depth, side) for depth in DEPTHS)
        self.merge = _layer(len(DEPTHS) * (channels // 2), channels, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        x = self.merge(torch.cat([branch(x) for branch in self.branches], dim=1))
        pooled = nn.functional.avg_pool2d(x.transpose(1, 2).flatten(0, 1), 2, ceil_mode=True)
        return pooled.unflatten(0, (x.shape[0], -1)).transpose(1, 2)


class SCNBackbone(nn.Sequential):
    """Clips (clips, 3, frames, size, size) from 0 to 1 -> features (clips, frames, `features`)."""

    def __init__(self, modules: int = 4, channels: int = 64, first_stride: int = 1) -> None:
        widths = [3, *(channels << module for module in range(modules))]
        super().__init__(
            *(MultiDepthModule(widths[n], widths[n + 1], 1 if n else first_stride) for n in range(modules))
        )
        self.features = widths[-1]

    def forward(self, clips: Tensor) -> Tensor:
        x = (2 * clips - 1).contiguous(memory_format=torch.channels_last_3d)
        return super().forward(x).mean(dim=(3, 4)).transpose(1, 2)


class SCNOverFeatures(nn.Sequential):
    """The same modules on (clips, frames, `inputs`), as if each frame were a single pixel."""

    def __init__(self, inputs: int, modules: int, channels: int) -> None:
        widths = [inputs, *(channels << module for module in range(modules))]
        super().__init__(*(MultiDepthModule(widths[n], widths[n + 1], 1, side=1) for n in range(modules)))
        self.features = widths[-1]

    def forward(self, clips: Tensor) -> Tensor:
        return super().forward(clips.mT[..., None, None]).flatten(2).mT
