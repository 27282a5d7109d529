"""Linear regression in which a label belongs to a bag of rows."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

MOST_ITERATIONS = 100


class Bags:
    """The rows of all bags laid end to end, as `members`. Bags may overlap."""

    def __init__(self, bags: Sequence[slice]) -> None:
        self.sizes = np.array([bag.stop - bag.start for bag in bags])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.members = np.arange(self.sizes.sum()) + self.each(np.array([bag.start for bag in bags]) - self.starts)

    def each(self, per_bag: np.ndarray) -> np.ndarray:
        return np.repeat(per_bag, self.sizes)


class BagRegression(Bags):
    """Minimises the weighted mean of (a bag's smooth maximum - its label)^2, plus `penalty` |weights|^2.

    The smooth maximum is the mean of the rows' scores under softmax(`sharpness` x score), so 0 gives the plain mean.
    Coefficients are the weights followed by the intercept.
    """

    def __init__(self, rows: np.ndarray, bags: Sequence[slice], labels: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(bags)
        self.rows, self.labels, self.weights = rows, labels, weights / weights.sum()
        # Components of very unequal spread would cost L-BFGS hundreds of steps.
        self.variances = np.append(rows[:: len(rows) // 10_000 + 1].var(axis=0), 1).astype(float)

    def loss(self, coefficients: np.ndarray, sharpness: float, penalty: float) -> tuple[float, np.ndarray]:
        """The objective and its gradient."""
        slopes = coefficients[:-1]
        scores, shares, pooled = self._pool(coefficients, sharpness)
        errors = pooled - self.labels
        by_member = self.each(2 * self.weights * errors) * shares * (1 + sharpness * (scores - self.each(pooled)))
        by_row = np.bincount(self.members, by_member, len(self.rows))
        gradient = np.append(by_row.astype(self.rows.dtype) @ self.rows + 2 * penalty * slopes, by_row.sum())
        return float(self.weights @ errors**2 + penalty * slopes @ slopes), gradient

    def solve(self, sharpness: float, penalty: float) -> np.ndarray:
        """Starts from ridge regression on the bags' means, as the smooth maximum has local minima."""
        scales = 1 / np.sqrt(self.variances + penalty)

        def scaled(point: np.ndarray, sharpness: float) -> tuple[float, np.ndarray]:
            loss, gradient = self.loss(point * scales, sharpness, penalty)
            return loss, gradient * scales

        point = np.zeros(len(scales))
        for stage in (0, sharpness) if sharpness and self.sizes.max() > 1 else (0,):
            options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-6}
            point = minimize(scaled, point, (stage,), "L-BFGS-B", jac=True, options=options).x
        return point * scales

    def _pool(self, coefficients: np.ndarray, sharpness: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slopes = coefficients[:-1]
        scores = ((self.rows @ slopes.astype(self.rows.dtype)).astype(float) + coefficients[-1])[self.members]
        shares = np.exp(sharpness * (scores - self.each(np.maximum.reduceat(scores, self.starts))))
        shares /= self.each(np.add.reduceat(shares, self.starts))
        return scores, shares, np.add.reduceat(shares * scores, self.starts)


def linear_scores(coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows @ coefficients[:-1] + coefficients[-1]
