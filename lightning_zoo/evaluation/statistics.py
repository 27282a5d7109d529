"""Intervals and paired tests that resample people, by the jackknife.

Their input is a score's `replicates`: its value on everyone, and then without each person in turn. With the 5 to 25
people of a clinical corpus, this with Student's t holds its level where the percentile bootstrap does not.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import binom, stdtr, stdtrit

from lightning_zoo.evaluation.metrics import ROUNDING, defined

ALPHA = 0.05
# More people than this are left out in groups, so that time grows only with the number of rows.
MOST_GROUPS = 100


@dataclass(frozen=True)
class Measure:
    heading: str
    shape: Literal["correlation", "error", "share"]
    lower_is_better: bool = False
    by_level: bool = False  # a rare level or class counts as much as a common one
    separates: bool = False  # it is perfect only if every case is told from every control


MEASURES = {
    "pcc": Measure("PCC", "correlation"),
    "icc31": Measure("ICC(3,1)", "correlation"),
    "icc11": Measure("ICC(1,1)", "correlation"),
    "mae": Measure("MAE", "error", lower_is_better=True),
    "macro_mae": Measure("macro-MAE", "error", lower_is_better=True, by_level=True),
    "auc": Measure("AUC", "share", by_level=True, separates=True),
    "eer": Measure("EER", "share", lower_is_better=True, by_level=True, separates=True),
    "accuracy": Measure("accuracy", "share"),
    "balanced_accuracy": Measure("balanced accuracy", "share", by_level=True, separates=True),
    "sensitivity": Measure("sensitivity", "share", by_level=True),
    "specificity": Measure("specificity", "share", by_level=True),
    "f1": Measure("F1", "share", by_level=True),
}


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None  # of a difference, against none


def resampling_groups(people: Iterable[str]) -> dict[str, int]:
    return {name: number % MOST_GROUPS for number, name in enumerate(sorted(people))}


def people_per_level(people: ArrayLike, levels: ArrayLike) -> float:
    """How many people stand behind a score that weighs levels equally. The rare levels decide its error."""
    counts = pd.Series(np.asarray(people)).groupby(np.asarray(levels)).nunique()
    return float(1 / (1 / counts).mean())


def interval(replicates: np.ndarray, measure: Measure, people: float) -> Estimate:
    """A 95 % interval within the score's range. There is none if the score is undefined without some one person."""
    value = replicates[0]
    if not _can_resample(replicates):
        return Estimate(defined(value))
    if measure.shape == "correlation":
        replicates = np.arctanh(np.clip(replicates, ROUNDING - 1, 1 - ROUNDING))
    error, freedom = _standard_error(replicates, people)
    t = stdtrit(freedom, 1 - ALPHA / 2)
    sides = np.array([-1, 1])
    if measure.shape == "share" and min(value, 1 - value) < ROUNDING:
        # Nobody was wrong (or right), which shows no spread and yet proves little. Clopper and Pearson's bound.
        bound = (ALPHA / 2) ** (1 / _coin_flips(measure, people))
        ends = np.array([bound, 1] if value > 0.5 else [0, 1 - bound])
    elif not error:
        ends = np.array([value, value])
    elif measure.shape == "correlation":
        ends = np.tanh(replicates[0] + sides * t * error)
    elif measure.shape == "error":
        ends = value * np.exp(sides * t * error / value)
    else:
        # Wilson's interval, for as many independent trials as would give this error.
        pull = (t * error) ** 2 / (value * (1 - value))
        ends = (value + pull / 2 + sides * np.sqrt((t * error) ** 2 + pull**2 / 4)) / (1 + pull)
    return Estimate(float(value), float(ends[0]), float(ends[1]))


def difference(ours: np.ndarray, theirs: np.ndarray, measure: Measure, people: float) -> Estimate:
    """The paired difference of two scores of the same people, with its 95 % interval and two-sided p."""
    replicates = ours - theirs
    value = float(replicates[0])
    if not _can_resample(replicates):
        return Estimate(defined(value))
    error, freedom = _standard_error(replicates, people)
    if not error:
        # Everyone differs alike, so all that can be said is what the sign test says.
        return Estimate(value, p=min(1, 2 ** (1 - _coin_flips(measure, people))) if abs(value) > ROUNDING else 1)
    reach = float(stdtrit(freedom, 1 - ALPHA / 2) * error)
    return Estimate(value, value - reach, value + reach, float(2 * stdtr(freedom, -abs(value) / error)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is at most the level they are read at."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(rising, 1)[np.argsort(order)].tolist()


def _coin_flips(measure: Measure, people: float) -> float:
    """How many heads in a row are as unlikely as a unanimous result by luck."""
    people = min(people, MOST_GROUPS)
    return float(np.log2(binom(2 * people, people))) if measure.separates else people


def _can_resample(replicates: np.ndarray) -> bool:
    return len(replicates) > 2 and bool(np.isfinite(replicates).all())


def _standard_error(replicates: np.ndarray, people: float) -> tuple[float, float]:
    """With its degrees of freedom, which Satterthwaite's rule lowers when a few people cause most of the spread."""
    n = len(replicates) - 1
    squares = (replicates[1:] - replicates[1:].mean()) ** 2
    error = float(np.sqrt(squares.sum() * (n - 1) / n))
    if error < ROUNDING:
        return 0, 1
    unsteadiness = (squares**2).sum() / squares.sum() ** 2 - (n - 3) / (n * (n - 1))
    return error, max(1, min(n - 1, people - 1, 2 / unsteadiness))
