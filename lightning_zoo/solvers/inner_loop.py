"""What classifiers share when they choose a setting by subject-wise folds of their own training people."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import auc

FOLDS = 5


def inner_folds(classes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each row's fold. People are dealt out class by class, so every fold has as many of each as it can."""
    own_class = pd.Series(classes).groupby(people).max().sample(frac=1, random_state=0).sort_values(kind="stable")
    folds = min(FOLDS, max(own_class.value_counts().min(), 2))
    return pd.Series(np.arange(len(own_class)) % folds, own_class.index)[people].to_numpy()


def one_against_all(classes: np.ndarray) -> np.ndarray:
    """(rows, scored classes). Of two classes, only the higher is scored."""
    each = np.unique(classes)
    return classes[:, None] == (each[1:] if len(each) == 2 else each)


def mean_auc(sides: np.ndarray, scores: np.ndarray, folds: np.ndarray) -> float:
    """Within folds, since each fold's model has an offset of its own."""
    areas = [
        auc(side[folds == fold], score[folds == fold])
        for side, score in zip(sides.T, scores.T, strict=True)
        for fold in np.unique(folds)
    ]
    return float(np.mean([area for area in areas if area is not None] or [0.5]))


@dataclass(frozen=True)
class Scaling:
    """Z-scores, with 0 for a missing value and for a feature that does not vary."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        known = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
        mean = np.nansum(rows, axis=0) / known
        spread = np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / known)
        return cls(mean, np.where(spread > 1e-9 * np.abs(mean), spread, np.inf))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num((rows - self.mean) / self.spread)
