"""What a method needs from the data, and what it must know of it, both in training and ever after."""

from dataclasses import dataclass
from typing import Any, Self

from zoo_data.faces import CropSettings
from zoo_data.labelled import Supervision
from zoo_data.labels import Labelling
from zoo_data.scale import Scale


@dataclass(frozen=True)
class Needs:
    """`supervision` lists the kinds that a method can learn from, its favourite first."""

    method: str
    supervision: tuple[Supervision, ...]
    source: bool = False
    unlabelled_target: bool = False
    all_at_once: bool = False  # whole videos in one step, in place of sampled clips


@dataclass(frozen=True)
class Task:
    """All that it takes to crop, time and score a new video as in training. Checkpoints keep it."""

    scale: Scale
    measures: str | None
    labelling: Labelling
    supervision: Supervision
    crop: CropSettings
    fps: float
    window: int
    clip_length: int
    target: str
    source: str | None
    synthetic: bool

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        nested = {"scale": Scale, "labelling": Labelling, "crop": CropSettings}
        return cls(**plain | {name: kind(**plain[name]) for name, kind in nested.items()})
