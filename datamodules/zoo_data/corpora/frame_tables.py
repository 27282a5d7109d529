"""Read a manifest's `frame_labels` table: a label or action units for each frame or moment."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.tables.table import Table, read_table

LAST_FRAME = 2**31
MAX_CODES = 50_000_000  # eight bytes each


@dataclass(frozen=True, eq=False)
class FrameFile:
    """One table's columns, in order of frame or time."""

    label_column: str | None
    labels: FrameTable | None
    units: tuple[int, ...]
    codes: FrameTable  # (rows, units)

    def unit_table(self, units: tuple[int, ...]) -> FrameTable | None:
        """The action units in the given order, with NaN for those that this table lacks."""
        if not self.units:
            return None
        if units == self.units:
            return self.codes
        values = np.full((len(self.codes.at), len(units)), np.nan)
        values[:, [units.index(unit) for unit in self.units]] = self.codes.values
        return replace(self.codes, values=values)


def read_frame_file(path: Path, label_column: str) -> FrameFile:
    """Read the action units, and `label_column` or else `label`."""
    table = read_table(path, [("frame", "time")])
    label = next((name for name in (label_column, "label") if name in table), None)
    units = unit_columns(table)
    if label is None and not units:
        raise InputError(
            f"{path} has no column '{label_column}' and no action units (AU1, AU2, ...). "
            f"Rename one of: {', '.join(table.headers)}."
        )
    if not table:
        raise InputError(f"{path} has no rows. Add them, or empty its cell in the manifest.")
    if len(table) * len(units) > MAX_CODES:
        raise InputError(
            f"{path} has over {MAX_CODES:,} action-unit codes, the limit for a table. Remove unused units."
        )
    unit: Literal["frame", "time"] = "frame" if "frame" in table else "time"
    at = _positions(table, unit)
    order = np.argsort(at, kind="stable")
    if len(repeats := np.flatnonzero(np.diff(at[order]) == 0)):
        first, second = order[repeats[0] : repeats[0] + 2]
        raise InputError(
            f"{table.where(first, second)} are both for {unit} {at[first]:.10g}. Keep one row for each "
            f"{unit}, and one table for each video."
        )
    codes = np.empty((len(table), len(units)))
    for column, name in enumerate(units.values()):
        codes[:, column] = table.numbers(name)[order]
    coded = FrameTable(codes, at[order], unit, str(path))
    return FrameFile(label, replace(coded, values=table.numbers(label)[order]) if label else None, tuple(units), coded)


def unit_columns(table: Table) -> dict[int, str]:
    """The column of each action unit."""
    units: dict[int, str] = {}
    for name in table.columns:
        if (match := re.fullmatch(r"au_?(\d+)", name)) and units.setdefault(int(match[1]), name) != name:
            raise InputError(f"{table.path} has two columns for AU{int(match[1])}. Remove one.")
    return dict(sorted(units.items()))


def _positions(table: Table, unit: str) -> np.ndarray:
    def refuse(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            raise table.error(int(wrong.argmax()), unit, problem)

    at = table.numbers(unit) if unit == "frame" else table.seconds(unit)
    refuse(np.isnan(at), f"gives no {unit}. Fill it in, or remove the row.")
    refuse(at < 0, "is negative. Count from 0 at the video's first frame.")
    if unit == "time":
        return at
    refuse(
        (at != at.round()) | (at > LAST_FRAME),
        "is not a frame number. Write whole numbers with no separators; for seconds, call the column 'time'.",
    )
    if at.min() == 1:
        refuse(
            at == 1,
            "is the lowest frame, so frames seem to be counted from 1. Count from 0: subtract 1 from each, "
            "or, if the first frame really has no label, add a row for frame 0 with an empty label.",
        )
    return at.astype(np.int64)
