"""Ridge regression on rows that stay the same while their targets change."""

import numpy as np

from lightning_zoo.solvers.bag_regression import linear_scores

MOST_STRETCH, ROWS_AT_ONCE = 20, 4096


class Ridge:
    """`folds` numbers each row's fold, from 0. The rows are never copied whole."""

    def __init__(self, rows: np.ndarray, folds: np.ndarray | None = None) -> None:
        self.rows, self.folds = rows, np.zeros(len(rows), int) if folds is None else folds
        self.grams = np.zeros((self.folds.max() + 1, rows.shape[1] + 1, rows.shape[1] + 1))
        for fold, gram in enumerate(self.grams):
            own = np.flatnonzero(self.folds == fold)
            for start in range(0, len(own), ROWS_AT_ONCE):
                terms = np.pad(rows[own[start : start + ROWS_AT_ONCE]], ((0, 0), (0, 1)), constant_values=1)
                gram += terms.T @ terms

    def solve(self, targets: np.ndarray, penalty: float, without: int = -1) -> np.ndarray:
        """The slopes followed by the intercept, from all folds but `without`."""
        used = np.where(self.folds == without, 0, targets).astype(self.rows.dtype)
        gram = self.grams[np.arange(len(self.grams)) != without].sum(axis=0)
        penalties = np.append(np.full(len(gram) - 1, penalty * gram[-1, -1]), 0)
        moments = np.append(used @ self.rows, used.sum(dtype=float))
        return np.linalg.solve(gram + np.diag(penalties), moments).astype(self.rows.dtype)

    def calibrated(self, targets: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients, and each row's score from a fit without its fold. Both are stretched to the targets."""
        coefficients = self.solve(targets, penalty)
        unseen = linear_scores(coefficients, self.rows)
        for fold in np.unique(self.folds) if np.ptp(self.folds) else ():
            unseen = np.where(self.folds == fold, linear_scores(self.solve(targets, penalty, fold), self.rows), unseen)
        gain = stretch(unseen, targets - targets.mean())
        shift = targets.mean() - gain * unseen.mean()
        calibrated = np.append(gain * coefficients[:-1], gain * coefficients[-1] + shift)
        return calibrated.astype(self.rows.dtype), gain * unseen + shift


def stretch(scores: np.ndarray, targets: np.ndarray) -> float:
    """The factor that undoes a penalty's shrinking, so that scores rise as fast as their targets."""
    size = float(targets @ targets)
    return size / max(float(targets @ scores), size / MOST_STRETCH) if size > 1e-9 else 1.0


def centred(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Less `share` of each group's mean. Groups are numbered from 0, in order."""
    means = [own.mean(axis=0, dtype=float) for own in np.split(values, np.flatnonzero(np.diff(groups)) + 1)]
    return values - (share * np.array(means)).astype(values.dtype)[groups]
