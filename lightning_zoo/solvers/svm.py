"""Support vector machines on precomputed kernels, so that one kernel serves every class and every C."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.svm import SVC

Multiclass = Literal["one_vs_rest", "ordinal"]
RBF_WIDTHS = (0.5, 1, 2)  # in median distances
KERNEL_ROUNDS, SETTLED_WEIGHTS = 20, 1e-2


class Machine(NamedTuple):
    """Its decision values are `kernel(rows, training rows) @ dual + intercept`. `dual` is 0 off the support."""

    dual: np.ndarray
    intercept: float


def fit_svm(gram: np.ndarray, positive: np.ndarray, c: float) -> Machine:
    """Rows that all lie on one side give a machine that always answers with that side."""
    dual = np.zeros(len(gram))
    if positive.all() or not positive.any():
        return Machine(dual, 1.0 if positive.all() else -1.0)
    svm = SVC(C=c, kernel="precomputed").fit(gram, positive)
    dual[svm.support_] = svm.dual_coef_[0]
    return Machine(dual, float(svm.intercept_[0]))


def fit_multiple_kernels(grams: np.ndarray, positive: np.ndarray, c: float) -> tuple[np.ndarray, Machine]:
    """Weights that sum to 1 for `grams`, (kernels, rows, rows), and the machine on their weighted sum."""
    proposed = np.full(len(grams), 1 / len(grams))
    for _ in range(KERNEL_ROUNDS):
        weights = proposed
        machine = fit_svm(np.tensordot(weights, grams, 1), positive, c)
        norms = weights * np.sqrt((grams @ machine.dual @ machine.dual).clip(0))
        if not norms.any() or np.abs((proposed := norms / norms.sum()) - weights).max() < SETTLED_WEIGHTS:
            break
    return weights, machine


def median_distance(rows: np.ndarray) -> float:
    """Between rows that differ, or 1 if none do."""
    distances = pdist(rows)
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0


def kernel_bank(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Linear, quadratic and RBF kernels, (kernels, rows, others), for points whose median distance is 1."""
    linear = rows @ others.T
    squared = np.sum(rows**2, axis=1)[:, None] - 2 * linear + np.sum(others**2, axis=1)
    return np.stack([linear, (1 + linear) ** 2, *(np.exp(-squared / (2 * width**2)) for width in RBF_WIDTHS)])


def sides(classes: np.ndarray, multiclass: Multiclass) -> np.ndarray:
    """For each class's machine, the rows that are positive: those of that class, or of that class and above."""
    each = np.arange(classes.max() + 1)[:, None]
    return classes == each if multiclass == "one_vs_rest" else classes >= each


def decode(decisions: np.ndarray, levels: np.ndarray, multiclass: Multiclass) -> np.ndarray:
    """A level for each row of `decisions`, (rows, classes), given the level of each class."""
    if multiclass == "one_vs_rest":
        return levels[decisions.argmax(axis=1)]
    # A step up the scale is climbed gradually across its machine's margin.
    return ((decisions + 1) / 2).clip(0, 1) @ np.diff(levels, prepend=0)
