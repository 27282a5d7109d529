"""The columns that hold for a whole recording: its person and split, posed task, key frames and covariates."""

import re
import unicodedata
from collections.abc import Sequence

from zoo_data.corpus import Part
from zoo_data.errors import InputError
from zoo_data.tables.names import two_spellings
from zoo_data.tables.table import Table, is_missing, normalise

SPLIT_WORDS: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
FIVE_NUMBERS = re.compile(r"[\[(]?\s*\d{1,9}([\s,;|]+\d{1,9}){4}\s*[\])]?")


def filled(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if "" in cells:
        raise table.error(cells.index(""), column, f"is empty. Name the {column} in every row, or remove the row.")
    return cells


def read_subjects(table: Table) -> list[str]:
    """Each row's person. Two spellings of one name would put that person on both sides of a split."""
    subjects = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in filled(table, "subject")]
    if found := two_spellings(subjects):
        first, row, problem = found
        raise InputError(f"{table.where(first, row)}: {problem}")
    return subjects


def read_splits(table: Table, subjects: list[str]) -> dict[str, Part]:
    parts: dict[str, Part] = {}
    first_rows: dict[str, int] = {}
    for row, (subject, word) in enumerate(zip(subjects, table.text("split"), strict=True)):
        if is_missing(word):
            continue
        if (part := SPLIT_WORDS.get(word.casefold())) is None:
            raise table.error(row, "split", "is not a split. Write train, val or test.")
        first = first_rows.setdefault(subject, row)
        if parts.setdefault(subject, part) != part:
            raise InputError(
                f"{table.where(first, row)}: the subject '{subject}' is in two splits, {parts[subject]} and "
                f"{part}. Put all of a person's videos in one."
            )
    for row, subject in enumerate(subjects):
        if parts and subject not in parts:
            raise InputError(
                f"{table.where(row)}: the subject '{subject}' has no split, but others do. "
                "Give everyone one, or remove the column to split by seed."
            )
    return parts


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
