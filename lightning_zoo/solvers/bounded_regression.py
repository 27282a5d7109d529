"""Bag regression that uses all that a bag's highest level says about its rows."""

from collections.abc import Sequence

import numpy as np

from lightning_zoo.solvers.bag_regression import BagRegression
from zoo_data.task import Task

SHARPNESS = 2.4
BOUND_WEIGHT = 9.0
LEAST_RISE = 0.02  # of the scale, so that in a bag that never rises, every row takes the label


def sharpness_for(bags: Sequence[slice], task: Task) -> float:
    """A longer bag needs a sharper maximum, or its calm frames would outweigh a brief episode."""
    if task.labelling.label_means == "overall":
        return 0
    return float(SHARPNESS * np.log(1 + np.median([bag.stop - bag.start for bag in bags])) / (task.scale.levels - 1))


class BoundedRegression(BagRegression):
    """No row may score above any bag that holds it. Scores will be clipped to 0 and `top`, so a bag at either end
    may overshoot it for free. Under sharpness 0 a label is a mean, which bounds no row.
    """

    def __init__(self, rows: np.ndarray, bags: Sequence[slice], labels: np.ndarray, top: float) -> None:
        super().__init__(rows, bags, labels, np.ones(len(labels)))
        self.top = top
        self.bounds = self._lowest(self._each(np.where(labels < top, labels, np.inf)))
        self.bound_weight = BOUND_WEIGHT / len(rows)

    def loss(self, coefficients: np.ndarray, sharpness: float, penalty: float) -> tuple[float, np.ndarray]:
        loss, gradient = super().loss(coefficients, sharpness, penalty)
        if not sharpness:
            return loss, gradient
        excess = np.maximum(self.rows @ coefficients[:-1].astype(self.rows.dtype) + coefficients[-1] - self.bounds, 0)
        by_row = 2 * self.bound_weight * excess
        gradient += np.append(by_row.astype(self.rows.dtype) @ self.rows, by_row.sum())
        return loss + self.bound_weight * float(excess @ excess), gradient

    def _pool(self, coefficients: np.ndarray, sharpness: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores, shares, pooled = super()._pool(coefficients, sharpness)
        overshoots = np.where(pooled < self.labels, self.labels <= 0, self.labels >= self.top)
        return scores, shares, np.where(overshoots, self.labels, pooled)

    def spread(self, rises: np.ndarray, by_mean: bool) -> np.ndarray:
        """A level for each row: its rise, scaled so that its bags meet their labels. Infinite outside all bags."""
        own = rises.clip(0)[self.members] + LEAST_RISE * self.top
        pooled = np.add.reduceat(own, self.starts) / self.sizes if by_mean else np.maximum.reduceat(own, self.starts)
        return self._lowest(np.minimum(own * self._each(self.labels / pooled), self.top))

    def _lowest(self, per_member: np.ndarray) -> np.ndarray:
        per_row = np.full(len(self.rows), np.inf)
        np.minimum.at(per_row, self.members, per_member)
        return per_row
