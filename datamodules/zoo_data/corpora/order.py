"""The one order of a table's recordings. Random draws and rounded sums follow it, so the rows' own must not count."""

from collections.abc import Iterable

from natsort import natsort_key

from zoo_data.corpus import Recording


def order_key(recording: Recording) -> tuple[object, ...]:
    """By person and then by video. Labels only settle the order of rows that a model cannot tell apart."""
    person = natsort_key(recording.subject), recording.subject
    if recording.features is None:
        return person, natsort_key(recording.name), recording.name
    labels = [rating.label for rating in recording.ratings]  # such a row's name may be just its number
    return person, recording.task, recording.features.tobytes(), repr((labels, recording.covariates)), recording.name


def in_order(recordings: Iterable[Recording]) -> tuple[Recording, ...]:
    return tuple(sorted(recordings, key=order_key))


def as_listed(recordings: Iterable[Recording]) -> tuple[Recording, ...]:
    """Back in the order of their table's rows."""
    return tuple(sorted(recordings, key=lambda recording: recording.row))
