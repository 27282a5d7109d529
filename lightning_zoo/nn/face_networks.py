"""The three networks of Gomez and colleagues (2023). Each maps images (images, 3, size, size) to embeddings."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models import resnet50
from torchvision.models.resnet import Bottleneck

VGGFACE2_MEANS = (91.4953, 103.8827, 131.0912)  # blue, green and red, of 255
VGG8_WIDTHS, VGG8_PENALTY = (16, 32, 64, 128), 0.01


def resnet7() -> nn.Sequential:
    def stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
        outputs = width * Bottleneck.expansion
        shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))
        rest = (Bottleneck(outputs, width) for _ in range(blocks - 1))
        return nn.Sequential(Bottleneck(inputs, width, stride, shortcut), *rest)

    stem = nn.Conv2d(3, 32, 7, 2, 3, bias=False), nn.BatchNorm2d(32), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
    pool = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
    parts = {"stem": nn.Sequential(*stem), "layer1": stage(32, 32, 3, 1), "layer2": stage(128, 64, 4, 2), "pool": pool}
    return nn.Sequential(OrderedDict(parts))


class VGG8(nn.Module):
    """Eight convolutions, and then a first dense layer of `embedding` outputs. Any others belong to a method's head.

    With no `embedding` it takes the mean over the image, and with 8 outputs has the paper's 295,448 parameters.
    """

    def __init__(self, size: int, embedding: int | None) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, width in zip((3, *VGG8_WIDTHS), VGG8_WIDTHS, strict=False):
            for inputs in (before, width):
                padded = bool(layers)
                layers += [nn.Conv2d(inputs, width, 3, padding=int(padded)), nn.ReLU()]
                layers += [nn.BatchNorm2d(width)] if padded and (embedding or width > VGG8_WIDTHS[0]) else []
            layers += [nn.MaxPool2d(2), nn.Dropout(0.5)]
        self.trunk = nn.Sequential(*layers)
        side = max((size - 2) // 2 ** len(VGG8_WIDTHS), 1)
        if embedding:
            self.dense = nn.Sequential(nn.Flatten(), nn.Linear(VGG8_WIDTHS[-1] * side**2, embedding), nn.ReLU())
        else:
            self.dense = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())

    def forward(self, images: Tensor) -> Tensor:
        return self.dense(self.trunk(images))

    def penalty(self) -> Tensor:
        return VGG8_PENALTY * self.get_parameter("trunk.0.weight").square().sum()


def caffe_resnet50() -> nn.Module:
    """Torchvision's names in Caffe's layout, which strides in each stage's first 1x1 convolution."""
    network = resnet50()
    network.fc, network.maxpool = nn.Identity(), nn.MaxPool2d(3, 2, ceil_mode=True)
    for stage in (network.layer2, network.layer3, network.layer4):
        stage[0].conv1.stride, stage[0].conv2.stride = (2, 2), (1, 1)
    return network


class _ArraysOnly(pickle.Unpickler):
    """VGGFace2's weights are passed round as a pickle of arrays. Any other object in it could run code."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}".replace("._core.", ".core.") not in (
            "numpy.core.multiarray._reconstruct",
            "numpy.ndarray",
            "numpy.dtype",
            "collections.OrderedDict",
            "_codecs.encode",
        ):
            raise pickle.UnpicklingError(f"it holds a {module}.{name}, and only arrays are read")
        return super().find_class(module, name)


def read_pickled_arrays(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        return {name: torch.tensor(array) for name, array in _ArraysOnly(file, encoding="latin1").load().items()}


def freeze(network: nn.Module, percent: int) -> bool:
    """Fix the stem and the first `percent` of the residual blocks. False if the network has no such blocks."""
    blocks = [
        block for name, stage in network.named_children() if name.startswith("layer") for block in stage.children()
    ]
    if percent:
        network.requires_grad_(False)
        for block in blocks[round(len(blocks) * percent / 100) :]:
            block.requires_grad_(True)
    return bool(blocks) or percent in (0, 100)
