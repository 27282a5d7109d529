"""Read a run folder. It may be someone else's, so nothing in it is run and all of it is checked."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.evaluation.constant import Validation
from lightning_zoo.evaluation.metrics import defined
from lightning_zoo.reports.text import without_folders
from lightning_zoo.runs.files import FORMULA_STARTS, read_versioned, reading
from zoo_data.errors import InputError
from zoo_data.scale import Scale

GUARDED = tuple(f"'{start}" for start in FORMULA_STARTS)
TEXT_COLUMNS = ("subject", "video", "task", "unit", "measure", "missing_tasks")


@dataclass(frozen=True)
class Granularity:
    """What one row of a table of predictions is."""

    name: str
    file: str
    keys: tuple[str, ...]
    outputs: tuple[str, ...]
    scored_by: str


# For each kind of run. The first that has labels ranks the runs.
GRANULARITIES = {
    "intensity": (
        Granularity("frames", "predictions.csv", ("subject", "video", "frame"), ("prediction",), "frame"),
        Granularity("bags", "bags.csv", ("subject", "video", "start", "end"), ("prediction",), "bag"),
    ),
    "classes": (
        Granularity("subjects", "subjects.csv", ("subject",), ("prediction",), "person"),
        Granularity("recordings", "predictions.csv", ("subject", "video", "task"), ("prediction",), "recording"),
    ),
    "units": (Granularity("frames", "predictions.csv", ("subject", "video", "frame", "unit"), ("score",), "frame"),),
}


def read_table(path: Path, *required: str) -> pd.DataFrame:
    """Names stay text, "007" and "NA" too, and lose the apostrophe that guards them from spreadsheets."""
    with reading(path):
        table = pd.read_csv(path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
        if missing := [column for column in required if column not in table]:
            raise KeyError(missing[0])
        for column in table:
            if column in TEXT_COLUMNS:
                codes, names = pd.factorize(table[column].fillna(""))
                table[column] = names.where(~names.str.startswith(GUARDED), names.str[1:])[codes]
            else:
                table[column] = table[column].astype(float)
    return table


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / "metrics.json"
        metrics = read_versioned(path)
        with reading(path):
            self.kind = metrics["kind"]
            if self.kind not in GRANULARITIES:
                raise InputError(f"{path} is of an unknown kind, {self.kind!r}. Upgrade lightning-zoo.")
            self.method, self.supervision = str(metrics["method"]), str(metrics["supervision"])
            self.variant, self.tested_on = without_folders(metrics["variant"]), without_folders(metrics["tested_on"])
            self.source = without_folders(metrics.get("source") or "")
            self.synthetic = bool(metrics["synthetic"])
            self.skipped = len(metrics.get("skipped", ()))
            self.training_seconds = _number(metrics.get("training_seconds"))
            validation = metrics.get("validation") or {}
            score, constant = _number(validation.get("score")), _number(validation.get("constant"))
            self.validation = Validation(str(validation.get("monitor", "")), score, constant)
            self.classes = tuple(float(value) for value in metrics["classes"]) if self.kind == "classes" else ()
            names = {"frames", *(granularity.name for granularity in GRANULARITIES[self.kind])}
            scored = {name: own for name, own in metrics.items() if name in names}
            self.pooled = {name: {k: _number(v) for k, v in own["pooled"].items()} for name, own in scored.items()}
            self.constants = {name: _number(own["baseline"].get("value")) for name, own in scored.items()}
            counts = {name: int(own["count"]) for name, own in scored.items()}
            if self.kind == "units" and scored:
                counts["frames"] = sum(own["present"] + own["absent"] for own in scored["frames"]["units"].values())
            balance = metrics.get("covariates", {}).get("balance", {})
            self.balance = {name: {k: str(text) for k, text in own.items()} for name, own in balance.items()}
            on_own_scale = self.kind == "intensity" and all("mae" in own for own in self.pooled.values())
            self.scale = _scale(metrics["scale"]) if on_own_scale else None
        granularities = GRANULARITIES[self.kind] if scored or "people" in metrics else ()
        self.tables = {own.name: self._table(own, counts) for own in granularities}

    def _table(self, granularity: Granularity, counts: dict[str, int]) -> pd.DataFrame:
        path = self.folder / granularity.file
        outputs = [*granularity.outputs, *score_columns(self.classes).values()]
        if self.kind == "intensity" and granularity.name == "frames":
            outputs.append("time")
        table = read_table(path, *granularity.keys, "label", *outputs)
        with reading(path):
            if np.isinf(table[["label", *outputs]].to_numpy()).any():
                raise ValueError("it holds an infinite number")
            found, expected = len(table.dropna(subset=["label", *outputs])), counts.get(granularity.name, 0)
            if found != expected:
                raise ValueError(f"it has {found:,} scored rows, but metrics.json counts {expected:,}")
        return table


def _number(value: Any) -> float | None:
    return None if value is None else defined(float(value))


def _scale(text: str) -> Scale:
    try:
        return Scale.parse(text)
    except InputError:
        raise ValueError(f"{text} is not a scale") from None
