"""Agreement between labels and predictions. A score that is undefined is None, never 0."""

from typing import Any

import numpy as np
import pandas as pd

from zoo_data.scale import Scale

Scores = dict[str, float | None]
CORRELATIONS = ("pcc",)
AGREEMENTS = ("icc31", "icc11", "mae", "macro_mae", "accuracy", "balanced_accuracy")


def pcc(labels: np.ndarray, predictions: np.ndarray) -> float | None:
    if not np.ptp(labels) or not np.ptp(predictions):
        return None
    return float(np.corrcoef(labels, predictions)[0, 1])


def icc(labels: np.ndarray, predictions: np.ndarray, *, forgive_offset: bool) -> float | None:
    """Shrout and Fleiss's ICC(3,1), which forgives a constant offset, or their ICC(1,1)."""
    differences = labels - predictions
    constant = not np.ptp(labels) and not np.ptp(predictions)
    if len(labels) < 2 or (constant and (forgive_offset or not differences.any())):
        return None
    between = np.var(labels + predictions, ddof=1) / 2
    within = (np.var(differences, ddof=1) if forgive_offset else np.mean(differences**2)) / 2
    return float((between - within) / (between + within))


def scores(labels: np.ndarray, predictions: np.ndarray, scale: Scale | None) -> Scores:
    """Without a `scale` that both share, only correlation means anything."""
    if not len(labels):
        return dict.fromkeys(CORRELATIONS + AGREEMENTS if scale else CORRELATIONS)
    correlation = {"pcc": pcc(labels, predictions)}
    if scale is None:
        return correlation
    levels = scale.nearest_level(labels)
    _, level_index, counts = np.unique(levels, return_inverse=True, return_counts=True)
    errors, hits = np.abs(labels - predictions), levels == scale.nearest_level(predictions)
    return correlation | {
        "icc31": icc(labels, predictions, forgive_offset=True),
        "icc11": icc(labels, predictions, forgive_offset=False),
        "mae": float(errors.mean()),
        "macro_mae": float((np.bincount(level_index, errors) / counts).mean()),
        "accuracy": float(hits.mean()),
        "balanced_accuracy": float((np.bincount(level_index, hits) / counts).mean()),
    }


def scored_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.dropna(subset=["label", "prediction"])


def table_scores(table: pd.DataFrame, scale: Scale | None) -> Scores:
    rows = scored_rows(table)
    return scores(rows["label"].to_numpy(float), rows["prediction"].to_numpy(float), scale)


def summarise(table: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """Scores pooled over rows, for each subject, and as means over the subjects for whom they are defined."""
    pooled = table_scores(table, scale)
    subjects = {str(name): table_scores(rows, scale) for name, rows in table.groupby("subject")}
    defined = {name: [own[name] for own in subjects.values() if own[name] is not None] for name in pooled}
    return {
        "pooled": pooled,
        "subject_mean": {name: float(np.mean(values)) if values else None for name, values in defined.items()},  # type: ignore[arg-type]
        "undefined_subjects": {name: len(subjects) - len(values) for name, values in defined.items()},
        "subjects": subjects,
    }
