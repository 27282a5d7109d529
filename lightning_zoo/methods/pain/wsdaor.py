"""WSDA-OR: weakly supervised domain adaptation with ordinal regression."""

from typing import Any, Literal

import torch
from pydantic import PositiveFloat
from torch import Tensor

from lightning_zoo.methods.adversarial import AdversarialMIL
from lightning_zoo.nn.losses import gaussian_labels, smoothed_labels, soft_cross_entropy
from lightning_zoo.registry import register
from zoo_data.system.options import Share

MIDDLE = 0.2  # the share of a distribution whose mean stands for its median, so that scores rise without jumps


@register(
    "wsdaor",
    paper="Praveen, Granger and Cardinal 2021",
    supervision=("window", "interval", "frame", "none"),
    departures="Gaussian labels are divided by their sum; one output for each frame; padded tails.",
)
class WSDAOR(AdversarialMIL):
    """Frames get a probability for each level, and a bag's highest frames must match its soft label.

    Args:
        soft_labels: A bell round the level, divided by its sum; that bell through a softmax, as the released code
            has it; or the ablation's uniform smoothing.
        variance: Of the bell, in levels squared.
        smoothing: Share of a label that uniform smoothing spreads.
        decoding: A frame's score is its median level, its expected level (which is never quite 0), or its likeliest as
            in the paper.
    """

    def __init__(
        self,
        soft_labels: Literal["gaussian", "gaussian_softmax", "uniform"] = "gaussian",
        variance: PositiveFloat = 0.3,
        smoothing: Share = 0.1,
        decoding: Literal["median", "expected", "likeliest"] = "median",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.soft_labels, self.variance, self.smoothing, self.decoding = soft_labels, variance, smoothing, decoding

    def target_outputs(self) -> int:
        return self.task.scale.levels

    def activate(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(dim=-1)

    def rank(self, values: Tensor) -> tuple[Tensor, Tensor]:
        probability, level = values.max(dim=-1)
        return level, probability

    def soften(self, labels: Tensor, levels: int) -> Tensor:
        if self.soft_labels == "uniform":
            return smoothed_labels(labels, levels, self.smoothing)
        bell = gaussian_labels(labels, levels, self.variance)
        return bell if self.soft_labels == "gaussian" else (bell / bell.amax(dim=-1, keepdim=True)).softmax(dim=-1)

    def error(self, values: Tensor, labels: Tensor) -> Tensor:
        return soft_cross_entropy(values, self.soften(labels, values.shape[-1]))

    def decode(self, values: Tensor) -> Tensor:
        if self.decoding == "likeliest":
            # The argmax of NaN is a level like any other, which would hide a diverged network.
            return values.argmax(dim=-1).where(values.isfinite().all(dim=-1), torch.nan)
        if self.decoding == "median":
            above = 1 - values.cumsum(dim=-1)[..., :-1]
            return ((above - 0.5) / MIDDLE + 0.5).clamp(0, 1).sum(dim=-1)
        return (values * torch.arange(values.shape[-1], device=values.device)).sum(dim=-1)
