"""Ridge regression on rows that stay the same while their targets change."""

import numpy as np

MOST_STRETCH = 20


class Ridge:
    def __init__(self, rows: np.ndarray) -> None:
        self.mean = rows.mean(axis=0, dtype=float).astype(rows.dtype)
        self.rows = rows - self.mean
        self.covariance = (self.rows.T @ self.rows).astype(float) / len(rows)

    def slopes(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        moments = (targets - targets.mean()).astype(self.rows.dtype) @ self.rows / len(targets)
        return np.linalg.solve(self.covariance + penalty * np.eye(len(moments)), moments).astype(self.rows.dtype)

    def coefficients(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        """The slopes, followed by the intercept."""
        slopes = self.slopes(targets, penalty)
        return np.append(slopes, targets.mean() - self.mean @ slopes).astype(self.rows.dtype)


def calibrated_ridge(
    rows: np.ndarray, targets: np.ndarray, folds: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients, and each row's score from a fit without its fold. Both are stretched so that those are unbiased."""
    coefficients = Ridge(rows).coefficients(targets, penalty)
    unseen = rows @ coefficients[:-1] + coefficients[-1]
    for fold in np.unique(folds) if np.ptp(folds) else ():
        others = Ridge(rows[folds != fold]).coefficients(targets[folds != fold], penalty)
        unseen[folds == fold] = rows[folds == fold] @ others[:-1] + others[-1]
    gain = stretch(unseen, targets - targets.mean())
    shift = targets.mean() - gain * unseen.mean()
    return np.append(gain * coefficients[:-1], gain * coefficients[-1] + shift), gain * unseen + shift


def stretch(scores: np.ndarray, targets: np.ndarray) -> float:
    """The factor that undoes a penalty's shrinking, so that scores rise as fast as their targets."""
    size = float(targets @ targets)
    return size / max(float(targets @ scores), size / MOST_STRETCH) if size > 1e-9 else 1.0


def centred(values: np.ndarray, groups: np.ndarray, share: float) -> np.ndarray:
    """Less `share` of each group's mean. Groups are numbered from 0, in order."""
    means = [own.mean(axis=0, dtype=float) for own in np.split(values, np.flatnonzero(np.diff(groups)) + 1)]
    return values - (share * np.array(means)).astype(values.dtype)[groups]
