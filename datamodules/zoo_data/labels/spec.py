"""What a method needs from the data, and what it must know of it, both in training and ever after."""

import json
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from zoo_data.faces import CropSettings
from zoo_data.labels.labelling import Labelling
from zoo_data.scale import Scale

Kind = Literal["intensity", "classes", "units"]
KeyFrames = Literal["neutral", "onset", "apex", "offset", "final", "NOnA", "AOffN", "NOnAOffN"]
Supervision = Literal["window", "interval", "peaks", "frame", "none", "recording"]
CROP_SIZES = range(16, 513)


@dataclass(frozen=True)
class Needs:
    """`supervision` lists the kinds that a method can learn from, its favourite first."""

    method: str = "A model"
    kind: Kind | None = None
    supervision: tuple[Supervision, ...] = ("window", "interval", "frame", "peaks", "none")
    source: bool = False
    unlabelled_target: bool = False
    all_at_once: bool = False  # whole recordings, in place of sampled batches
    key_frames: bool = True
    movement: bool = False  # each video is compared with others of its posed task
    triplets: bool = False
    takes_features: bool = False  # ready-made ones will do in place of faces
    row_order: bool = False  # recordings come as their table lists them


@dataclass(frozen=True, kw_only=True)
class Spec:
    """All that it takes to crop, time and score a new video as in training. Checkpoints keep it."""

    kind: Kind
    labelling: Labelling
    supervision: Supervision
    crop: CropSettings
    fps: Annotated[float, Field(gt=0, lt=10_000)]
    target: str
    source: str | None
    synthetic: bool

    def __post_init__(self) -> None:
        if self.crop.size not in CROP_SIZES:
            raise ValueError("its crop is not valid")

    def describe(self) -> str:
        raise NotImplementedError

    def differences(self, other: "Spec") -> list[str]:
        """The fields that differ, but for those on which neither labels nor weights depend."""
        ours, theirs = (json.loads(json.dumps(asdict(spec))) for spec in (self, other))
        return [
            name for name in ours if name not in ("target", "source", "clip_length") and ours[name] != theirs.get(name)
        ]


@dataclass(frozen=True, kw_only=True)
class IntensitySpec(Spec):
    """A level for each frame."""

    kind: Literal["intensity"] = "intensity"
    scale: Scale
    measures: str | None
    window: PositiveInt
    clip_length: PositiveInt

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.scale.low < self.scale.high and self.scale.levels > 1):
            raise ValueError("its scale is not valid")

    @property
    def is_weak(self) -> bool:
        return self.supervision in ("window", "interval")

    def describe(self) -> str:
        return f"scale {self.scale}, {self.supervision} supervision"


@dataclass(frozen=True, kw_only=True)
class ClassSpec(Spec):
    """A class for each recording. With two `classes`, the higher is the positive one."""

    kind: Literal["classes"] = "classes"
    classes: Annotated[list[float], Field(min_length=2)]
    posed_tasks: list[str]
    frames: KeyFrames | None  # None where the method needs no stills
    reference: bool  # each still comes with its recording's neutral frame
    movement: bool
    columns: list[str]  # of ready-made features

    def describe(self) -> str:
        posed = f", tasks {', '.join(self.posed_tasks)}" if any(self.posed_tasks) else ""
        return f"classes {', '.join(f'{label:g}' for label in self.classes)}{posed}"


@dataclass(frozen=True, kw_only=True)
class ActionUnitSpec(Spec):
    """The action units in each frame."""

    kind: Literal["units"] = "units"
    units: list[int]
    intensities: list[int]  # the units that are coded from 0 to 5, not as 0 or 1

    @property
    def names(self) -> list[str]:
        return [f"AU{unit}" for unit in self.units]

    def describe(self) -> str:
        return ", ".join(self.names)
