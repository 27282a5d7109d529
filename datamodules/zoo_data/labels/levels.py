"""Which scale or classes a corpus's labels are on, and those on none: slips, or codes for "missing" such as 99."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from zoo_data.corpus import Description, Recording
from zoo_data.errors import InputError
from zoo_data.scale import Scale

CODE = re.compile(r"9+(\.9+)?|9+[5-8]|([5-8])\2+")  # 9, 99.9, 98, 88
BESIDE_NINE = (7, 8)  # questionnaires' "refused" and "unknown", but on their own ordinary pain scores
MOST_EMPTY_STEPS = 16  # PSPI's whole range, of which a small study may show only the ends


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
        drop = "If so, empty those cells." if source else how_to_drop(codes)
        option = "source Manifest --data.source.path FILE --data.source.scale" if source else "scale"
        raise code_error(corpus, codes, f"{drop} If it is a level, confirm the scale, as in --data.{option}={span}.")


def require_classes(corpus: Description, confirmed: Collection[float | None]) -> None:
    """No class is a code for "missing"."""
    if not corpus.scale and (codes := [c for c in likely_codes(_distinct_labels(corpus)) if c not in confirmed]):
        keep = f"If it is a class, confirm it with --data.label_map '{as_label_map(codes)}'."
        raise code_error(corpus, codes, f"{how_to_drop(codes)} {keep}")


def _distinct_labels(corpus: Description) -> np.ndarray:
    return np.unique(np.concatenate([[], *(np.unique(known_labels(recording)) for recording in corpus.recordings)]))


def as_label_map(codes: list[float], to: object = None) -> str:
    return "{" + ", ".join(f"{code:.15g}: {f'{code:.15g}' if to is None else to}" for code in codes) + "}"


def how_to_drop(codes: list[float]) -> str:
    return f"If so, drop it with --data.label_map '{as_label_map(codes, 'null')}'."


def code_error(corpus: Description, codes: list[float], remedy: str) -> InputError:
    first = _first_label(corpus, lambda labels: np.isin(labels, codes))
    return InputError(f'{first} stands apart from the other labels, like a code for "missing" or a slip. {remedy}')


def infer_scale(visible: np.ndarray, corpus: Description) -> tuple[Scale, list[str]]:
    """The scale that the training labels span, and what a user should know about it."""
    scale = scale_of(visible, f"The training people of {corpus.name} have")
    remarks = [f"{off} that the training labels span."] if (off := first_off_scale(corpus, scale)) else []
    if scale.low > 0:
        remarks.append(f"No training label is below {scale.low:g}, so no prediction will be.")
    return scale, [f"{remark} If the scale is wider, give --data.scale." for remark in remarks]


def why_another_scale(corpus: Description, asked: Scale | None, scale: Scale, measures: str | None) -> str | None:
    """None if the corpus's labels are on a run's `scale`, of what that run `measures`."""
    if declared := asked or corpus.scale:
        require_on_scale(corpus, declared)
        reason = None if (declared.low, declared.high) == (scale.low, scale.high) else f"its scale is {declared}"
    else:
        if reason := first_off_scale(corpus, scale):
            require_levels(corpus)
        levels = scale.to_levels(np.concatenate([known_labels(recording) for recording in corpus.recordings]))
        if not reason and scale.levels > 2 and (levels <= 1).all() and (levels % 1).any():
            reason = "its labels all lie between the two lowest levels"
    if not asked and corpus.measures and measures and corpus.measures != measures:
        reason = reason or f"it measures {corpus.measures}, not {measures}"
    return reason


def likely_codes(labels: np.ndarray) -> list[float]:
    """The values that stand apart from the other labels. One that is written like a code need stand less far."""
    levels = everything = np.unique(labels)
    while len(codes := [*_negative(levels)] or [*_above(levels)] or [*-_above(-levels[::-1])]):
        levels = np.setdiff1d(levels, codes)
    return np.setdiff1d(everything, levels).tolist()


def _negative(levels: np.ndarray) -> np.ndarray:
    """A scale that really passes through zero has about as many levels below it as above."""
    below, above = levels[levels < 0], levels[levels > 0]
    few = 2 * len(below) <= len(above) or (below.tolist() == [-1] and len(levels) > 2)
    return below if few and not (below % 1).any() else below[:0]


def _above(levels: np.ndarray) -> np.ndarray:
    """The highest values, if a gap cuts them off from the rest."""
    gaps = np.diff(levels)
    spans, widest = levels[:-1] - levels[:1], np.maximum.accumulate(np.append(0, gaps))[:-1]  # below each gap
    for at in np.flatnonzero((gaps > 0.75 * spans) & (gaps > 2 * widest)):
        rest, apart = levels[: at + 1], levels[at + 1 :]
        far = gaps[at] >= max(2 * spans[at], MOST_EMPTY_STEPS * widest[at]) and len(apart) < len(rest)
        if far or _written_like_codes(np.abs(apart), np.abs(rest).max()):
            return apart
    return levels[:0]


def _written_like_codes(values: np.ndarray, highest_level: float) -> bool:
    if values.min() <= highest_level:
        return False
    return all(CODE.fullmatch(f"{value:.15g}") or (value in BESIDE_NINE and 9 in values) for value in values)
