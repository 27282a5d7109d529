"""Supervised locality preserving projections."""

import numpy as np
from scipy.linalg import eigh
from sklearn.metrics.pairwise import euclidean_distances

RIDGE = 1e-6


def same_class_affinity(rows: np.ndarray, classes: np.ndarray, neighbours: int) -> np.ndarray:
    """Symmetric heat weights between each row and its nearest of the same class, else 0."""
    squared = euclidean_distances(rows, squared=True)
    allowed = (classes[:, None] == classes) & ~np.eye(len(rows), dtype=bool)
    nearest = np.argsort(np.where(allowed, squared, np.inf), axis=1, kind="stable")[:, :neighbours]
    linked = np.zeros_like(allowed)
    np.put_along_axis(linked, nearest, True, axis=1)
    linked &= allowed
    heat = squared[linked].mean() if squared[linked].any() else 1
    return np.where(linked | linked.T, np.exp(-squared / heat), 0)


def locality_preserving_directions(rows: np.ndarray, affinity: np.ndarray) -> np.ndarray:
    """Columns a that solve X'LXa = lambda X'DXa for centred rows X, those that keep neighbours closest first."""
    spread = (rows.T * affinity.sum(axis=1)) @ rows
    ridge = RIDGE * (spread.diagonal().mean() or 1) * np.eye(len(spread))
    # With the ridge on both sides, a direction along which nothing varies gets lambda = 1 in place of 0, the best.
    _, directions = eigh(spread - rows.T @ affinity @ rows + ridge, spread + ridge)
    return directions
