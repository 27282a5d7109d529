"""The columns that only classifiers read: the posed task, its key frames, and covariates."""

import re
from collections.abc import Sequence

from zoo_data.errors import InputError
from zoo_data.tables.table import Table, is_missing, normalise

FIVE_NUMBERS = re.compile(r"[\[(]?\s*\d{1,9}([\s,;|]+\d{1,9}){4}\s*[\])]?")


def read_tasks(table: Table) -> list[str]:
    """In one spelling: "Wink left" is `wink_left`."""
    return ["" if is_missing(cell) else normalise(cell) for cell in table.text("task")]


def read_key_frames(table: Table) -> list[tuple[int, ...] | None]:
    rows: list[tuple[int, ...] | None] = []
    for row, cell in enumerate(table.text("key_frames")):
        frames = [int(number) for number in re.findall(r"\d{1,9}", cell)]
        if not is_missing(cell) and not (FIVE_NUMBERS.fullmatch(cell) and frames == sorted(frames)):
            problem = "is not five frame numbers in order. Write neutral, onset, apex, offset, neutral: 0 9 20 33 44."
            raise table.error(row, "key_frames", problem)
        rows.append(tuple(frames) or None)
    return rows


def read_covariates(table: Table, names: Sequence[str]) -> list[dict[str, float | str | None]]:
    if absent := [name for name in names if name not in table]:
        raise InputError(
            f"{table.path} has no column '{absent[0]}'. Choose --data.covariates from: {', '.join(table.headers)}."
        )
    columns = {name: table.labels(name) for name in names}
    return [{name: values[row] for name, values in columns.items()} for row in range(len(table))]
