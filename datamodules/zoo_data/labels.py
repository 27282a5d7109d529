"""From labels as a corpus gives them to numbers on one scale."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from zoo_data.corpus import Description, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.missing_codes import likely_codes
from zoo_data.scale import Scale

LabelMeans = Literal["highest", "overall"]


@dataclass(frozen=True)
class Labelling:
    """How to read a corpus's labels. The fields are the `--data` options of the same names."""

    label_column: str | None = None
    label_map: Mapping[Any, float | None] = field(default_factory=dict)
    positive: str | None = None
    rating_covers: str | None = None
    label_means: LabelMeans = "highest"

    def apply(self, corpus: Description) -> Description:
        """The corpus with numbers for labels, after merging and dropping."""
        changes = {_comparable(old): np.nan if new is None else float(new) for old, new in self.label_map.items()}
        if self.positive is not None:
            changes = self._one_against_the_rest(corpus, changes)
        scale = corpus.scale
        if scale and changes:
            scale = scale_of(_change(scale.to_labels(np.arange(scale.levels)), changes), "--data.label_map leaves")
        return replace(corpus, scale=scale, recordings=tuple(_relabel(r, changes) for r in corpus.recordings))

    def _one_against_the_rest(self, corpus: Description, changes: dict[float | str, float]) -> dict[float | str, float]:
        classes = {_comparable(rating.label) for r in corpus.recordings for rating in r.ratings}
        positive = _comparable(str(self.positive))
        if len(classes) > 1 and positive not in classes:
            raise InputError(
                f"--data.positive {self.positive} is not a label of {corpus.name}. "
                f"Choose one of: {', '.join(sorted(map(str, classes)))}."
            )
        if len(words := sorted(label for label in classes - {positive, *changes} if isinstance(label, str))) > 1:
            raise InputError(
                f"Beside {self.positive}, {corpus.name} has the labels {', '.join(words)}. If all count as 0, or some "
                f"are to be left out, say so: --data.label_map '{{{words[0]}: 0, {words[1]}: null}}'."
            )
        numbers = [label for label in classes - changes.keys() if isinstance(label, float)]
        if codes := [code for code in likely_codes(np.array(numbers)) if code != positive]:
            keep = f"If it is a class, say --data.label_map '{_mapping(codes, 0)}'."
            raise _code_error(corpus, codes, f"{_dropping(codes)} {keep}")
        return {label: float(label == positive) for label in classes} | changes


def _comparable(label: float | str) -> float | str:
    with suppress(ValueError):
        return float(label)
    return str(label).strip().casefold()


def _change(values: np.ndarray, changes: dict[float | str, float]) -> np.ndarray:
    changed = values.astype(float)
    for old, new in changes.items():
        if isinstance(old, float):
            changed[values == old] = new
    return changed


def _relabel(recording: Recording, changes: dict[float | str, float]) -> Recording:
    def number(rating: Rating) -> float:
        label = changes.get(_comparable(rating.label), rating.label)
        if isinstance(label, str):
            raise InputError(
                f"{rating.origin}: the label '{label}' is not a number. Correct it, give each word a level with "
                "--data.label_map '{none: 0, mild: 1}', or name the positive class with --data.positive."
            )
        return label

    # A dropped rating stays, as NaN: it still bounds the stretch that its neighbours speak for.
    ratings = tuple(replace(rating, label=number(rating)) for rating in recording.ratings)
    table = recording.frame_labels
    if table is not None and changes:
        table = replace(table, values=_change(table.values, changes))
    return replace(recording, ratings=ratings, frame_labels=table)


def known_labels(recording: Recording) -> np.ndarray:
    table = recording.frame_labels
    labels = np.append([float(rating.label) for rating in recording.ratings], table.values if table else [])
    return labels[~np.isnan(labels)]


