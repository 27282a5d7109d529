"""A grid of linear and RBF machines, searched in a subject-wise inner loop. Each kernel is computed once."""

import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from torch import Tensor

from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.inner_loop import Scaling, inner_folds, mean_auc, one_against_all
from zoo_data.errors import InputError
from zoo_data.system.options import OneOrMore, as_list
from zoo_data.system.terminal import progress_bar

GRID = tuple(10.0**power for power in range(-4, 4))
LINEAR = 0.0  # in place of a gamma
COPY = -1  # in place of a recording
MOST_ROWS = 20_000
# Classes that overlap can keep a high C busy for hours, for a machine no better than a lower one's.
ITERATIONS_PER_ROW = 100
LEAST_SLOPE, LEAST_VARIANCE = 0.05, 0.1


class Grid(NamedTuple):
    costs: list[float]
    gammas: list[float]

    @classmethod
    def of(cls, c: OneOrMore[float], gamma: OneOrMore[float], linear: bool) -> Self:
        if not all(grid := cls(as_list(c), [LINEAR] * linear + as_list(gamma))):
            raise InputError("The SVM needs a --model.c, and a --model.gamma unless --model.linear is true.")
        return grid


@dataclass(frozen=True)
class Search:
    machines: Arrays
    c: float
    gamma: float
    auc: float

    def describe(self) -> str:
        return f"RBF SVM, C {self.c:g}, gamma {self.gamma:g}" if self.gamma else f"linear SVM, C {self.c:g}"


def search_svm(
    rows: np.ndarray,
    classes: np.ndarray,
    people: np.ndarray,
    recordings: np.ndarray | None = None,
    costs: Sequence[float] = GRID,
    gammas: Sequence[float] = (LINEAR, *GRID),
) -> Search:
    """Choose by the AUC of held-out people's recordings, then fit all rows. Of equals, the simpler machine wins.

    Rows whose recording is `COPY` train in their person's folds, and are never scored.
    """
    if len(rows) > MOST_ROWS:
        raise InputError(f"The SVM takes {MOST_ROWS:,} rows, not {len(rows):,}. Use fewer, as with --data.frames apex.")
    rows, sides, folds = rows.astype(float), one_against_all(classes), inner_folds(classes, people)
    costs, gammas = sorted(costs), sorted(gammas)
    held_out = np.full((len(gammas), len(costs), *sides.shape), np.nan)

    def try_fold(fold: int) -> None:
        inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scaled = Scaling.of(rows[inside])(rows)
        kernels = zip(*(_kernels(scaled[part], scaled[inside], gammas) for part in (inside, outside)), strict=True)
        for decisions, (gram, across) in zip(held_out, kernels, strict=True):
            for column, side in enumerate(sides[inside].T):
                for at, (dual, intercept) in enumerate(_machines(gram, side, costs)):
                    decisions[at, outside, column] = across @ dual + intercept
            bar.advance(task)

    threads = torch.get_num_threads()
    # Sums come out differently on other numbers of BLAS threads. libsvm releases the GIL, so folds share the cores.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        with progress_bar() as bar, ThreadPoolExecutor(threads) as pool:
            task = bar.add_task("Searching for the SVM", total=(folds.max() + 1) * len(gammas))
            list(pool.map(try_fold, range(folds.max() + 1)))

        def fused(values: np.ndarray) -> np.ndarray:
            if recordings is None:
                return values
            return pd.DataFrame(values).groupby(recordings).mean().drop(COPY, errors="ignore").to_numpy()

        whole_sides, whole_folds = fused(sides) > 0, fused(folds).ravel()
        areas = {
            at: mean_auc(whole_sides, fused(held_out[at]).round(9), whole_folds)
            for at in product(range(len(gammas)), range(len(costs)))
            if np.isfinite(held_out[at]).all()
        }
        best = max(areas, key=areas.__getitem__)
        gamma, c = gammas[best[0]], costs[best[1]]
        machines = _fit(rows, sides, c, gamma, _log_odds(whole_sides, fused(held_out[best])))
    return Search(machines, c, gamma, areas[best])


