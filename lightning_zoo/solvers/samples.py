"""Training sets of bounded size, for solvers whose cost grows with the square of their rows."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning

from zoo_data.errors import InputError
from zoo_data.examples import Example


class Sample(NamedTuple):
    rows: np.ndarray
    levels: np.ndarray

    def classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class, counting only whole levels that occur, and the mean level of each class."""
        _, classes = np.unique(np.rint(self.levels), return_inverse=True)
        return classes, np.bincount(classes, self.levels) / np.bincount(classes)

    def principal_axes(self, variance: float, face_weight: float = 1) -> np.ndarray:
        """Columns that keep this share of the variance, once the second half of each row has been weighted."""
        width = self.rows.shape[1]
        weights = np.where(np.arange(width) < width // 2, 1, face_weight)
        found = PCA(svd_solver="full").fit(self.rows * weights)
        explained = np.cumsum(found.explained_variance_)
        return (found.components_[: np.searchsorted(explained, variance * explained[-1]) + 1] * weights).T


def pick_by_level(levels: np.ndarray, most: int) -> np.ndarray:
    """Positions, in order, of at most `most` levels that are not NaN. Whole levels get equal shares if they can."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(levels)))
    if not len(order):
        raise InputError("No labelled training frame shows a face. Check the crops with `lightning prepare`.")
    whole, turn = np.rint(levels[order]), np.empty(len(order), int)
    for level in np.unique(whole):
        turn[whole == level] = np.arange((whole == level).sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])


def labelled_frames(examples: Sequence[Example], most: int) -> Sample:
    levels = np.concatenate([example.levels for example in examples])
    picked = np.zeros(len(levels), bool)
    picked[pick_by_level(levels, most)] = True
    by_video = np.split(picked, np.cumsum([len(example.levels) for example in examples])[:-1])
    rows = np.concatenate([example.features[own] for example, own in zip(examples, by_video, strict=True)])
    return Sample(rows.astype(float), levels[picked])


def bag_centres(examples: Sequence[Example], centres: int, most: int) -> Sample:
    """The k-means centres of as many bags as fill `most` rows, each with its bag's level."""
    bags = [(example.features[rows], level) for example in examples for rows, level in example.bags]
    picked = [bags[bag] for bag in pick_by_level(np.array([level for _, level in bags]), math.ceil(most / centres))]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a still face repeats its centres
        found = [KMeans(min(centres, len(rows)), n_init=1, random_state=0).fit(rows) for rows, _ in picked]
    levels = np.repeat([level for _, level in picked], [means.n_clusters for means in found])
    return Sample(np.concatenate([means.cluster_centers_ for means in found], dtype=float), levels)
