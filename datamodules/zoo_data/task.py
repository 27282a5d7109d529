"""What a method needs from the data, and what it must know of it, both in training and ever after."""

from dataclasses import dataclass
from typing import Any, Literal

from zoo_data.corpus import Description
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings
from zoo_data.labelled import Supervision
from zoo_data.labels import Labelling
from zoo_data.scale import Scale

Kind = Literal["intensity", "classes", "units"]
KeyFrames = Literal["neutral", "onset", "apex", "offset", "final", "NOnA", "AOffN", "NOnAOffN"]


@dataclass(frozen=True)
class Needs:
    """`supervision` lists the kinds that a method can learn from, its favourite first."""

    method: str
    supervision: tuple[Supervision, ...]
    source: bool = False
    unlabelled_target: bool = False
    all_at_once: bool = False  # whole videos in one step, in place of sampled clips
    key_frames: bool = False
    movement: bool = False  # each video is judged against others of its task
    triplets: bool = False
    takes_features: bool = False  # ready-made ones will do in place of faces


@dataclass(frozen=True, kw_only=True)
class BaseTask:
    """All that it takes to crop, time and score a new video as in training. Checkpoints keep it."""

    kind: Kind
    labelling: Labelling
    supervision: Supervision
    crop: CropSettings
    fps: float
    target: str
    source: str | None
    synthetic: bool

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Task(BaseTask):
    """A level for each frame."""

    kind: Kind = "intensity"
    scale: Scale
    measures: str | None
    window: int
    clip_length: int

    def describe(self) -> str:
        return f"scale {self.scale}, {self.supervision} supervision"


@dataclass(frozen=True, kw_only=True)
class ClassTask(BaseTask):
    """A class for each recording. With two `classes`, the higher is the positive one."""

    kind: Kind = "classes"
    classes: list[float]
    tasks: list[str]
    frames: KeyFrames | None  # None where the method needs no stills
    reference: bool  # each still comes with its recording's neutral frame
    movement: bool
    columns: list[str]  # of ready-made features

    def describe(self) -> str:
        tasks = f", tasks {', '.join(self.tasks)}" if any(self.tasks) else ""
        return f"classes {', '.join(f'{label:g}' for label in self.classes)}{tasks}"

    def require_columns(self, corpus: Description) -> None:
        if differing := sorted(set(self.columns) ^ set(corpus.columns)):
            own = f"{len(self.columns)} ready-made features" if self.columns else "faces"
            raise InputError(f"The run was trained on {own}, and {corpus.name} differs in the column '{differing[0]}'.")


@dataclass(frozen=True, kw_only=True)
class UnitTask(BaseTask):
    """The action units in each frame."""

    kind: Kind = "units"
    units: list[int]
    intensities: list[int]  # the units that are coded from 0 to 5, not as 0 or 1

    @property
    def names(self) -> list[str]:
        return [f"AU{unit}" for unit in self.units]

    def describe(self) -> str:
        return ", ".join(self.names)


def task_from_plain(plain: dict[str, Any]) -> BaseTask:
    nested = {"scale": Scale, "labelling": Labelling, "crop": CropSettings}
    values = {name: nested[name](**value) if name in nested else value for name, value in plain.items()}
    return {"intensity": Task, "classes": ClassTask, "units": UnitTask}[plain["kind"]](**values)
