"""What a checkpoint says about itself. It may be someone else's, so every value is checked."""

import inspect
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Self, Union, get_args, get_origin

from lightning_zoo.methods.base import Method
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.folder import FORMAT
from zoo_data.copies import read_summary
from zoo_data.module import CROP_SIZES
from zoo_data.people import People
from zoo_data.task import BaseTask, ClassTask, Task, task_from_plain

BASELINES = {"intensity": {"frames", "bags"}, "classes": {"frames", "recordings", "subjects"}, "units": set()}
HIGHEST_FPS = 10_000


@dataclass(frozen=True)
class Record:
    """Plain values beside the weights. The people include those of every run that the weights came from."""

    method: str
    arguments: dict[str, Any]
    task: BaseTask
    baseline: dict[str, float]  # the constant prediction for each unit that is scored
    trained_on: People
    chosen_on: People
    labels: list[str]  # a digest for the target and any source, by which a resumed run notices a change

    def to_plain(self) -> dict[str, Any]:
        return json.loads(json.dumps({"format": FORMAT} | asdict(self), default=str))

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        values = {name: value for name, value in plain.items() if name != "format"}
        task = task_from_plain(plain_task := values.pop("task"))
        _require_fitting(plain_task, _field_types(type(task)))
        _require_fitting(values, _field_types(cls))
        record = cls(task=task, **values)
        for footage in (*record.trained_on.values(), *record.chosen_on.values()):
            for text in footage:
                read_summary(text)  # refuses a damaged one
        sound = {"crop": task.crop.size in CROP_SIZES, "fps": 0 < task.fps < HIGHEST_FPS}
        sound["baseline"] = BASELINES[task.kind] <= record.baseline.keys()
        if isinstance(task, Task):
            sound["scale"] = task.scale.low < task.scale.high and task.scale.levels > 1
            sound["window"] = min(task.window, task.clip_length) > 0
        if isinstance(task, ClassTask):
            sound["classes"] = len(task.classes) > 1
        if wrong := [name for name in sound if not sound[name]]:
            raise ValueError(f"its {wrong[0]} is not valid")
        return record

    def unbuilt_method(self) -> Method:
        """By its registered name. The parser of recipes is kept out of it, since that imports what a value names."""
        kind = METHODS.named(self.method)
        options, task_type = dict[str, inspect.Parameter](), BaseTask
        for base in reversed(kind.__mro__):
            task_type = inspect.get_annotations(base).get("task", task_type)
            if issubclass(base, Method):
                options |= inspect.signature(base.__init__).parameters
        if isinstance(task_type, type) and not isinstance(self.task, task_type):
            raise ValueError(f"{self.method} does not predict {self.task.kind}")
        changed = {name: own.annotation for name, own in options.items() if self.arguments.get(name) != own.default}
        _require_fitting(self.arguments, changed)
        return kind(**self.arguments)


def _field_types(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)}


def _require_fitting(values: dict[str, Any], types: dict[str, Any]) -> None:
    if wrong := [name for name in values if name in types and not _fits(values[name], types[name])]:
        raise ValueError(f"its {wrong[0]} is not valid")


def _fits(value: Any, kind: Any) -> bool:
    """Whether `value` could be a `kind` that went through JSON. Types that are not plain pass."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, own) for own in inner)
    if origin is Literal:
        return value in inner
    if origin in (list, tuple, Sequence):
        alike = inner[:1] if origin is not tuple or ... in inner else ()
        return isinstance(value, list) and all(_fits(item, own) for item in value for own in alike)
    if origin in (dict, Mapping):
        return isinstance(value, dict) and all(isinstance(k, str) and _fits(v, inner[1]) for k, v in value.items())
    if is_dataclass(kind):
        types = _field_types(kind)
        return isinstance(value, dict) and all(k in types and _fits(v, types[k]) for k, v in value.items())
    if kind in (str, Path, bool, NoneType):
        return isinstance(value, str if kind is Path else kind)
    if isinstance(kind, type) and issubclass(kind, int | float):
        try:  # the parser's kinds of number, such as PositiveInt, check their own limits
            return isinstance(value, int if issubclass(kind, int) else int | float) and not math.isnan(kind(value))
        except ValueError:
            return False
    return True
