"""Scores of classes and of action units, from their tables. A score that is undefined is None, never 0."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import ScoreArrays, Scores, defined, mean_score

CLASS_SCORES = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1")
UNIT_SCORES = ("auc", "eer")


def score_columns(classes: Sequence[float]) -> dict[float, str]:
    """The classes that are scored against all others, and their columns. Of two, that is the positive one alone."""
    return {classes[1]: "score"} if len(classes) == 2 else {label: f"score_{label:g}" for label in classes}


def roc_counts(positive: np.ndarray, scores: np.ndarray) -> np.ndarray | None:
    """False alarms and hits (2, thresholds) as the threshold falls. None unless both classes occur.

    Resampling calls this thousands of times, and scikit-learn's takes a millisecond to check its input.
    """
    if positive.all() or not positive.any() or np.isnan(scores).any():
        return None
    order = np.argsort(scores, kind="stable")[::-1]
    called = np.r_[0, np.flatnonzero(scores[order][1:] != scores[order][:-1]) + 1, len(order)]
    hits = np.r_[0, np.cumsum(positive[order])][called]
    return np.array([called - hits, hits])


def auc(positive: np.ndarray, scores: np.ndarray) -> float | None:
    return _ranking_scores(positive, scores)["auc"]


def _ranking_scores(positive: np.ndarray, scores: np.ndarray) -> Scores:
    if (counts := roc_counts(positive, scores)) is None:
        return dict.fromkeys(UNIT_SCORES)
    false_alarms, hits = counts / counts[:, -1:]
    return {
        "auc": float(np.trapezoid(counts[1], counts[0]) / counts[:, -1].prod()),
        "eer": float(np.interp(0, false_alarms - (1 - hits), false_alarms)),
    }


def class_scores(table: pd.DataFrame, classes: Sequence[float], prefix: str = "") -> Scores:
    """With more than two classes, all but the accuracies are means over each class against the rest."""
    rows = table.dropna(subset=["label", f"{prefix}prediction"])
    found = left_out_class_scores(rows, classes, np.zeros(len(rows), int), prefix=prefix)
    return {name: defined(values[0]) for name, values in found.items()}


@np.errstate(divide="ignore", invalid="ignore")
def left_out_class_scores(
    table: pd.DataFrame, classes: Sequence[float], groups: np.ndarray, folds: np.ndarray | int = 0, prefix: str = ""
) -> ScoreArrays:
    """Each score of all rows, and then without each group in turn. AUC compares only rows of equal `folds`."""

    def total(values: np.ndarray) -> np.ndarray:
        return values.sum() - np.append(0, np.bincount(groups, values))

    def share(hits: np.ndarray, among: np.ndarray) -> np.ndarray:
        return total(hits & among) / total(among)

    def area(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if np.isnan(scores).any():
            return total(positive) * np.nan
        cells = np.zeros_like(groups) + folds
        # Each pair is counted at both of its rows. A group takes both counts with it, unless both rows are its own.
        counts, inner = (_pairs(positive, scores, own) for own in (cells, cells * (groups.max(initial=0) + 1) + groups))
        right, pairs = (total(a - b / 2) - (a - b).sum() / 2 for a, b in zip(counts, inner, strict=True))
        return right / pairs

    labels, predictions = (table[name].to_numpy(float) for name in ("label", f"{prefix}prediction"))
    each = []
    for label, column in score_columns(classes).items():
        positive, called = labels == label, predictions == label
        f1 = 2 * total(positive & called) / (total(positive) + total(called))
        each.append(
            {
                "auc": area(positive, table[prefix + column].to_numpy(float)),
                "sensitivity": share(called, positive),
                "specificity": share(~called, ~positive),
                "f1": np.where(total(positive) > 0, f1, np.nan),
            }
        )
    scores = {name: _mean_of_defined([own[name] for own in each]) for name in each[0]}
    right = labels == predictions
    scores["accuracy"] = share(right, np.ones_like(right))
    scores["balanced_accuracy"] = _mean_of_defined([share(right, labels == own) for own in np.union1d(labels, classes)])
    return {name: scores[name] for name in CLASS_SCORES}


def _pairs(positive: np.ndarray, scores: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """(2, rows): of a row's pairs with the other class in its cell, those in order (a tie is half), and all."""
    start = cells * len(scores)
    places = start + np.searchsorted(np.sort(scores), scores)
    counts = np.zeros((2, len(scores)))
    for own, sign in ((positive, 1), (~positive, -1)):
        ends = np.array([start, places, places + 1, start + len(scores)])[:, own]
        first, below, not_above, last = np.searchsorted(np.sort(places[~own]), ends)
        counts[:, own] = (last - first + sign * (below - first - (last - not_above))) / 2, last - first
    return counts


def _mean_of_defined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.nansum(arrays, axis=0) / np.isfinite(arrays).sum(axis=0)


def unit_scores(table: pd.DataFrame) -> dict[str, Any]:
    """AUC and equal error rate for each action unit, and as means over those for which they are defined."""
    units: dict[str, dict[str, Any]] = {}
    for unit, rows in table.groupby("unit", sort=False):
        present = rows["label"].to_numpy(bool)
        counts = {"present": int(present.sum()), "absent": int((~present).sum())}
        units[str(unit)] = {**_ranking_scores(present, rows["score"].to_numpy()), **counts}
    return {"pooled": {name: mean_score(units.values(), name) for name in UNIT_SCORES}, "units": units}


def left_out_unit_scores(table: pd.DataFrame, groups: np.ndarray) -> ScoreArrays:
    """As `left_out_class_scores`: the means over units, and each unit under names such as `AU12/auc`."""

    def of_unit(rows: np.ndarray) -> ScoreArrays:
        rows = rows[np.argsort(scores[rows])]  # once, which makes every later sort linear
        own_groups = groups[rows]
        kept = (rows[own_groups != group] for group in range(-1, count))
        found = [_ranking_scores(present[own], scores[own]) for own in kept]
        return {name: np.array([own[name] for own in found], float) for name in UNIT_SCORES}

    present, scores, count = table["label"].to_numpy(bool), table["score"].to_numpy(), groups.max() + 1
    units = {unit: of_unit(np.asarray(rows)) for unit, rows in table.groupby("unit").indices.items()}
    means = {name: pd.DataFrame([own[name] for own in units.values()]).mean().to_numpy() for name in UNIT_SCORES}
    return means | {f"{unit}/{name}": own[name] for unit, own in units.items() for name in UNIT_SCORES}
