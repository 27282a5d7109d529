"""Two rows of features are the same if they are equal but for rounding, in more digits than chance explains."""

import numpy as np
from scipy.spatial import KDTree

COLUMNS = 32
DTYPE = np.dtype([("values", "<f4", COLUMNS)])
DIGITS = 6  # that a float32 holds for certain
FLOAT32_ERROR = 2e-7
FALSE_ALARMS = 1e-4  # for a pair of tables
MOST_REPEATS = 10  # a row that is more common is a filler for failed recordings
NEIGHBOURS = 3


def signature(features: np.ndarray) -> np.ndarray:
    """Columns from all over the row. Zero stands for a missing value too, since neither proves anything."""
    chosen = features[np.linspace(0, len(features) - 1, min(len(features), COLUMNS)).round().astype(int)]
    row = np.zeros(1, DTYPE)
    row["values"][0, : len(chosen)] = np.nan_to_num(chosen).clip(-1e30, 1e30)
    return row


def summary(row: np.ndarray) -> np.ndarray:
    return row


def copies(signatures: list[np.ndarray], summaries: list[np.ndarray]) -> set[tuple[int, int]]:
    rows = np.nan_to_num(np.array([own["values"][0] for own in (*signatures, *summaries)])).astype(float)
    distinct, kinds, repeats = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    spread = np.array([_spread(column) for column in distinct.T])
    shares = np.column_stack([_shares(column) for column in rows.T])
    ours, theirs = np.split(np.arange(len(rows)), [len(signatures)])
    ours, found = ours[repeats[kinds[ours]] <= MOST_REPEATS], set[tuple[int, int]]()
    # A row's copy is among its nearest: as they are after rounding to decimals, and scaled after rounding to digits.
    for points in (rows, rows / np.where(spread > 0, spread, 1)):
        ranks = range(1, min(NEIGHBOURS, len(theirs)) + 1)
        for nearest in KDTree(points[theirs]).query(points[ours], ranks, eps=10)[1].T:
            chance = _chance(rows[ours], rows[theirs[nearest]], spread, shares[ours])
            same = chance * len(signatures) * len(summaries) < FALSE_ALARMS
            found.update(zip(ours[same].tolist(), nearest[same].tolist(), strict=True))
    return found


def _spread(column: np.ndarray) -> float:
    return float(np.ptp(np.quantile(column[column != 0], [0.25, 0.75]))) if column.any() else 0.0


def _shares(column: np.ndarray) -> np.ndarray:
    """How common each value is, besides its own row and a copy. A standardised score has many digits but few values."""
    _, kinds, counts = np.unique(column, return_inverse=True, return_counts=True)
    return (counts[kinds] - 2) / len(column)


def _chance(ours: np.ndarray, theirs: np.ndarray, spread: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Row by row, that unrelated rows agree so well. It is 1 where they differ."""
    rounding = _last_place(ours) + _last_place(theirs)
    equal = (np.abs(ours - theirs) <= 0.55 * rounding).all(axis=1)
    # Small values crowd together, however wide their column's spread.
    by_digits = rounding / np.minimum(spread, np.abs(ours)).clip(min=rounding)
    return np.where(equal, np.maximum(by_digits, shares).prod(axis=1), 1)


def _last_place(values: np.ndarray) -> np.ndarray:
    """What the last digit of each value is worth: 0.01 for 2.35."""
    sizes = np.where(values == 0, 1, np.abs(values)) * (1 + FLOAT32_ERROR)  # or 0.01 would begin at the third decimal
    first = 10 ** np.floor(np.log10(sizes))
    place = first / 10 ** (DIGITS - 1)
    for digits in range(DIGITS - 1, 0, -1):
        coarser = first / 10 ** (digits - 1)
        place = np.where(np.isclose((values / coarser).round() * coarser, values, FLOAT32_ERROR, 0), coarser, place)
    return place
