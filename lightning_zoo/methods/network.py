"""The base of methods with a backbone."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lightning_zoo.features.encoder import Features
from lightning_zoo.features.face import projection_for
from lightning_zoo.methods.base import Method
from lightning_zoo.nn.backbones import FEATURE_BACKBONES, Weights, build_backbone
from lightning_zoo.nn.feature_backbone import FeatureBackbone
from lightning_zoo.nn.normalisation import standardise
from lightning_zoo.registry import BACKBONES
from zoo_data.batch import Clips
from zoo_data.errors import InputError
from zoo_data.store import Crops

COMPONENTS = 128
PIXELS_PER_SCORING_BATCH = {"cpu": 1 << 21, "cuda": 1 << 24}


class Network(Method):
    """Its `backbone` can start from that of another run.

    Args:
        init_from: A run whose best weights are the start.
        standardise: Give every clip the same brightness and contrast first.
    """

    backbone: Any
    feature_options: Features | None = None  # where the backbone reads features
    from_calm_face = False  # whether those are measured from the person's calm face

    def __init__(self, init_from: Path | None = None, standardise: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.init_from, self.standardise = init_from, standardise

    def choose_backbone(self, name: str, weights: Weights | None, *, pretrained: bool, **i3d_shape: Any) -> None:
        """`pretrained` says whether that is the default."""
        self.backbone_name, self.i3d_shape = name, i3d_shape
        if name in FEATURE_BACKBONES and name not in BACKBONES.all():  # a plug-in may have the name
            if weights not in (None, "random"):
                raise InputError(
                    f"The {name} backbone has no weights to load. Leave out --model.weights, or name a network on "
                    "pixels with --model.backbone."
                )
            self.feature_options, pretrained = Features(name, COMPONENTS, self.from_calm_face), False
        self.weights: Weights = weights or ("pretrained" if pretrained else "random")

    def make_backbone(self, size: int, *, fresh: bool) -> Any:
        if self.feature_options:
            return FeatureBackbone(COMPONENTS * (1 + self.from_calm_face))
        return build_backbone(self.backbone_name, size, self.weights if fresh else "random", **self.i3d_shape)

    def needs_landmarks(self, crops: Crops) -> bool:
        return bool(self.feature_options and self.feature_options.needs_landmarks(crops))

    def on_train_start(self) -> None:
        if self.feature_options:  # so small a network only makes threads wait for each other, badly on a busy machine
            self._threads = torch.get_num_threads()
            torch.set_num_threads(1)

    def on_train_end(self) -> None:
        if self.feature_options:
            torch.set_num_threads(self._threads)

    def pixels(self, clips: Clips) -> Tensor:
        """A network's input: float (clips, 3, frames, size, size), from about 0 to 1."""
        return standardise(clips.pixels()) if self.standardise else clips.pixels()

    def inputs(self, clips: Clips) -> Tensor:
        """What the backbone takes: pixels, or the features that the clips hold in their place."""
        return clips.frames if self.feature_options else self.pixels(clips)

    def frames_at_once(self) -> int:
        """How many frames to score in one batch."""
        pixels = PIXELS_PER_SCORING_BATCH.get(self.device.type, PIXELS_PER_SCORING_BATCH["cpu"])
        return pixels // self.task.crop.size**2

    def describe_backbone(self, name: str, weights: str | Path) -> str:
        size = sum(parameter.numel() for parameter in self.backbone.parameters())
        start = "another run" if self.init_from else weights if weights in ("pretrained", "random") else "a file"
        if self.feature_options:
            features = projection_for(self.feature_options, self.task.crop.size).describe(self.backbone.fitted)
            start = f"{features}, from another run" if self.init_from else features
        return f"{name} ({size:,} parameters, start: {start})"
