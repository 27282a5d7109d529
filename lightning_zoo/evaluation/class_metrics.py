"""Scores of classes and of action units, from their tables. A score that is undefined is None, never 0."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import ScoreArrays, Scores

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
    return _class_scores(_class_array(rows, classes, prefix), classes)


def _class_array(rows: pd.DataFrame, classes: Sequence[float], prefix: str = "") -> np.ndarray:
    columns = [prefix + column for column in ("prediction", *score_columns(classes).values())]
    return rows[["label", *columns]].to_numpy(float)


def _class_scores(rows: np.ndarray, classes: Sequence[float]) -> Scores:
    labels, predictions, *outputs = rows.T
    each = []
    for label, output in zip(score_columns(classes), outputs, strict=True):
        positive, called = labels == label, predictions == label
        each.append(
            {
                "auc": auc(positive, output),
                "sensitivity": _mean(called[positive]),
                "specificity": _mean(~called[~positive]),
                "f1": 2 * (positive & called).sum() / (positive.sum() + called.sum()) if positive.any() else None,
            }
        )
    scores = {name: _mean([own[name] for own in each]) for name in each[0]}
    scores["accuracy"] = _mean(labels == predictions)
    scores["balanced_accuracy"] = _mean([_mean(predictions[labels == label] == label) for label in np.unique(labels)])
    return {name: scores[name] for name in CLASS_SCORES}


def unit_scores(table: pd.DataFrame) -> dict[str, Any]:
    """AUC and equal error rate for each action unit, and as means over those for which they are defined."""
    units: dict[str, dict[str, Any]] = {}
    for unit, rows in table.groupby("unit", sort=False):
        present = rows["label"].to_numpy(bool)
        counts = {"present": int(present.sum()), "absent": int((~present).sum())}
        units[str(unit)] = {**_ranking_scores(present, rows["score"].to_numpy()), **counts}
    return {"pooled": {name: _mean([own[name] for own in units.values()]) for name in UNIT_SCORES}, "units": units}


def left_out_class_scores(table: pd.DataFrame, classes: Sequence[float], groups: np.ndarray) -> ScoreArrays:
    """Each score of all rows, and then without each group in turn."""
    rows = _class_array(table, classes)
    return _left_out(lambda kept: _class_scores(rows[kept], classes), groups, groups.max() + 1)


def left_out_unit_scores(table: pd.DataFrame, groups: np.ndarray) -> ScoreArrays:
    """Likewise for the means over units, and for each unit under names such as `AU12/auc`."""

    def of_unit(rows: np.ndarray) -> ScoreArrays:
        rows = rows[np.argsort(scores[rows])]  # once, which makes every later sort linear
        return _left_out(lambda kept: _ranking_scores(present[rows[kept]], scores[rows[kept]]), groups[rows], count)

    present, scores, count = table["label"].to_numpy(bool), table["score"].to_numpy(), groups.max() + 1
    units = {unit: of_unit(np.asarray(rows)) for unit, rows in table.groupby("unit").indices.items()}
    means = {name: pd.DataFrame([own[name] for own in units.values()]).mean().to_numpy() for name in UNIT_SCORES}
    return means | {f"{unit}/{name}": own[name] for unit, own in units.items() for name in UNIT_SCORES}


def _left_out(score: Callable[[np.ndarray], Scores], groups: np.ndarray, count: int) -> ScoreArrays:
    found = [score(groups != group) for group in range(-1, count)]
    return {name: np.array([own[name] for own in found], float) for name in found[0]}


def _mean(values: Any) -> float | None:
    defined = values if isinstance(values, np.ndarray) else [value for value in values if value is not None]
    return float(np.mean(defined)) if len(defined) else None
