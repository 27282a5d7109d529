"""An SCN-style spatiotemporal network, trained on frame labels."""

from typing import Any, Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.nn.backbones import Weights, build_backbone
from lightning_zoo.nn.losses import squared_error
from lightning_zoo.nn.scn import SCNBackbone, SCNOverFeatures
from lightning_zoo.registry import register
from zoo_data.batch import Batch, Clips
from zoo_data.errors import InputError

TEACHER_SEES_EVERY = 8


@register(
    "scn",
    paper="Tavakolian and Hadid 2019",
    supervision=("frame",),
    departures="SCN-style: the layers are our own and unverified.",
)
class SCN(GradientMethod):
    """Parallel 3D convolutions of several temporal depths, with a linear output for each frame.

    Args:
        backbone: What the modules start from: pixels; or face, mesh or hog, which are features measured from the
            person's calm face, so that only time is left to convolve.
        modules: How many are stacked.
        channels: Of the first module. Each further one doubles them.
        first_stride: In space, of the first convolution.
        frames: Length of the piece of each clip that a training step sees.
        transfer_epochs: First epochs, in which the network only learns to tell whether a frozen 2D network's
            features come from the same clip as its own.
        teacher: That 2D network, a timm model.
        teacher_weights: pretrained, random or a file.
    """

    def __init__(
        self,
        modules: PositiveInt = 4,
        channels: PositiveInt = 64,
        first_stride: PositiveInt = 1,
        frames: PositiveInt = 32,
        transfer_epochs: NonNegativeInt = 0,
        teacher: str = "resnet18",
        teacher_weights: Weights = "pretrained",
        backbone: Literal["pixels", "face", "mesh", "hog", "action_units"] = "pixels",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.depth, self.channels, self.first_stride, self.frames = modules, max(channels, 2), first_stride, frames
        self.transfer_epochs, self.teacher_name, self.teacher_weights = transfer_epochs, teacher, teacher_weights
        self.choose_backbone(backbone, None, pretrained=False)
        if transfer_epochs and self.feature_options:
            raise InputError("The transfer from a 2D network needs pixels. Add --model.backbone pixels.")

    def fetch_weights(self, size: int) -> None:
        if self.transfer_epochs:
            build_backbone(self.teacher_name, size, self.teacher_weights)

    def build(self) -> None:
        if self.feature_options:
            self.backbone = self.make_backbone(self.task.crop.size, fresh=self.fresh)
            over_time = SCNOverFeatures(self.backbone.features, self.depth, self.channels)
            self.head: nn.Module = nn.Sequential(over_time, nn.Linear(over_time.features, 1))
        else:
            self.backbone = SCNBackbone(self.depth, self.channels, self.first_stride)
            self.head = nn.Linear(self.backbone.features, 1)
        if self.transfer_epochs:
            weights = self.teacher_weights if self.fresh else "random"
            self.teacher = build_backbone(self.teacher_name, self.task.crop.size, weights).requires_grad_(False)
            both = self.backbone.features + self.teacher.features
            self.matcher = nn.Sequential(nn.Linear(both, 128), nn.ReLU(), nn.Linear(128, 1))

    def describe(self) -> str:
        transfer = f"transfer from {self.teacher_name}" if self.transfer_epochs else "no transfer"
        backbone = self.describe_backbone(f"{self.depth} modules on {self.backbone_name}", "random")
        return f"{backbone}, {transfer}, {super().describe()}, no adaptation"

    def in_last_stage(self) -> bool:
        return self.current_epoch >= self.transfer_epochs

    def resting(self) -> list[nn.Module]:
        return [self.matcher] if self.transfer_epochs and self.in_last_stage() else []

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.target is not None
        clips = batch.target.random_pieces(self.frames)
        assert clips.frame_labels is not None
        inputs = self.inputs(clips)
        features, losses = self.backbone(inputs), {}
        if not self.in_last_stage():
            losses["transfer"] = self._transfer_loss(inputs, features.mean(dim=1))
            features = features.detach()  # only the head learns from labels so far
        return losses | {"target": squared_error(self.head(features)[..., 0], clips.frame_labels)}

    def _transfer_loss(self, pixels: Tensor, own: Tensor) -> Tensor:
        taught = self.teacher.eval()(pixels[:, :, ::TEACHER_SEES_EVERY]).mean(dim=1)
        same, other = (self.matcher(torch.cat([own, pair], dim=1)).float() for pair in (taught, taught.roll(1, 0)))
        return (F.softplus(-same) + F.softplus(other)).mean() / 2

    def score(self, clips: Clips) -> Tensor:
        return self.head(self.backbone(self.inputs(clips)))[..., 0]
