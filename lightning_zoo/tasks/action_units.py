"""The action units in each frame."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from lightning_zoo.evaluation.class_metrics import unit_scores
from lightning_zoo.evaluation.constant import with_constant
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.measuring.traces import DECIMALS, Traces
from lightning_zoo.tasks.base import Predicted, Scorer, Tables, Task
from lightning_zoo.tasks.class_tables import identities
from zoo_data.corpus import Recording
from zoo_data.labels.action_units import PRESENT
from zoo_data.labels.spec import ActionUnitSpec
from zoo_data.labels.stills import Stills
from zoo_data.modules import ActionUnitDataModule
from zoo_data.modules.base import HeldOut
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar


class UnitScorer(Scorer, Protocol):
    def score_stills(self, recordings: Iterable[Stills]) -> np.ndarray:
        """(all recordings' stills, units), from 0 to 1."""


class ActionUnitTask(ActionUnitSpec, Task):
    data_module, shown = ActionUnitDataModule, ("auc", "eer")
    files: ClassVar = {"frames": "predictions.csv"}

    @property
    def granularities(self) -> list[str]:
        return ["frames"]

    @property
    def scored_columns(self) -> list[str]:
        return ["unit", "label", "score"]

    def numeric(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(unit=table["unit"].map(dict(zip(self.names, self.units, strict=True))))

    def scores(self, rows: pd.DataFrame, comparable: bool = True) -> Scores:
        loss = log_loss(rows["label"], rows["score"].clip(1e-6, 1 - 1e-6), labels=[0, 1])
        return unit_scores(rows)["pooled"] | {"loss": float(loss)}

    def constant_rows(self, rows: pd.DataFrame, baseline: Any) -> pd.DataFrame:
        """The loss would punish a flat "absent" without end, so each unit gets its share of the training frames."""
        return with_constant(rows, 0, rows["unit"].map(baseline))

    def summarise(self, table: pd.DataFrame, comparable: bool) -> dict[str, Any]:
        return unit_scores(table)

    def count(self, table: pd.DataFrame) -> int:
        return len(table.drop_duplicates(["subject", "video", "frame"]))

    def validation_rows(self, method: UnitScorer, recordings: Sequence[Stills]) -> pd.DataFrame:
        return self.numeric(self._table(method, recordings))

    def tables(self, method: UnitScorer, recordings: Sequence[Stills], held_out: HeldOut) -> Tables:
        return {"frames": self._table(method, recordings)}

    def _table(self, method: UnitScorer, recordings: Sequence[Stills]) -> pd.DataFrame:
        """A row for each coded unit of each still."""
        codes = np.concatenate([own.units for own in recordings if own.units is not None])
        stills, units = np.nonzero(~np.isnan(codes))
        owners = np.repeat(np.arange(len(recordings)), [len(own) for own in recordings])[stills]
        rows = identities(recordings).loc[owners, ["subject", "video"]].reset_index(drop=True)
        return rows.assign(
            frame=np.concatenate([own.frames[:, 0] for own in recordings])[stills],
            unit=np.array(self.names, object)[units],
            label=(codes[stills, units] >= PRESENT).astype(int),
            score=method.score_stills(recordings)[stills, units].astype(float).round(DECIMALS),
        )

    def predict(
        self,
        method: UnitScorer,
        recordings: Sequence[Recording],
        crops: Mapping[Recording, Crops],
        out: Path | None,
        **options: Any,
    ) -> Predicted:
        traces = Traces(out)
        with progress_bar() as bar:
            for recording, own in bar.track(list(crops.items()), description="Scoring"):
                units = np.full((len(own), len(self.units)), np.nan)
                if len(frames := np.flatnonzero(own.has_face)):
                    units[frames] = method.score_stills([Stills(recording, own, frames[:, None])])
                traces.add(recording, own, dict(zip(self.names, units.T, strict=True)))
        return Predicted(traces.rows(), traces.lines)

    def describe_stills(self) -> str:
        return ""

    def network_input(self) -> tuple[int, str]:
        return 1, "one face."

    def network_output(self) -> str:
        return f"float (batch, units), from 0 to 1: {self.describe()}."
