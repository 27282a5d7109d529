"""A guess at each frame's level that agrees with the labels of the bags that hold it."""

from collections.abc import Sequence

import numpy as np

from lightning_zoo.solvers.bag_regression import Bags

LEAST_RISE = 0.02  # of the highest label, so that in a bag that never rises, every row takes the label


class FrameLevels(Bags):
    """A label is its bag's highest level or, `by_mean`, its mean. Only the `labelled` rows go in and come out."""

    def __init__(self, bags: Sequence[slice], labels: np.ndarray, rows: int, by_mean: bool) -> None:
        super().__init__(bags)
        self.labels, self.by_mean, self.highest = labels, by_mean, float(labels.max()) or 1.0
        self.labelled = np.bincount(self.members, minlength=rows) > 0
        self.members = (np.cumsum(self.labelled) - 1)[self.members]

    def inherited(self) -> np.ndarray:
        return self._lowest(self.each(self.labels))

    def shaped_by(self, rises: np.ndarray, bounded: bool = True) -> np.ndarray:
        """Each row's rise, scaled so that its bags meet their labels. If `bounded`, none passes a label."""
        own = self._of_members(rises) * self.each(self.labels / self.peaks(rises))
        bounds = self.each(self.labels) if bounded and not self.by_mean else self.highest
        return self._lowest(np.minimum(own, bounds))

    def peaks(self, rises: np.ndarray) -> np.ndarray:
        """Each bag's mean or peak. The highest rise is partly noise, so a peak is a mean that favours high ones."""
        own = self._of_members(rises)
        shares = own / self.each(np.maximum.reduceat(own, self.starts))
        weights = np.ones(len(own)) if self.by_mean else shares ** self.each(np.log(self.sizes))
        return np.add.reduceat(weights * own, self.starts) / np.add.reduceat(weights, self.starts)

    def _of_members(self, rises: np.ndarray) -> np.ndarray:
        return rises.clip(0).astype(float)[self.members] + LEAST_RISE * self.highest

    def _lowest(self, per_member: np.ndarray) -> np.ndarray:
        per_row = np.full(self.labelled.sum(), np.inf)
        np.minimum.at(per_row, self.members, per_member)
        return per_row
