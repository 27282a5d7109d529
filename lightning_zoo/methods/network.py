"""The base of methods with a backbone."""

from pathlib import Path
from typing import Any

from torch import Tensor

from lightning_zoo.methods.base import Method
from lightning_zoo.nn.normalisation import standardise
from zoo_data.batch import Clips

PIXELS_PER_SCORING_BATCH = {"cpu": 1 << 21, "cuda": 1 << 24}


class Network(Method):
    """Its `backbone` can start from that of another run.

    Args:
        init_from: A run whose best weights are the start.
        standardise: Give every clip the same brightness and contrast first.
    """

    def __init__(self, init_from: Path | None = None, standardise: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.init_from, self.standardise = init_from, standardise

    def pixels(self, clips: Clips) -> Tensor:
        """A network's input: float (clips, 3, frames, size, size), from about 0 to 1."""
        return standardise(clips.pixels()) if self.standardise else clips.pixels()

    def frames_at_once(self) -> int:
        """How many frames to score in one batch."""
        pixels = PIXELS_PER_SCORING_BATCH.get(self.device.type, PIXELS_PER_SCORING_BATCH["cpu"])
        return pixels // self.task.crop.size**2

    def describe_backbone(self, name: str, weights: str | Path) -> str:
        size = sum(parameter.numel() for parameter in self.get_submodule("backbone").parameters())
        start = "another run" if self.init_from else weights if weights in ("pretrained", "random") else "a file"
        return f"{name} ({size:,} parameters, start: {start})"
