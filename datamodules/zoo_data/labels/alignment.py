"""Place labels on a video's frames. `times` are always the decoded frames' seconds, the first being 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zoo_data.corpus import FrameTable, Rating
from zoo_data.errors import InputError
from zoo_data.tables.table import parse_seconds
from zoo_data.video.frame import DEFAULT_FPS

STILL_SECONDS = 1 / DEFAULT_FPS  # how long a lone frame lasts
TICK = 1e-3  # containers and tables round times to milliseconds
# In row spacings: over a half, to bridge uneven rows, and under one, so that a missing row stays a hole.
REACH = 0.75
COVERS_HELP = (
    "before (since the previous rating), after (until the next) or around (halfway to both), "
    "optionally with the stretch's greatest length in seconds, as in before:60"
)


@dataclass(frozen=True)
class Interval:
    """A rating on the frames `first` up to but not including `stop`, from `start` to `end` seconds."""

    label: float | str
    first: int
    stop: int
    start: float
    end: float


def duration(times: np.ndarray) -> float:
    """Seconds until the last frame ends."""
    return float(times[-1]) + _spacing(times[-10:], STILL_SECONDS) if len(times) else 0.0


def align(table: FrameTable, times: np.ndarray, video: str) -> np.ndarray:
    """Each frame's values, (frames, ...), with NaN where the table has no row for it."""
    aligned = np.full((len(times), *table.values.shape[1:]), np.nan)
    if not len(table.at):
        return aligned
    if table.unit == "frame":
        _check_last_frame(table, len(times), video)
        inside = (table.at >= 0) & (table.at < len(times))
        aligned[table.at[inside].astype(int)] = table.values[inside]
        return aligned
    at, rows = np.unique(table.at, return_index=True)
    spacing = _spacing(at, _spacing(times, STILL_SECONDS))
    _check_last_time(table, times, spacing, video)
    nearest = np.searchsorted((at[:-1] + at[1:]) / 2, times)
    near = np.abs(at[nearest] - times) <= REACH * spacing + TICK
    aligned[near] = table.values[rows[nearest[near]]]
    return aligned


def check_covers(text: str) -> tuple[str, float]:
    """Read `--data.rating_covers` as a side and the stretch's greatest length in seconds."""
    side, colon, length = text.strip().lower().partition(":")
    try:
        seconds = parse_seconds(length) if colon else math.inf
    except ValueError:
        seconds = 0
    if side not in ("before", "after", "around") or seconds <= 0:
        raise InputError(f"--data.rating_covers {text} is not understood. Write {COVERS_HELP}.")
    return side, seconds


def rated_intervals(ratings: Sequence[Rating], times: np.ndarray, covers: str | None, video: str) -> list[Interval]:
    """The frames that each rating speaks for, in order of time. No interval is empty.

    A spot rating that speaks only for time outside the recording, as one at 0:00 does under "before",
    gives no interval.
    """
    length = duration(times)
    latest = length + max(1.0, 0.01 * length)  # people round 44:40 up to 45:00
    stretches = []
    spots = []
    for rating in ratings:
        if rating.time is not None:
            if rating.time > latest:
                raise _past_the_end(rating, "is given at", rating.time, length, video)
            spots.append((min(rating.time, length), rating))
            continue
        start, end = rating.start or 0.0, length if rating.end is None else rating.end
        if start >= length:
            raise _past_the_end(rating, "starts at", start, length, video)
        if end > latest:
            raise _past_the_end(rating, "ends at", end, length, video)
        stretches.append((start, min(end, length), rating))
    if spots:
        stretches += _spot_stretches(sorted(spots, key=lambda spot: spot[0]), length, covers, video)
    intervals = []
    for start, end, rating in sorted(stretches, key=lambda stretch: stretch[0]):
        first, stop = np.searchsorted(times, [start - TICK, end - TICK]).tolist()
        if first == stop:  # no frame begins in it, so take the one on show
            first = max(first - 1, 0)
            stop = first + 1
        intervals.append(Interval(rating.label, first, stop, start, end))
    return intervals


def _spot_stretches(
    spots: list[tuple[float, Rating]], length: float, covers: str | None, video: str
) -> list[tuple[float, float, Rating]]:
    origin = spots[0][1].origin
    if covers is None:
        raise InputError(
            f"{origin} rates a moment of {video}. Say which stretch such a rating speaks for with "
            f"--data.rating_covers: {COVERS_HELP}."
        )
    side, longest = check_covers(covers)
    moments = [moment for moment, _ in spots]
    edge = min(1.0, 0.01 * length)  # a rating this near an end was made at that end
    stretches = []
    for index, (moment, rating) in enumerate(spots):
        previous = moments[index - 1] if index else -math.inf
        following = moments[index + 1] if index + 1 < len(spots) else math.inf
        if side == "around":
            start = max((previous + moment) / 2, moment - longest / 2)
            end = min((moment + following) / 2, moment + longest / 2)
        elif side == "before" and moment > edge:
            start, end = max(previous, moment - longest), moment
        elif side == "after" and moment < length - edge:
            start, end = moment, min(following, moment + longest)
        else:
            continue
        if start < end:
            stretches.append((max(start, 0.0), min(end, length), rating))
    if not stretches:
        raise InputError(
            f"{origin}: nothing of {video} lies {side} its rating at {_clock(moments[0])}. "
            "Choose another --data.rating_covers, or correct the time."
        )
    return stretches


def _spacing(moments: np.ndarray, default: float) -> float:
    return float(np.median(np.diff(moments))) if len(moments) > 1 else default


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 2), 60)
    hours = f"{minutes // 60:.0f}:{minutes % 60:02.0f}" if minutes >= 60 else f"{minutes:.0f}"
    return f"{hours}:{rest:05.2f}".removesuffix(".00")


def _past_the_end(rating: Rating, verb: str, moment: float, length: float, video: str) -> InputError:
    return InputError(
        f"{rating.origin}: the rating {verb} {_clock(moment)}, past the end of {video} at {_clock(length)}. "
        "Write seconds or [h:]mm:ss from the video's start, not frames, milliseconds or the time of day "
        "(a spreadsheet turns 45:00 into 45 hours), and check that the video is complete."
    )


def _check_last_frame(table: FrameTable, frames: int, video: str) -> None:
    last = int(table.at.max())
    if last <= frames - 1 + table.overrun:
        return
    if last == frames and table.at.min() >= 1:
        cause = "The frames seem to be counted from 1: count them from 0."
    else:
        cause = "Check that the table belongs to this video, and that the video was not cut or re-encoded."
    raise InputError(
        f"{table.origin} has labels up to frame {last}, past the end of {video}, "
        f"whose frames are 0 to {frames - 1}. {cause}"
    )


def _check_last_time(table: FrameTable, times: np.ndarray, spacing: float, video: str) -> None:
    last, length = float(table.at.max()), duration(times)
    if last <= length + table.overrun + np.clip(spacing, 0.1, 1.0):
        return
    if spacing == 1 and abs(last - len(times)) <= 1:
        cause = "The times seem to be frame numbers: call the column 'frame'."
    elif 100 * length < last <= 1100 * length:
        cause = "The times seem to be milliseconds: write seconds, or call the column 'time (ms)'."
    else:
        cause = "Check that the table belongs to this video, and that times count from the video's start."
    raise InputError(f"{table.origin} has labels up to {last:g} s, past the end of {video} at {length:g} s. {cause}")
