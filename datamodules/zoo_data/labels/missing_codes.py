"""Tell codes for "missing", such as 99 or -1, and slips of the pen from the levels of a scale."""

import re

import numpy as np

CODE = re.compile(r"9+(\.9+)?|9+[5-8]|([5-8])\2+")  # 9, 99.9, 98, 88
BESIDE_NINE = (7, 8)  # questionnaires' "refused" and "unknown", but on their own ordinary pain scores
MOST_EMPTY_STEPS = 16  # PSPI's whole range, of which a small study may show only the ends


def likely_codes(labels: np.ndarray) -> list[float]:
    """The values that stand apart from the other labels. One that is written like a code need stand less far."""
    levels = everything = np.unique(labels)
    while len(codes := [*_negative(levels)] or [*_above(levels)] or [*-_above(-levels[::-1])]):
        levels = np.setdiff1d(levels, codes)
    return np.setdiff1d(everything, levels).tolist()


def _negative(levels: np.ndarray) -> np.ndarray:
    """A scale that really passes through zero has about as many levels below it as above."""
    below, above = levels[levels < 0], levels[levels > 0]
    few = 2 * len(below) <= len(above) or (below.tolist() == [-1] and len(levels) > 2)
    return below if few and not (below % 1).any() else below[:0]


def _above(levels: np.ndarray) -> np.ndarray:
    """The highest values, if a gap cuts them off from the rest."""
    gaps = np.diff(levels)
    spans, widest = levels[:-1] - levels[:1], np.maximum.accumulate(np.append(0, gaps))[:-1]  # below each gap
    for at in np.flatnonzero((gaps > 0.75 * spans) & (gaps > 2 * widest)):
        rest, apart = levels[: at + 1], levels[at + 1 :]
        far = gaps[at] >= max(2 * spans[at], MOST_EMPTY_STEPS * widest[at]) and len(apart) < len(rest)
        if far or _written_like_codes(np.abs(apart), np.abs(rest).max()):
            return apart
    return levels[:0]


def _written_like_codes(values: np.ndarray, highest_level: float) -> bool:
    if values.min() <= highest_level:
        return False
    return all(CODE.fullmatch(f"{value:.15g}") or (value in BESIDE_NINE and 9 in values) for value in values)
