"""From labels as a corpus gives them to numbers on one scale."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from zoo_data.corpus import Description, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.labels.levels import as_label_map, code_error, how_to_drop, likely_codes, scale_of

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
            keep = f"If it is a class, say --data.label_map '{as_label_map(codes, 0)}'."
            raise code_error(corpus, codes, f"{how_to_drop(codes)} {keep}")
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
