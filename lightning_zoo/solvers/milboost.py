"""Boosted decision stumps that learn instances' probabilities from their bags' labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit

from lightning_zoo.solvers.bag_regression import Bags

CUTS = 31
# Where a stump separates the bags, the best step is infinite.
LONGEST_STEP = 2.0
# Keeps a probability below 1, and its power above 0.
WIDEST_MARGIN = 30.0
POWER = 10


class Stump(NamedTuple):
    """Adds `step` to an instance's margin where its feature is above the cut, and takes it away elsewhere."""

    feature: int
    cut: float
    step: float


def probabilities(margins: np.ndarray) -> np.ndarray:
    return expit(margins.clip(-WIDEST_MARGIN, WIDEST_MARGIN))


def margins_of(stumps: np.ndarray, features: np.ndarray) -> np.ndarray:
    """`stumps` has a row for each Stump."""
    margins = np.zeros(len(features))
    for feature, cut, step in stumps:
        margins += np.where(features[:, int(feature)] > cut, step, -step)
    return margins


class Booster(Bags):
    """A bag's probability is the generalised mean of its instances'. Bags are rows of `features`, and may overlap."""

    def __init__(self, features: np.ndarray, bags: Sequence[slice]) -> None:
        super().__init__(bags)
        entries = self.each(1 / self.sizes), self.members, np.append(0, self.sizes.cumsum())
        self.averaging = csr_array(entries, shape=(len(bags), len(features)))
        # Nothing is above the last cut, which so gives the constant stump.
        shares = np.arange(1, CUTS + 1) / (CUTS + 1)
        self.cuts = np.array([np.append(np.quantile(column, shares), np.inf) for column in features.T])
        self.bins = [
            np.searchsorted(cuts, column).astype(np.uint8) for cuts, column in zip(self.cuts, features.T, strict=True)
        ]

    def loss(self, margins: np.ndarray, targets: np.ndarray) -> float:
        """The Bernoulli negative log-likelihood of the bags' targets, which lie from 0 to 1."""
        bag = (self.averaging @ probabilities(margins) ** POWER) ** (1 / POWER)
        return -float(targets @ np.log(bag) + (1 - targets) @ np.log1p(-bag))

    def weights(self, margins: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Minus the loss's derivative by each margin."""
        instance = probabilities(margins)
        powers = instance**POWER
        means = self.averaging @ powers
        bag = means ** (1 / POWER)
        return (1 - instance) * powers * (self.averaging.T @ ((targets - bag) / (1 - bag) / means))

    def stumps(self, targets: np.ndarray) -> Iterator[Stump]:
        """One for each round, without end."""
        margins = np.zeros(self.averaging.shape[1])
        while True:
            weights = self.weights(margins, targets)
            below = np.array([np.bincount(bins, weights, CUTS + 1) for bins in self.bins]).cumsum(axis=1)
            agreement = weights.sum() - 2 * below
            feature, cut = np.unravel_index(np.abs(agreement).argmax(), agreement.shape)
            sign = np.sign(agreement[feature, cut])
            votes = np.where(self.bins[feature] > cut, 1.0, -1.0)
            step = sign * self._line_search(margins, sign * votes, targets)
            margins += step * votes
            yield Stump(int(feature), float(self.cuts[feature, cut]), step)

    def _line_search(self, margins: np.ndarray, votes: np.ndarray, targets: np.ndarray) -> float:
        best = minimize_scalar(
            lambda step: self.loss(margins + step * votes, targets), bounds=(0, LONGEST_STEP), options={"xatol": 1e-3}
        )
        return best.x if best.fun < self.loss(margins, targets) else 0.0