def scale_of(labels: np.ndarray, whose: str) -> Scale:
    """The scale that these labels span."""
    labels = np.unique(labels[~np.isnan(labels)])
    if len(labels) < 2:
        found = f"only the level {labels[0]:g}" if len(labels) else "no labels"
        raise InputError(f"{whose} {found}. Training needs labels on at least two levels.")
    return Scale.between(labels[0], labels[-1], whole=bool((labels == labels.round()).all()))


def _first_label(corpus: Description, matches: Callable[[np.ndarray], np.ndarray]) -> str | None:
    """Says where the first label that matches stands, if there is one."""
    for recording in corpus.recordings:
        for rating in recording.ratings:
            if not isinstance(rating.label, str) and matches(np.asarray(rating.label)):
                return f"{rating.origin}: the label {rating.label:g}"
        if (table := recording.frame_labels) and len(rows := np.flatnonzero(matches(table.values))):
            return f"{table.origin}, {table.unit} {table.at[rows[0]]:g}: the label {table.values[rows[0]]:g}"
    return None


def first_off_scale(corpus: Description, scale: Scale) -> str | None:
    slack = 1e-6 * scale.step
    first = _first_label(corpus, lambda labels: (labels < scale.low - slack) | (labels > scale.high + slack))
    return first and f"{first} is off the scale {scale}"


def require_on_scale(corpus: Description, scale: Scale) -> None:
    if problem := first_off_scale(corpus, scale):
        raise InputError(f"{problem}. Correct it, or change --data.scale or --data.label_map.")


def require_levels(corpus: Description, asked: Scale | None = None, *, source: bool = False) -> None:
    """Every label is on the stated scale or, where none is stated, is no code for "missing"."""
    if source:  # only its frame labels are learnt from
        corpus = replace(corpus, recordings=tuple(replace(r, ratings=()) for r in corpus.recordings))
    if scale := asked or corpus.scale:
        require_on_scale(corpus, scale)
    elif codes := likely_codes(labels := _distinct_labels(corpus)):
        span = f"{labels[0]:g}:{labels[-1]:g}"
        drop = "If so, empty those cells." if source else _dropping(codes)
        option = "source Manifest --data.source.path FILE --data.source.scale" if source else "scale"
        raise _code_error(corpus, codes, f"{drop} If it is a level, confirm the scale, as in --data.{option}={span}.")


def require_classes(corpus: Description, confirmed: Collection[float | None]) -> None:
    """No class is a code for "missing"."""
    if not corpus.scale and (codes := [c for c in likely_codes(_distinct_labels(corpus)) if c not in confirmed]):
        keep = f"If it is a class, confirm it with --data.label_map '{_mapping(codes)}'."
        raise _code_error(corpus, codes, f"{_dropping(codes)} {keep}")


def _distinct_labels(corpus: Description) -> np.ndarray:
    return np.unique(np.concatenate([[], *(np.unique(known_labels(recording)) for recording in corpus.recordings)]))


def _mapping(codes: list[float], to: object = None) -> str:
    return "{" + ", ".join(f"{code:.15g}: {f'{code:.15g}' if to is None else to}" for code in codes) + "}"


def _dropping(codes: list[float]) -> str:
    return f"If so, drop it with --data.label_map '{_mapping(codes, 'null')}'."


def _code_error(corpus: Description, codes: list[float], remedy: str) -> InputError:
    first = _first_label(corpus, lambda labels: np.isin(labels, codes))
    return InputError(f'{first} stands apart from the other labels, like a code for "missing" or a slip. {remedy}')


def infer_scale(visible: np.ndarray, corpus: Description) -> tuple[Scale, list[str]]:
    """The scale that the training labels span, and what a user should know about it."""
    scale = scale_of(visible, f"The training people of {corpus.name} have")
    remarks = [f"{off} that the training labels span."] if (off := first_off_scale(corpus, scale)) else []
    if scale.low > 0:
        remarks.append(f"No training label is below {scale.low:g}, so no prediction will be.")
    return scale, [f"{remark} If the scale is wider, give --data.scale." for remark in remarks]
