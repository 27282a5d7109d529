"""What commands and Trainers ask of a method's task, whichever kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from torch import Tensor

from lightning_zoo.evaluation.constant import with_constant
from lightning_zoo.evaluation.metrics import Scores, scored_rows
from lightning_zoo.features.familiarity import Familiarity
from lightning_zoo.registry import Entry
from lightning_zoo.runs.files import write_csv
from lightning_zoo.runs.record import Record
from zoo_data.corpora import Manifest
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.labels.videos import by_person
from zoo_data.modules.base import HeldOut, PeopleDataModule
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar

Tables = dict[str, pd.DataFrame]  # by granularity, and any others under their own names


class Scorer(Protocol):
    """A trained method, as tasks see it. Each kind of task asks for one more function, which gives the scores."""

    entry: ClassVar[Entry]
    task: Any
    familiarity: Familiarity

    @property
    def takes_reference(self) -> bool: ...

    def trained(self) -> Record: ...

    def describe(self) -> str: ...


@dataclass(frozen=True)
class Predicted:
    rows: pd.DataFrame
    lines: list[str]  # for the terminal
    problems: list[str] = field(default_factory=list)  # of recordings that got no score


class Task(ABC):
    """Each subclass is also the data's spec, so `method.task` holds the scale, crop settings and supervision."""

    data_module: ClassVar[type[PeopleDataModule]]
    shown: ClassVar[tuple[str, ...]]  # the scores in the terminal
    files: ClassVar[dict[str, str]]  # of its tables
    has_overlay: ClassVar[bool] = False
    has_activation_maps: ClassVar[bool] = False

    @property
    @abstractmethod
    def granularities(self) -> list[str]:
        """What is scored, such as frames and bags. The first is the table of predictions.csv."""

    @property
    @abstractmethod
    def scored_columns(self) -> list[str]:
        """All that `scores` needs of a table."""

    @abstractmethod
    def scores(self, rows: pd.DataFrame, comparable: bool = True) -> Scores: ...

    @abstractmethod
    def tables(self, method: Any, recordings: Sequence[Any], held_out: HeldOut) -> Tables:
        """Labels and predictions for some whole people."""

    @abstractmethod
    def validation_rows(self, method: Any, recordings: Sequence[Any]) -> pd.DataFrame:
        """Likewise, in `scored_columns`, and only the labels that the supervision shows."""

    @abstractmethod
    def predict(
        self,
        method: Any,
        recordings: Sequence[Recording],
        crops: Mapping[Recording, Crops],
        out: Path | None,
        **options: Any,
    ) -> Predicted:
        """For new recordings, whose labels are not read."""

    @abstractmethod
    def network_input(self) -> tuple[int, str]:
        """The frames in a clip, and in words what they are."""

    @abstractmethod
    def network_output(self) -> str: ...

    def outputs(self, scores: Tensor) -> Tensor:
        """What a network gives its user, from what it scores."""
        return scores.float()

    def numeric(self, table: pd.DataFrame) -> pd.DataFrame:
        return table

    def constant_rows(self, rows: pd.DataFrame, baseline: Any) -> pd.DataFrame:
        return with_constant(rows, baseline)

    def summarise(self, table: pd.DataFrame, comparable: bool) -> dict[str, Any]:
        """One table's entry in metrics.json."""
        return {"pooled": self.scores(table, comparable)}

    def count(self, table: pd.DataFrame) -> int:
        return len(scored_rows(table))

    def details(self, tables: Tables, held_out: HeldOut, metrics: dict[str, Any], out: Path) -> None:  # noqa: B027
        """Add to the tables and metrics whatever takes all test people, and draw any plots."""

    def predicted_files(self) -> tuple[str, ...]:
        """Those that `predict` would write over."""
        return ()

    def about(self) -> dict[str, Any]:
        return {}

    @property
    def reads_footage(self) -> bool:
        """Or else ready-made features."""
        return True

    def recordings_in(self, table: Path) -> Sequence[Recording]:
        return Manifest(table).footage()

    def test(self, method: Scorer, data: PeopleDataModule, held_out: HeldOut, out: Path) -> dict[str, Any]:
        """Write the tables, and return the scores beside the constant's. Nothing, where there is nobody to score."""
        if not held_out.recordings:
            return {}
        with progress_bar() as bar:
            parts = [
                self.tables(method, own, held_out)
                for own in bar.track(data.steps(held_out.recordings), description="Scoring")
            ]
        tables = {
            name: pd.concat([own[name] for own in parts if len(own[name])] or [parts[0][name]], ignore_index=True)
            for name in parts[0]
        }
        metrics: dict[str, Any] = {"people": len(by_person(held_out.recordings))}
        for name in self.granularities:
            if count := self.count(table := tables[name]):
                constant = method.trained().baseline.get(name, 0)
                baseline = {"value": constant} | self.summarise(with_constant(table, constant), held_out.comparable)
                metrics[name] = {"count": count, **self.summarise(table, held_out.comparable), "baseline": baseline}
        out.mkdir(parents=True, exist_ok=True)
        self.details(tables, held_out, metrics, out)
        self.write(tables, out)
        return metrics

    def write(self, tables: Tables, out: Path) -> None:
        for name, file in self.files.items():
            if name in tables:
                write_csv(tables[name], out / file)


def require_finite(scores: np.ndarray, method: str) -> None:
    if not np.isfinite(scores).all():
        raise InputError(f"{method} has diverged: its scores are not numbers. For a network, try a lower --model.lr.")
