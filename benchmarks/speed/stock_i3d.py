"""The I3D as its usual PyTorch ports build it: padded copies, the default memory layout and separate branches."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_zoo.nn.i3d import BLOCKS, Triple

POOLS = {"3": ((1, 3, 3), (1, 2, 2)), "4": ((3, 3, 3), (2, 2, 2)), "5": ((2, 2, 2), (2, 2, 2))}


def padded(x: Tensor, kernel: Triple, stride: Triple) -> Tensor:
    cells: list[int] = []
    for size, k, s in zip(x.shape[2:], kernel, stride, strict=True):
        total = max((-(-size // s) - 1) * s + k - size, 0)
        cells = [total // 2, total - total // 2, *cells]
    return F.pad(x, cells) if any(cells) else x


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv3d(padded(x, self.conv3d.kernel_size, self.conv3d.stride))).relu_()


class Pool(nn.MaxPool3d):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(padded(x, self.kernel_size, self.stride))


class Mixed(nn.Module):
    def __init__(self, inputs: int, channels: tuple[int, ...]) -> None:
        super().__init__()
        direct, wide_in, wide, narrow_in, narrow, pooled = channels
        self.b0 = Unit(inputs, direct)
        self.b1a, self.b1b = Unit(inputs, wide_in), Unit(wide_in, wide, 3)
        self.b2a, self.b2b = Unit(inputs, narrow_in), Unit(narrow_in, narrow, 3)
        self.b3a, self.b3b = Pool((3, 3, 3), (1, 1, 1)), Unit(inputs, pooled)
        self.outputs = direct + wide + narrow + pooled

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.b0(x), self.b1b(self.b1a(x)), self.b2b(self.b2a(x)), self.b3b(self.b3a(x))], dim=1)


class StockI3D(nn.Sequential):
    """Clips (clips, 3, frames, height, width) from 0 to 1 -> features (clips, steps, 1024)."""

    def __init__(self) -> None:
        layers: OrderedDict[str, nn.Module] = OrderedDict(
            Conv3d_1a_7x7=Unit(3, 64, 7, 2),
            MaxPool3d_2a=Pool(*POOLS["3"]),
            Conv3d_2b_1x1=Unit(64, 64),
            Conv3d_2c_3x3=Unit(64, 192, 3),
        )
        inputs = 192
        for name, channels in BLOCKS.items():
            layers.setdefault(f"MaxPool3d_{name[0]}a", Pool(*POOLS[name[0]]))
            layers[f"Mixed_{name}"] = block = Mixed(inputs, channels)
            inputs = block.outputs
        super().__init__(layers)

    def forward(self, clips: Tensor) -> Tensor:
        return super().forward(2 * clips - 1).mean(dim=(3, 4)).transpose(1, 2)
