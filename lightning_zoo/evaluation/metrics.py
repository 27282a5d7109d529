"""Agreement between labels and predictions. A score that is undefined is None (NaN in an array), never 0.

Every score is a function of sums over rows, so one pass gives it for everyone, each person, and everyone but one.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from zoo_data.scale import Scale

Scores = dict[str, float | None]
ScoreArrays = dict[str, np.ndarray]
CORRELATIONS = ("pcc",)
AGREEMENTS = ("icc31", "icc11", "mae", "macro_mae", "accuracy", "balanced_accuracy")
# A spread this far below the sum of squares is rounding error, and the values are constant.
ROUNDING = 1e-9


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def mean_score(each: Iterable[Scores], name: str) -> float | None:
    """Over those for which it is defined."""
    known = [value for own in each if (value := own[name]) is not None]
    return float(np.mean(known)) if known else None


def group_sums(labels: np.ndarray, predictions: np.ndarray, scale: Scale | None, groups: np.ndarray) -> ScoreArrays:
    """All that the scores need, with a row for each group from 0 up. Rows may be added and subtracted."""
    count = groups.max() + 1
    x, y, errors = labels - np.median(labels), predictions - np.median(predictions), np.abs(labels - predictions)
    terms = {"n": None, "x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y, "squared_error": errors**2}
    sums = {name: np.bincount(groups, term) for name, term in terms.items()}
    if scale:
        levels = scale.nearest_level(labels)
        present, index = np.unique(levels, return_inverse=True)
        cells = groups * len(present) + index
        for name, term in {"rows": None, "errors": errors, "hits": levels == scale.nearest_level(predictions)}.items():
            sums[name] = np.bincount(cells, term, count * len(present)).reshape(count, -1)
    return sums


@np.errstate(divide="ignore", invalid="ignore")
def scores_from(sums: ScoreArrays) -> ScoreArrays:
    n = sums["n"]
    xx, yy, xy = (sums[a + b] - sums[a] * sums[b] / n for a, b in ("xx", "yy", "xy"))
    xx, yy = xx * (xx > ROUNDING * sums["xx"]), yy * (yy > ROUNDING * sums["yy"])
    xy = np.where(xx * yy > 0, xy, 0)
    correlation = {"pcc": np.clip(xy / np.sqrt(xx * yy), -1, 1)}
    if "rows" not in sums:
        return correlation

    def mean_over_levels(totals: np.ndarray) -> np.ndarray:
        present = sums["rows"] > 0
        return np.where(present, totals / sums["rows"], 0).sum(axis=1) / present.sum(axis=1)

    # Shrout and Fleiss's ICC(3,1) forgives a constant offset, and their ICC(1,1) does not.
    between, within = (xx + yy + 2 * xy) / (n - 1), sums["squared_error"] / n
    # Labels that never change leave nothing to agree on. Predictions that never change only fail to agree.
    return correlation | {
        "icc31": np.where(xx > 0, 2 * xy / (xx + yy), np.nan),
        "icc11": np.where(xx > 0, (between - within) / (between + within), np.nan),
        "mae": sums["errors"].sum(axis=1) / n,
        "macro_mae": mean_over_levels(sums["errors"]),
        "accuracy": sums["hits"].sum(axis=1) / n,
        "balanced_accuracy": mean_over_levels(sums["hits"]),
    }


def left_out_scores(
    labels: np.ndarray, predictions: np.ndarray, scale: Scale | None, groups: np.ndarray
) -> ScoreArrays:
    """Each score of all rows, and then without each group in turn."""
    sums = group_sums(labels, predictions, scale, groups)
    return scores_from({name: own.sum(axis=0) - np.insert(own, 0, 0, axis=0) for name, own in sums.items()})


def scores(labels: np.ndarray, predictions: np.ndarray, scale: Scale | None) -> Scores:
    """Without a `scale` that both share, only correlation means anything."""
    if not len(labels):
        return dict.fromkeys(CORRELATIONS + AGREEMENTS if scale else CORRELATIONS)
    found = scores_from(group_sums(labels, predictions, scale, np.zeros(len(labels), int)))
    return {name: defined(values[0]) for name, values in found.items()}


def scored_rows(table: pd.DataFrame) -> pd.DataFrame:
    return table.dropna(subset=["label", "prediction"])


def table_scores(table: pd.DataFrame, scale: Scale | None) -> Scores:
    rows = scored_rows(table)
    return scores(rows["label"].to_numpy(float), rows["prediction"].to_numpy(float), scale)


def scores_by_subject(table: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """Scores pooled over rows, for each subject, and as means over the subjects for whom they are defined."""
    pooled = table_scores(table, scale)
    subjects = {str(name): table_scores(rows, scale) for name, rows in table.groupby("subject")}
    return {
        "pooled": pooled,
        "subject_mean": {name: mean_score(subjects.values(), name) for name in pooled},
        "undefined_subjects": {name: sum(own[name] is None for own in subjects.values()) for name in pooled},
        "subjects": subjects,
    }


def coverage(frames: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """People in pain turn away, so faceless frames are counted by level."""

    def counts(rows: pd.DataFrame) -> dict[str, int]:
        return {"frames": len(rows), "faceless": int((rows["face"] == 0).sum())}

    labelled = frames.dropna(subset="label")
    levels = scale.to_labels(scale.nearest_level(labelled["label"])) if scale else labelled["label"].round(1)
    return counts(frames) | {"by_level": {f"{level:g}": counts(rows) for level, rows in labelled.groupby(levels)}}
