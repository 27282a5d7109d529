"""Backbones by name: the I3D, and the face networks or any timm model, which run on each frame."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_zoo.nn.downloads import FORBIDDEN, require_allowed
from lightning_zoo.nn.i3d import I3D
from lightning_zoo.nn.i3d_weights import load_i3d_weights
from lightning_zoo.registry import BACKBONES
from zoo_data.errors import InputError

Weights = Literal["pretrained", "random"] | Path
FEATURE_BACKBONES = ("face", "mesh", "hog", "action_units")  # kinds of features, read in place of pixels
CENTRED = (0.5, 0.5, 0.5), (0.25, 0.25, 0.25)


class FrameBackbone(nn.Module):
    """Clips (clips, 3, frames, size, size) from 0 to 1 -> features (clips, frames, `features`)."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, model: nn.Module, size: int, mean: Sequence[float], std: Sequence[float], *, blue_first: bool = False
    ) -> None:
        super().__init__()
        self.model, self.blue_first = model, blue_first
        for name, values in [("mean", mean), ("std", std)]:
            self.register_buffer(name, torch.tensor(values).view(1, 3, 1, 1))
        with torch.no_grad():
            self.features: int = self.model.eval()(torch.zeros(1, 3, size, size)).shape[1]
        self.train()
        for weight in model.parameters():
            if weight.ndim == 4 and 1 in weight.shape and weight.requires_grad and weight.is_contiguous():
                weight.register_hook(_with_plain_strides)

    def forward(self, clips: Tensor) -> Tensor:
        frames = (clips.flip(1) if self.blue_first else clips).transpose(1, 2).flatten(0, 1)
        frames = (frames - self.mean) / self.std
        features = self.model(frames.contiguous(memory_format=torch.channels_last))
        return features.unflatten(0, (clips.shape[0], -1))


def _with_plain_strides(gradient: Tensor) -> Tensor:
    """Channels-last leaves other strides on dimensions of size 1. They change nothing, but DDP warns of them."""
    return gradient.flatten().view(gradient.shape)


def backbone_names() -> list[str]:
    return sorted({*FEATURE_BACKBONES, *BACKBONES.all()})


def _timm_model(name: str, size: int, weights: Weights) -> Any:
    import timm  # takes a second, which runs with the I3D need not pay

    # Not timm's local-dir, with which a checkpoint could name any folder to take settings from.
    on_hub = name.startswith("hf-hub:")
    if not (on_hub or (":" not in name and timm.is_model(name))):
        raise InputError(
            f"--model.backbone {name} is unknown. Choose one of {', '.join(backbone_names())} or a timm model, such as "
            "resnet18 or hf-hub:OWNER/NAME, or add --plugin FILE."
        )
    options: dict[str, Any] = {"num_classes": 0, "pretrained": weights == "pretrained"}
    try:
        known = None if on_hub else timm.get_pretrained_cfg(name)
        if known and known.fixed_input_size:
            options["img_size"] = size
        if known and weights == "pretrained" and known.url and not known.hf_hub_id:
            require_allowed(str(known.url))
        model = timm.create_model(name, **options)
    except Exception as error:  # the hub, torch.load and timm each raise their own kinds
        raise _no_weights(name, weights, error) from None
    return _with_weights(model, name, weights) if isinstance(weights, Path) else model


def _with_weights(model: nn.Module, name: str, weights: Weights) -> nn.Module:
    try:
        if weights == "pretrained":
            raise ValueError("it has none to download")
        # Not strict, since the file may hold a classifier too. timm's own loading would let gaps pass.
        if isinstance(weights, Path) and (gaps := model.load_state_dict(_read(weights), strict=False).missing_keys):
            raise ValueError(f"it has no {gaps[0]}")
    except Exception as error:  # as above
        raise _no_weights(name, weights, error) from None
    return model


