"""Fill an I3D from a Kinetics I3D's weights, or by inflating torchvision's GoogLeNet."""

from collections.abc import Mapping

import torch
from torch import Tensor

from lightning_zoo.nn.i3d import BLOCKS, I3D, ConvLayer

STEM = {"1a": "7x7", "2b": "1x1", "2c": "3x3"}
# Each of our layers with the published branches that it holds, as (branch, position in the branch).
BRANCHES: dict[str, list[tuple[int, int | None]]] = {
    "entry": [(0, None), (1, 0), (2, 0)],
    "wide": [(1, 1)],
    "narrow": [(2, 1)],
    "pooled": [(3, 1)],
}


def _spellings(layer: str, branch: int | None = None, position: int | None = None) -> list[tuple[str, str]]:
    """A layer's (convolution, batch norm) names in GoogLeNet and in the two usual ports of the Kinetics I3D."""
    if branch is None:
        names = [
            f"conv{list(STEM).index(layer) + 1}",
            f"Conv3d_{layer}_{STEM[layer]}",
            f"conv3d_{layer}_{STEM[layer]}",
        ]
    else:
        index, letter = ("", "") if position is None else (f".{position}", "ab"[position])
        names = [
            f"inception{layer[0]}{chr(ord(layer[1]) - 1)}.branch{branch + 1}{index}",
            f"Mixed_{layer}.b{branch}{letter}",
            f"mixed_{layer}.branch_{branch}{index}",
        ]
    parts = [("conv", "bn"), ("conv3d", "bn"), ("conv3d", "batch3d")]
    return [(f"{name}.{conv}", f"{name}.{norm}") for name, (conv, norm) in zip(names, parts, strict=True)]


def load_i3d_weights(network: I3D, weights: Mapping[str, Tensor]) -> None:
    """Raises ValueError unless every layer finds weights of its shape."""
    for name, layer in network.layers.named_children():
        if name in STEM:
            _fill(layer, [_spellings(name)], weights)
        elif name in BLOCKS:
            for part, branches in BRANCHES.items():
                _fill(layer.get_submodule(part), [_spellings(name, *branch) for branch in branches], weights)


def _fill(layer: torch.nn.Module, parts: list[list[tuple[str, str]]], weights: Mapping[str, Tensor]) -> None:
    assert isinstance(layer, ConvLayer)
    present = ([pair for pair in spellings if f"{pair[0]}.weight" in weights] for spellings in parts)
    names = [pairs[0] for pairs in present if pairs]
    if len(names) < len(parts):
        raise ValueError(f"it has no {parts[0][1][0]}, so it is neither a Kinetics I3D nor a GoogLeNet")

    kernel = torch.cat([weights[f"{conv}.weight"] for conv, _ in names])
    if kernel.ndim == 4:  # spread over time, so that a still clip gives what the picture gave
        length = layer.conv.kernel_size[0]
        kernel = kernel[:, :, None].repeat(1, 1, length, 1, 1) / length
    if kernel.shape != layer.conv.weight.shape:
        raise ValueError(f"its {names[0][0]} has another shape. Pretrained weights need the full-width I3D")
    state = {"conv.weight": kernel}
    for key in ("weight", "bias", "running_mean", "running_var"):
        state[f"bn.{key}"] = torch.cat([weights[f"{norm}.{key}"] for _, norm in names])
    layer.load_state_dict(state, strict=False)
