"""WSDA: weakly supervised domain adaptation by regression."""

from typing import Any

from torch import Tensor

from lightning_zoo.methods.adversarial import AdversarialMIL, Pooling
from lightning_zoo.registry import register


@register(
    "wsda",
    paper="Praveen, Granger and Cardinal 2020",
    supervision=("window", "interval", "frame", "none"),
    departures="One output for each frame; padded tails; one model for frames and sequences.",
)
class WSDA(AdversarialMIL):
    """Frames get one number, and a bag's highest must match its label.

    Args:
        pooling: How a bag's frames become one output.
    """

    def __init__(self, pooling: Pooling = "max", **kwargs: Any) -> None:
        super().__init__(pooling=pooling, **kwargs)

    def target_outputs(self) -> int:
        return 1

    def activate(self, outputs: Tensor) -> Tensor:
        return outputs

    def rank(self, values: Tensor) -> tuple[Tensor, Tensor]:
        return values[..., 0].round(), values[..., 0]

    def error(self, values: Tensor, labels: Tensor) -> Tensor:
        return (values[..., 0] - labels).square()

    def decode(self, values: Tensor) -> Tensor:
        return values[..., 0]