def build_backbone(name: str, size: int, weights: Weights, **i3d_shape: Any) -> Any:
    """A module from clips (clips, 3, frames, size, size) to (clips, steps, its attribute `features`)."""
    if isinstance(weights, Path) and not weights.is_file():
        raise InputError(f"--model.weights {weights} is not a file. Name one, or say pretrained or random.")
    if name not in BACKBONES.all():
        model = _timm_model(name, size, weights)
        return FrameBackbone(model, size, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
    return BACKBONES.named(name)(size=size, weights=weights, **(i3d_shape if name == "i3d" else {}))


@BACKBONES.register("i3d")
def _i3d(size: int, weights: Weights, **shape: Any) -> I3D:
    network = I3D(**shape)
    if weights != "random":
        try:
            load_i3d_weights(network, _read(weights) if isinstance(weights, Path) else _googlenet())
        except Exception as error:  # as above
            raise _no_weights("i3d", weights, error) from None
    return network


@BACKBONES.register("resnet18_early")
def _resnet18_early(size: int, weights: Weights) -> FrameBackbone:
    """ImageNet's later stages know objects, not slight expressions, and a global mean forgets where a change is."""
    model = _timm_model("resnet18", size, weights)
    early = OrderedDict(takewhile(lambda part: part[0] != "layer3", model.named_children()))
    early["grid"] = nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Flatten())
    return FrameBackbone(nn.Sequential(early), size, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])


@BACKBONES.register("resnet7")
def _resnet7(size: int, weights: Weights) -> FrameBackbone:
    from lightning_zoo.nn.face_networks import resnet7  # torchvision takes a second too

    return FrameBackbone(_with_weights(resnet7(), "resnet7", weights), size, *CENTRED)


@BACKBONES.register("vgg8")
def _vgg8(size: int, weights: Weights, embedding: int | None = None) -> FrameBackbone:
    from lightning_zoo.nn.face_networks import VGG8

    if size < 18:
        raise InputError("VGG-8 needs a --data.size of at least 18.")
    return FrameBackbone(_with_weights(VGG8(size, embedding), "vgg8", weights), size, *CENTRED)


BACKBONES.register("vgg8_dense")(partial(_vgg8, embedding=128))
BACKBONES.register("vgg8_wide")(partial(_vgg8, embedding=1024))


@BACKBONES.register("vggface2")
def _vggface2(size: int, weights: Weights) -> FrameBackbone:
    from lightning_zoo.nn.face_networks import VGGFACE2_MEANS, caffe_resnet50

    network = _with_weights(caffe_resnet50(), "vggface2", weights)
    return FrameBackbone(network, size, [mean / 255 for mean in VGGFACE2_MEANS], [1 / 255] * 3, blue_first=True)


def _read(path: Path) -> dict[str, Tensor]:
    from timm.models import load_state_dict

    from lightning_zoo.nn.face_networks import read_pickled_arrays

    return read_pickled_arrays(path) if path.suffix == ".pkl" else load_state_dict(str(path), weights_only=True)


def _googlenet() -> dict[str, Tensor]:
    from torchvision.models import GoogLeNet_Weights

    require_allowed(GoogLeNet_Weights.IMAGENET1K_V1.url)
    return dict(GoogLeNet_Weights.IMAGENET1K_V1.get_state_dict(check_hash=True, weights_only=True))


def _no_weights(name: str, weights: Weights, error: Exception) -> InputError:
    if FORBIDDEN.get() and not isinstance(weights, Path):
        return InputError(
            f"It needs files of the backbone {name} that are not on this machine, and opening a run downloads "
            "nothing. If you trust that name, fetch them with `lightning prepare` and a recipe of yours that names it."
        )
    reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return InputError(
        f"The {name} backbone could not load the weights '{weights}': {reason}. "
        "Give the weights option, as in --model.weights, a local file or the word random."
    )


def per_frame(steps: Tensor, frames: int) -> Tensor:
    """Outputs (clips, steps, channels) -> float32 (clips, frames, channels), linear in time."""
    return F.interpolate(steps.float().transpose(1, 2), frames, mode="linear", align_corners=False).transpose(1, 2)
