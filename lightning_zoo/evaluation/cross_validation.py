"""One pass's scores for the jackknife, where each fold's rows were predicted by a model of its own.

That model never saw its fold, so it leans the other way: leave out people in pain, and it predicts less pain. Scores
that compare rows across folds then come out too low. Chance likenesses between people work the same way, and often
put a blind method far below chance. Undoing either would leak labels, so such a score gets a bound on its bias.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import auc, left_out_class_scores, score_columns
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import left_out_scores, scores
from lightning_zoo.evaluation.statistics import Resampled
from zoo_data.scale import Scale

CHANCE = {"pcc": 0, "icc31": 0, "icc11": -1}  # ICC(1,1) has none, since an offset lowers it
NUDGE = 0.2  # in standard deviations of the labels, to measure how an error follows the predictions' offset


def resampled_levels(
    labels: np.ndarray, predictions: np.ndarray, scale: Scale | None, groups: np.ndarray, folds: np.ndarray
) -> Resampled:
    """`groups` and `folds` number each row's from 0. Correlations stay pooled, as papers report them."""
    found = left_out_scores(labels, predictions, scale, groups)
    if not (np.ptp(folds) and np.ptp(labels) and np.ptp(predictions)):
        return Resampled(found)
    shifted = scores(labels, predictions + _shortfall(labels, folds), scale)
    biases = {name: _bias(found[name][0], shifted[name], least) for name, least in CHANCE.items() if name in found}
    if scale:
        # Training without someone would also move all predictions, as far as these follow the mean label.
        slope = np.cov(labels, predictions, bias=True)[0, 1] / labels.var()
        moves = np.zeros(groups.max() + 2)
        moves[groups + 1] = -np.clip(1 - slope, 0, 1) * _shortfall(labels, groups)
        step = NUDGE * labels.std()
        up, down = (scores(labels, predictions + own, scale) for own in (step, -step))
        for name in (name for name in found if MEASURES[name].shape == "error"):
            found[name] += moves * ((up[name] or 0) - (down[name] or 0)) / (2 * step)
    return Resampled(found, biases)


def resampled_classes(rows: pd.DataFrame, classes: Sequence[float], groups: np.ndarray, folds: np.ndarray) -> Resampled:
    """AUC compares people of one fold, where folds are large enough."""
    found = left_out_class_scores(rows, classes, groups)
    if not np.ptp(folds) or np.isnan(pooled := found["auc"][0]):
        return Resampled(found)
    if pairs_within_folds(groups, folds):
        within = left_out_class_scores(rows, classes, 0 * groups, folds)["auc"][0]
        if np.isfinite(within):
            # The spread stays that of all pairs, since a fold's few pairs show it only roughly.
            return Resampled(found | {"auc": found["auc"] + within - pooled}, {"auc": _bias(within, 0.5)})
    areas = []
    for label, column in score_columns(classes).items():
        if (positive := rows["label"].to_numpy() == label).any():
            log_odds = _shortfall(positive, folds) / positive.var()
            areas.append(auc(positive, rows[column].to_numpy() + log_odds) or 0)
    return Resampled(found, {"auc": _bias(pooled, float(np.mean(areas)), 0.5)})


def pairs_within_folds(groups: np.ndarray, folds: np.ndarray) -> bool:
    return len(np.unique(groups)) >= 2 * len(np.unique(folds))


def _shortfall(labels: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """For each row, how far the mean label outside its part lies below that of all rows."""
    inside = np.bincount(parts, labels - labels.mean())
    return (inside / np.maximum(len(labels) - np.bincount(parts), 1))[parts]


def _bias(value: float, *plausible: float | None) -> float:
    return max((own - value for own in plausible if own is not None and own > value), default=0)
