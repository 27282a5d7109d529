"""Probabilistic latent semantic analysis by EM.

`counts` is (documents, words), dense or sparse. `topics` is P(word | topic), and `mixtures` is P(topic | document).
"""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

Counts: TypeAlias = np.ndarray | csr_array
TOLERANCE, CHECK_EVERY = 1e-6, 10
TINY = 1e-100  # keeps shares that die out from becoming subnormal numbers, which are slow


def supervised_topics(counts: Counts, classes: np.ndarray, number: int, smoothing: float) -> np.ndarray:
    """The answer when each document is wholly of its class's topic."""
    return _normalised(np.eye(number)[classes].T @ counts + smoothing)


def free_topics(
    counts: Counts, topics: np.ndarray, mixtures: np.ndarray, smoothing: float = 0, iterations: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """Topics and mixtures after EM from the given ones."""
    previous = -np.inf
    for iteration in range(1, iterations + 1):
        # The E-step's (documents, words, topics) table is never needed whole: both M-steps follow from this ratio.
        ratio = _ratio(counts, topics, mixtures)
        topics, mixtures = (
            _normalised(topics * (mixtures.T @ ratio) + smoothing),
            _normalised(mixtures * (ratio @ topics.T)),
        )
        if iteration % CHECK_EVERY == 0:
            current = log_likelihood(counts, topics, mixtures)
            if abs(current - previous) <= CHECK_EVERY * TOLERANCE * abs(current):
                break
            previous = current
    return topics, mixtures


def fold_in(counts: Counts, topics: np.ndarray, iterations: int = 50) -> np.ndarray:
    """Mixtures under fixed topics. The steps are counted, so that no document's answer depends on the others."""
    mixtures = np.full((counts.shape[0], len(topics)), 1 / len(topics))
    for _ in range(iterations):
        mixtures = _normalised(mixtures * (_ratio(counts, topics, mixtures) @ topics.T))
    return mixtures


def log_likelihood(counts: Counts, topics: np.ndarray, mixtures: np.ndarray) -> float:
    seen = counts if isinstance(counts, np.ndarray) else counts.data
    return float(np.vdot(seen, np.log(_modelled(counts, topics, mixtures))))


def _modelled(counts: Counts, topics: np.ndarray, mixtures: np.ndarray) -> np.ndarray:
    """P(word | document), for the entries that `counts` stores."""
    if isinstance(counts, np.ndarray):
        return mixtures @ topics
    by_entry = mixtures.repeat(np.diff(counts.indptr), axis=0)
    return np.einsum("ez,ez->e", by_entry, topics.T.take(counts.indices, axis=0))


def _ratio(counts: Counts, topics: np.ndarray, mixtures: np.ndarray) -> Counts:
    modelled = _modelled(counts, topics, mixtures)
    if isinstance(counts, np.ndarray):
        return np.divide(counts, modelled, out=modelled)
    return csr_array((counts.data / modelled, counts.indices, counts.indptr), counts.shape)


def _normalised(rows: np.ndarray) -> np.ndarray:
    rows += TINY
    rows /= (rows @ np.ones(rows.shape[1]))[:, None]
    return rows
