"""Which true levels could have given a score, judged by how unseen people's bags of each level scored."""

import numpy as np

COVERAGE = 0.9
TAILS = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2
FEWEST_BAGS = 10
GRID = 101


def score_ranges(levels: np.ndarray, scores: np.ndarray, calm: np.ndarray, top: int) -> np.ndarray:
    """(2, GRID): the range that holds `COVERAGE` of the scores, for true levels from 0 to `top`.

    `levels` and `scores` are those of bags, and `calm` the scores of frames that are known to be calm. Most frames are,
    so one range for all would cover them and miss the pain. Hence each level has its own.
    """
    levels, scores, grid = levels[levels > 0], scores[levels > 0], np.linspace(0, top, GRID)
    if len(levels) < FEWEST_BAGS:
        return np.empty((2, 0))
    terms = np.column_stack([levels, np.ones(len(levels))])
    # With a single level to go by, a score is taken to grow as the level does.
    slope, offset = np.linalg.lstsq(terms, scores)[0] if np.ptp(levels) else (1, np.mean(scores - levels))
    errors = scores - slope * levels - offset
    size = np.linalg.lstsq(terms, np.abs(errors))[0]
    least = np.abs(errors).mean() / 4 + 1e-6
    tails = np.quantile(errors / np.maximum(terms @ size, least), TAILS)
    ranges = slope * grid + offset + tails[:, None] * np.maximum(size[0] * grid + size[1], least)
    if len(calm):
        ranges[1, 0] = np.quantile(calm, TAILS[1])
    return ranges


def level_interval(ranges: np.ndarray, scores: np.ndarray, doubt: np.ndarray, top: int) -> np.ndarray:
    """(2, frames): the lowest and highest level whose range holds the score, and the score itself.

    `doubt` says how far down and up a further, independent error may reach. Without ranges, any level is possible.
    """
    if not ranges.size:
        return np.repeat([[0.0], [top]], len(scores), axis=1)
    low, high = np.minimum.accumulate(ranges[0, ::-1])[::-1], np.maximum.accumulate(ranges[1])
    grid, scored = np.linspace(0, top, GRID), scores.clip(0, top)
    gaps = np.array([scored - np.interp(scores, high, grid), np.interp(scores, low, grid) - scored]).clip(0)
    below, above = np.hypot(gaps, doubt[:, None])
    return np.array([scored - below, scored + above]).clip(0, top)
