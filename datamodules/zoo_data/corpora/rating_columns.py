"""The columns that rate a video, an interval or a moment."""

import math
from collections.abc import Sequence
from itertools import pairwise

from zoo_data.corpus import Rating
from zoo_data.errors import InputError
from zoo_data.tables import Table


def read_ratings(table: Table, label_column: str) -> list[Rating | None]:
    """Each row's rating, or None where its label is empty."""
    columns = ("start", "end", "time")
    labels = table.labels(label_column)
    if all(label is None for label in labels):
        return [None] * len(table)
    ratings: list[Rating | None] = []
    for row, (label, *moments) in enumerate(
        zip(labels, *(table.seconds(name).tolist() for name in columns), strict=True)
    ):
        if label is None:
            ratings.append(None)
            continue
        for column, moment in zip(columns, moments, strict=True):
            if moment < 0:
                raise table.error(row, column, "is negative. Count from 0 at the video's first frame.")
        start, end, time = (None if math.isnan(moment) else moment for moment in moments)
        if time is not None and (start is not None or end is not None):
            raise InputError(
                f"{table.where(row)} has both a 'time' and a 'start' or 'end'. Use 'time' for a spot rating, "
                "or 'start' and 'end' for an interval."
            )
        if (start is None) != (end is None):
            given, absent = ("start", "end") if end is None else ("end", "start")
            raise table.error(row, given, f"has no '{absent}' beside it. Give both, or for a spot rating 'time' alone.")
        if start is not None and end is not None and end <= start:
            raise table.error(row, "end", f"is not after the start, {table.text('start')[row]}. Correct one of them.")
        ratings.append(Rating(label, table.where(row), start, end, time))
    return ratings


def distinct_ratings(table: Table, video: str, rows: Sequence[int], ratings: list[Rating | None]) -> tuple[Rating, ...]:
    """A recording's ratings in order of time, without exact repeats. No two may claim the same frames."""
    distinct: dict[tuple[object, ...], tuple[int, Rating]] = {}
    for row in rows:
        if rating := ratings[row]:
            distinct.setdefault((rating.label, rating.start, rating.end, rating.time), (row, rating))
    ordered = sorted(distinct.values(), key=lambda item: item[1].time or item[1].start or 0)
    for (row, rating), (next_row, following) in pairwise(ordered):
        if clash := _clash(rating, following):
            raise InputError(f"{table.where(row, next_row)}: {video} {clash}")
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
