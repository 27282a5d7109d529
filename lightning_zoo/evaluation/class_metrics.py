"""Scores of classes and of action units, from their tables. A score that is undefined is None, never 0."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from lightning_zoo.evaluation.metrics import Scores

CLASS_SCORES = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1")


def score_columns(classes: Sequence[float]) -> dict[float, str]:
    """The classes that are scored against all others, and their columns. Of two, that is the positive one alone."""
    return {classes[1]: "score"} if len(classes) == 2 else {label: f"score_{label:g}" for label in classes}


def auc(positive: np.ndarray, scores: np.ndarray) -> float | None:
    if not (pairs := int(positive.sum()) * int((~positive).sum())):
        return None
    return float((rankdata(scores)[positive].sum() - positive.sum() * (positive.sum() + 1) / 2) / pairs)


def equal_error_rate(positive: np.ndarray, scores: np.ndarray) -> float | None:
    if positive.all() or not positive.any():
        return None
    false_alarms, hits, _ = roc_curve(positive, scores)
    return float(np.interp(0, false_alarms - (1 - hits), false_alarms))


def class_scores(table: pd.DataFrame, classes: Sequence[float], prefix: str = "") -> Scores:
    """With more than two classes, all but the accuracies are means over each class against the rest."""
    rows = table.dropna(subset=["label", f"{prefix}prediction"])
    labels, predictions = rows["label"].to_numpy(), rows[f"{prefix}prediction"].to_numpy()
    each = []
    for label, column in score_columns(classes).items():
        positive, called = labels == label, predictions == label
        each.append(
            {
                "auc": auc(positive, rows[prefix + column].to_numpy()),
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
    units = {}
    for unit, rows in table.groupby("unit", sort=False):
        present, scores = rows["label"].to_numpy(bool), rows["score"].to_numpy()
        counts = {"present": int(present.sum()), "absent": int((~present).sum())}
        units[str(unit)] = {"auc": auc(present, scores), "eer": equal_error_rate(present, scores), **counts}
    return {"pooled": {name: _mean([own[name] for own in units.values()]) for name in ("auc", "eer")}, "units": units}


def _mean(values: Any) -> float | None:
    defined = values if isinstance(values, np.ndarray) else [value for value in values if value is not None]
    return float(np.mean(defined)) if len(defined) else None
