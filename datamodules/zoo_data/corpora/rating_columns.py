"""The columns that rate a video, an interval or a moment."""

import math
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import pairwise

from zoo_data.corpora.time_columns import read_times, time_columns
from zoo_data.corpus import Rating
from zoo_data.errors import InputError
from zoo_data.tables.table import NUMBER, Table, is_missing

# Columns that are compared by their meaning, and that later rows about a video may leave empty.
RECORDING_COLUMNS = ("video", "subject", "split", "face", "frame_labels", "task", "key_frames")
LIKE_A_LABEL = re.compile(r"pain|score|rating|level|vas|nrs|pspi|opr|intens|sever|diagnos|group|class|label", re.I)
MOST_CLASS_NAMES = 10


def read_ratings(table: Table, label_column: str) -> list[Rating | None]:
    """Each row's rating, or None where its label is empty."""
    labels = table.labels(label_column)
    if all(label is None for label in labels):
        return [None] * len(table)
    columns = time_columns(table)
    names = {role: own[0].header for role, own in columns.items()}
    names.setdefault("end", names.get("duration", "end"))
    ratings: list[Rating | None] = []
    times = (seconds.tolist() for seconds in read_times(table, columns))
    for row, (label, *moments) in enumerate(zip(labels, *times, strict=True)):
        if label is None:
            ratings.append(None)
            continue
        for role, moment in zip(("start", "end", "time"), moments, strict=True):
            if moment < 0:
                raise table.error(row, names[role], "is negative. Count from 0 at the video's first frame.")
        start, end, time = (None if math.isnan(moment) else moment for moment in moments)
        if time is not None and (start is not None or end is not None):
            raise InputError(
                f"{table.where(row)} has both a 'time' and a 'start' or 'end'. Use 'time' for a spot rating, "
                "or 'start' and 'end' for an interval."
            )
        if (start is None) != (end is None):
            given, absent = ("start", "end") if end is None else ("end", "start")
            problem = f"has no '{absent}' beside it. Give both, or for a spot rating 'time' alone."
            raise table.error(row, names[given], problem)
        if start is not None and end is not None and end <= start:
            problem = f"is not after the start, {table.text(names['start'])[row]}. Correct one of them."
            raise table.error(row, names["end"], problem)
        ratings.append(Rating(label, table.where(row), start, end, time))
    return ratings


def require_true_repeats(table: Table, label_column: str, groups: Iterable[Sequence[int]]) -> None:
    """The rows of each group count as one, so no other column may tell them apart."""
    repeats = [(rows[0], row) for rows in groups for row in rows[1:]]
    if not repeats:
        return
    times = [column.header for own in time_columns(table).values() for column in own]
    differing: dict[tuple[int, int], list[str]] = {}
    for header, cells in table.other_columns([*RECORDING_COLUMNS, label_column, *times]):
        if pair := next(((a, b) for a, b in repeats if cells[a] != cells[b]), None):
            differing.setdefault(pair, []).append(f"'{header}'")
    if differing:
        pair = min(differing)
        raise InputError(
            f"{table.where(*pair)} are about the same stretch of {table.text('video')[pair[0]]}, but differ in "
            f"{', '.join(differing[pair])}. If they mean different stretches, say when in the columns 'start' "
            "and 'end', or 'time'. Otherwise keep one row."
        )


def label_hint(table: Table) -> str:
    """For a table without labels: a sentence that names the columns which could hold them, if there are any."""
    likely = []
    for header, cells in table.other_columns([*RECORDING_COLUMNS, "start", "end", "duration", "time"]):
        values = {cell.casefold() for cell in cells if not is_missing(cell)}
        numbers = all(map(NUMBER.fullmatch, values))
        if header in table and len(values) > 1 and (numbers or len(values) <= MOST_CLASS_NAMES):
            likely.append((not numbers, len(values), header))
    if not likely:
        return ""
    headers = [header for *_, header in sorted(likely)]
    best, *others = (list(filter(LIKE_A_LABEL.search, headers)) or headers)[:5]
    rest = f" Other columns that could: {', '.join(others)}." if others else ""
    return f"If the column '{best}' holds the labels, say --data.label_column {shlex.quote(best)}.{rest}"


def distinct_ratings(table: Table, label_column: str, videos: Sequence[Sequence[int]]) -> list[tuple[Rating, ...]]:
    """From each recording's rows, its ratings in order of time and without exact repeats."""
    ratings = read_ratings(table, label_column)
    repeats: dict[tuple[object, ...], list[int]] = {}
    distinct: list[list[tuple[int, Rating]]] = [[] for _ in videos]
    for number, rows in enumerate(videos):
        for row in rows:
            if rating := ratings[row]:
                same = repeats.setdefault((number, rating.label, rating.start, rating.end, rating.time), [])
                distinct[number] += [] if same else [(row, rating)]
                same.append(row)
    require_true_repeats(table, label_column, repeats.values())
    return [_in_order(table, own) for own in distinct]


def _in_order(table: Table, ratings: list[tuple[int, Rating]]) -> tuple[Rating, ...]:
    """No two may claim the same frames."""
    ordered = sorted(ratings, key=lambda item: item[1].time or item[1].start or 0)
    for (row, rating), (next_row, following) in pairwise(ordered):
        if clash := _clash(rating, following):
            raise InputError(f"{table.where(row, next_row)}: {table.text('video')[row]} {clash}")
    return tuple(rating for _, rating in ordered)


def _clash(first: Rating, second: Rating) -> str | None:
    if (first.start, first.end, first.time) == (second.start, second.end, second.time):
        return (
            "has two different labels for the same stretch. Keep one, or say when each holds in the "
            "columns 'start' and 'end', or 'time'."
        )
    if (first.time is None) != (second.time is None):
        return "has a spot rating beside one of an interval or the whole video. Use one kind for each video."
    if first.time is not None:
        return None
    if first.end is None or second.start is None:
        return "is rated as a whole and by interval, which overlap. Give every row a 'start' and an 'end'."
    if second.start < first.end:
        return "has overlapping intervals. Let each start where the one before ends, or later."
    return None