def svm_scores(machines: Arrays, rows: Tensor) -> Tensor:
    """Log-odds (rows, scored classes), as if the classes were equally common. In torch, so that it can be exported."""
    mean, spread, support, dual, bias = (
        torch.tensor(machines[name]) for name in ("mean", "spread", "support", "dual", "bias")
    )
    rows = (rows.double() - mean) / spread
    rows = rows.masked_fill(rows.isnan(), 0)
    kernel = rows @ support.T
    if gamma := float(machines["gamma"]):
        kernel = (gamma * (2 * kernel - (rows * rows).sum(1, keepdim=True) - (support * support).sum(1))).exp()
    return kernel @ dual + bias


def _kernels(rows: np.ndarray, others: np.ndarray, gammas: Sequence[float]) -> Iterator[np.ndarray]:
    products = rows @ others.T
    distances = ((rows**2).sum(axis=1)[:, None] - 2 * products + (others**2).sum(axis=1)).clip(0)
    # Vanishingly small numbers would only slow the solver down.
    return (np.exp(np.maximum(-gamma * distances, -50)) if gamma else products for gamma in gammas)


def _machines(gram: np.ndarray, positive: np.ndarray, costs: Sequence[float]) -> Iterator[tuple[np.ndarray, float]]:
    """Duals and intercept for rising costs, until one does not converge. The two sides average 1 and -1."""
    bounded = bool(positive.any() and not positive.all())
    dual, intercept = np.zeros(len(gram)), 0.0
    for c in costs:
        if bounded:  # once no row presses against its bound, a higher one changes nothing
            svm = SVC(C=c, kernel="precomputed", class_weight="balanced", max_iter=ITERATIONS_PER_ROW * len(gram))
            if svm.fit(gram, positive).fit_status_ and c != costs[0]:
                return
            dual = np.zeros(len(gram))
            dual[svm.support_] = svm.dual_coef_[0]
            bounded = bool((np.abs(dual) >= c * svm.class_weight_[positive.astype(int)] * (1 - 1e-9)).any())
            # At a low C, libsvm's own intercept and scale are arbitrary, and differ from fold to fold.
            decisions = gram @ dual
            high, low = decisions[positive].mean(), decisions[~positive].mean()
            half = max((high - low) / 2, 1e-12)
            dual, intercept = dual / half, -(high + low) / 2 / half
        yield dual, intercept


def _log_odds(sides: np.ndarray, decisions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and centres, from held-out decisions, so that the scores of different runs can be pooled."""
    high, low = np.ma.array(decisions, mask=~sides), np.ma.array(decisions, mask=sides)
    variance = np.maximum((high.var(axis=0) + low.var(axis=0)) / 2, LEAST_VARIANCE)
    slopes = np.maximum((high.mean(axis=0) - low.mean(axis=0)) / variance, LEAST_SLOPE)
    return np.asarray(slopes), np.asarray(high.mean(axis=0) + low.mean(axis=0)) / 2


def _fit(rows: np.ndarray, sides: np.ndarray, c: float, gamma: float, odds: tuple[np.ndarray, np.ndarray]) -> Arrays:
    scaling = Scaling.of(rows)
    scaled, (slopes, centres) = scaling(rows), odds
    gram = next(_kernels(scaled, scaled, [gamma]))
    duals, intercepts = zip(*(next(_machines(gram, side, [c])) for side in sides.T), strict=True)
    dual = np.column_stack(duals) * slopes
    used = dual.any(axis=1)
    support, dual = (scaled[used], dual[used]) if gamma else (dual.T @ scaled, np.eye(len(slopes)))
    bias = (np.array(intercepts) - centres) * slopes
    return vars(scaling) | {"support": support, "dual": dual, "bias": bias, "gamma": np.array(gamma)}
