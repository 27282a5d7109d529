"""Rows of features in place of videos, for testing what a solved method makes of them."""

from types import SimpleNamespace

import numpy as np

from lightning_zoo.features.options import Features

AWKWARD = {
    "one frame": (np.ones((1, 4)), [2.0]),
    "one level": (np.eye(4), [3.0] * 4),
    "a frozen picture": (np.ones((6, 4)), [0.0, 0.0, 1.0, 1.0, 5.0, 5.0]),
    "a frame for each level": (np.eye(21), np.arange(21.0)),
    "fractions and gaps": (np.eye(6), [0.1, 0.3, np.nan, 7.6, 8.2, 20.0]),
}


def solved(kind, rows, levels, **options):
    """The method, and its first solution."""
    method = kind(features=Features(reference=False), **options)
    method.task = SimpleNamespace(supervision="frame")
    _, solution = next(method.solutions([SimpleNamespace(features=rows, levels=np.array(levels, float))]))
    return method, solution


def scores_stay_among_the_levels(kind, case):
    rows, levels = AWKWARD[case]
    method, solution = solved(kind, rows, levels)
    scores = method.score(solution, np.vstack([rows, -3 * rows]))
    return np.all((scores > np.nanmin(levels) - 1e-9) & (scores < np.nanmax(levels) + 1e-9))


def planted(count, seed):
    """Levels 0, 2 and 5 show in the first of eight columns, and the others vary more."""
    random = np.random.default_rng(seed)
    levels = random.choice([0.0, 2.0, 5.0], count)
    rows = 3 * random.normal(size=(count, 8))
    rows[:, 0] = levels + 0.2 * random.normal(size=count)
    return rows, levels
