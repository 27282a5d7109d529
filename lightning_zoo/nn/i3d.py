"""The Inception-v1 I3D of Carreira and Zisserman (2017), with features for every time step."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_zoo.nn.convolution import convolve

Triple = tuple[int, int, int]

# Channels of: the 1x1x1 branch; two 3x3x3 branches, each after its reduction; the pooled branch.
BLOCKS = {
    "3b": (64, 96, 128, 16, 32, 32),
    "3c": (128, 128, 192, 32, 96, 64),
    "4b": (192, 96, 208, 16, 48, 64),
    "4c": (160, 112, 224, 24, 64, 64),
    "4d": (128, 128, 256, 24, 64, 64),
    "4e": (112, 144, 288, 32, 64, 64),
    "4f": (256, 160, 320, 32, 128, 128),
    "5b": (256, 160, 320, 32, 128, 128),
    "5c": (384, 192, 384, 48, 128, 128),
}


def same_padding(sizes: Sequence[int], kernel: Sequence[int], stride: Sequence[int]) -> list[tuple[int, int]]:
    """TensorFlow's cells before and after each axis, which Kinetics weights expect."""
    totals = [max(k - (size % s or s), 0) for size, k, s in zip(sizes, kernel, stride, strict=True)]
    return [(total // 2, total - total // 2) for total in totals]


class ConvLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: Triple = (1, 1, 1), stride: Triple = (1, 1, 1)) -> None:
        super().__init__()
        self.conv = nn.Conv3d(inputs, outputs, kernel, stride, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3)

    def forward(self, x: Tensor) -> Tensor:
        padding = same_padding(x.shape[2:], self.conv.kernel_size, self.conv.stride)
        # The convolution pads both sides without a copy; only an odd cell at the end needs one.
        if any(before != after for before, after in padding):
            x = F.pad(x, [cells for before, after in reversed(padding) for cells in (0, after - before)])
        x = convolve(x, self.conv.weight, self.conv.stride, [before for before, _ in padding])
        return self.bn(x).relu_()


class MaxPool(nn.Module):
    def __init__(self, kernel: Triple, stride: Triple) -> None:
        super().__init__()
        # An even kernel that does not stride would only shift the picture.
        self.kernel = [1 if (k, s) == (2, 1) else k for k, s in zip(kernel, stride, strict=True)]
        self.stride = stride

    def forward(self, x: Tensor) -> Tensor:
        # After a ReLU, leaving out the cells beyond the edge equals padding with zeros.
        before = [cells for cells, _ in same_padding(x.shape[2:], self.kernel, self.stride)]
        return F.max_pool3d(x, self.kernel, self.stride, before, ceil_mode=True)


class Inception(nn.Module):
    def __init__(self, inputs: int, channels: Sequence[int]) -> None:
        super().__init__()
        direct, wide_in, wide, narrow_in, narrow, pooled = channels
        self.entries = [direct, wide_in, narrow_in]
        self.entry = ConvLayer(inputs, sum(self.entries))  # three branches' 1x1x1 convolutions as one
        self.wide = ConvLayer(wide_in, wide, (3, 3, 3))
        self.narrow = ConvLayer(narrow_in, narrow, (3, 3, 3))
        self.pool = MaxPool((3, 3, 3), (1, 1, 1))
        self.pooled = ConvLayer(inputs, pooled)
        self.outputs = direct + wide + narrow + pooled

    def forward(self, x: Tensor) -> Tensor:
        direct, wide, narrow = self.entry(x).split(self.entries, dim=1)
        return torch.cat([direct, self.wide(wide), self.narrow(narrow), self.pooled(self.pool(x))], dim=1)


class I3D(nn.Module):
    """Clips (clips, 3, frames, height, width) from 0 to 1 -> features (clips, steps, `features`).

    The defaults give the published network. `time_strides` are those of the stem and of the pools before
    stages 4 and 5; `space_strides` those of the stem and of all four pools.
    """

    def __init__(
        self,
        width: float = 1.0,
        blocks: Sequence[str] | None = None,
        stem: Triple = (7, 7, 7),
        time_strides: Triple = (2, 2, 2),
        space_strides: Sequence[int] = (2, 2, 2, 2, 2),
        momentum: float = 0.01,
    ) -> None:
        super().__init__()

        def slim(channels: int) -> int:
            return 8 * max(1, round(channels * width / 8))

        in_time = (time_strides[0], 1, 1, *time_strides[1:])
        strides = [(t, s, s) for t, s in zip(in_time, space_strides, strict=True)]
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        layers["1a"] = ConvLayer(3, slim(64), stem, strides[0])
        layers["2a"] = MaxPool((1, 3, 3), strides[1])
        layers["2b"] = ConvLayer(slim(64), slim(64))
        layers["2c"] = ConvLayer(slim(64), slim(192), (3, 3, 3))
        self.features = slim(192)
        pools = {"3": ((1, 3, 3), strides[2]), "4": ((3, 3, 3), strides[3]), "5": ((2, 2, 2), strides[4])}
        for name in sorted(set(blocks or BLOCKS)):
            layers.setdefault(f"{name[0]}a", MaxPool(*pools[name[0]]))
            layers[name] = block = Inception(self.features, [slim(channels) for channels in BLOCKS[name]])
            self.features = block.outputs
        self.layers = nn.Sequential(layers)
        for layer in self.modules():
            if isinstance(layer, ConvLayer):
                layer.bn.momentum = float(momentum)

    def forward(self, clips: Tensor) -> Tensor:
        x = (2 * clips).sub_(1).contiguous(memory_format=torch.channels_last_3d)
        return self.layers(x).movedim(1, -1).mean(dim=(2, 3))
