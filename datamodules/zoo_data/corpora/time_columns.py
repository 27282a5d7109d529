"""Find the columns that say when a rating holds, under the names that people and annotation programs give them."""

import re
from dataclasses import dataclass

import numpy as np

from zoo_data.errors import InputError
from zoo_data.tables.table import SECONDS_PER_UNIT, Table, is_missing, normalise

ROLES = {
    **dict.fromkeys(["start", "begin", "beginning"], "start"),
    **dict.fromkeys(["end", "stop", "finish"], "end"),
    **dict.fromkeys(["time", "timestamp"], "time"),
    "duration": "duration",
}
# These have other meanings too, such as the onset of a disease, so they count only as a pair.
PAIRED_ROLES = {
    **dict.fromkeys(["onset", "from", "tmin"], "start"),
    **dict.fromkeys(["offset", "to", "until", "tmax"], "end"),
    "duration": "duration",
}
FILLERS = ("time", "t", "in", "at")
WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=[a-z])(?=time\b))")  # StartSec, starttime
LIKE_A_TIME = re.compile(r"\d+([:;]\d+)*([.,]\d+)?")
AGREEMENT = 0.0015  # seconds; exports round to milliseconds


@dataclass(frozen=True)
class TimeColumn:
    header: str
    unit: str | None  # None leaves it to a note in brackets


def time_columns(table: Table) -> dict[str, list[TimeColumn]]:
    """The columns for `start`, `end`, `duration` and `time`. ELAN gives each several times, in different units."""
    found, paired = _named(table, ROLES), _named(table, PAIRED_ROLES)
    found |= {role: [TimeColumn(role, None)] for role in ("start", "end", "time") if role in table}
    if not found.keys() & {"start", "end"} and _is_interval(paired) and not _has_apex(table):
        found |= paired
    if "start" not in found or "end" in found:
        found.pop("duration", None)
    if "start" not in found:
        _refuse_unclear_interval(table)
    # A timestamp that is a date, or that stands beside an interval, says when the row was noted.
    if "time" in found and "time" not in table and ("start" in found or not _holds_times(table, found["time"])):
        del found["time"]
    return found


def read_times(table: Table, columns: dict[str, list[TimeColumn]]) -> list[np.ndarray]:
    """Each row's start, end and time in seconds, NaN where it has none."""
    start, end, duration, time = (
        _agreed(table, columns.get(role, [])) for role in ("start", "end", "duration", "time")
    )
    return [start, (start + duration).round(6) if "duration" in columns else end, time]


def _words(header: str) -> list[str]:
    return normalise(WORD_BREAK.sub(" ", header)).split("_")


def _named(table: Table, roles: dict[str, str]) -> dict[str, list[TimeColumn]]:
    """Headers that are a role's word and perhaps a unit. Those that state their unit overrule the others."""
    found: dict[str, list[TimeColumn]] = {}
    for header in table.headers:
        words = _words(header)
        if (rest := [word for word in words if word not in FILLERS]) and rest[0] in roles:
            role, unit = roles[rest[0]], "_".join(rest[1:])
        elif words[0] == "time" and "time" in roles:
            role, unit = "time", "_".join(rest)
        else:
            continue
        if unit in SECONDS_PER_UNIT:
            found.setdefault(role, []).append(TimeColumn(header, unit))
    return {role: [column for column in own if column.unit] or own for role, own in found.items()}


def _is_interval(paired: dict[str, list[TimeColumn]]) -> bool:
    """Without a unit, an onset and a duration may well be those of a disease."""
    return "start" in paired and ("end" in paired or ("duration" in paired and bool(paired["start"][0].unit)))


def _holds_times(table: Table, columns: list[TimeColumn]) -> bool:
    return any(LIKE_A_TIME.fullmatch(cell) for column in columns for cell in table.text(column.header))


def _refuse_unclear_interval(table: Table) -> None:
    """Two columns of times or frames that differ only in a word for start and end, such as `clip_start`."""
    roles, pairs = ROLES | PAIRED_ROLES, dict[tuple[str, ...], dict[str, str]]()
    for header in table.headers:
        words = _words(header)
        for at, word in enumerate(words):
            if roles.get(word) in ("start", "end") and not (word in PAIRED_ROLES and _has_apex(table)):
                pairs.setdefault((*words[:at], *words[at + 1 :]), {})[roles[word]] = header
    for pair in (pair for pair in pairs.values() if len(pair) == 2):
        cells = [cell for header in pair.values() for cell in table.text(header) if not is_missing(cell)]
        if cells and all(map(LIKE_A_TIME.fullmatch, cells)):
            raise InputError(
                f"{table.path}: the columns '{pair['start']}' and '{pair['end']}' seem to bound an interval, but "
                "their meaning or unit is unclear. If they bound the rated stretch, call them 'start' and 'end' and "
                "write seconds or [h:]mm:ss. Otherwise remove one."
            )


def _has_apex(table: Table) -> bool:
    """Beside an apex, an onset and an offset are key frames."""
    return any("apex" in _words(header) for header in table.headers)


def _agreed(table: Table, columns: list[TimeColumn]) -> np.ndarray:
    if not columns:
        return np.full(len(table), np.nan)
    first, *others = columns
    seconds = table.seconds(first.header, first.unit)
    for other in others:
        same = np.isclose(table.seconds(other.header, other.unit), seconds, rtol=0, atol=AGREEMENT, equal_nan=True)
        if not same.all():
            problem = f"does not agree with '{first.header}'. Remove one of the two columns."
            raise table.error(int(same.argmin()), other.header, problem)
    return seconds
