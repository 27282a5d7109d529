"""Intervals and paired tests that resample people, by the jackknife.

Their input is a score's `replicates`: its value on everyone, and then without each person in turn. With the 5 to 25
people of a clinical corpus, this with Student's t keeps its error rate where the percentile bootstrap does not.

Cross-validation also gives the `folds` of those people. Everyone then trains the others' models, which adds variance
that leaving out test rows does not show.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import binom, stdtr, stdtrit

from lightning_zoo.evaluation.measures import AUC_LEAD_FACTOR, MEASURES, TRAINING_FACTOR, Measure
from lightning_zoo.evaluation.metrics import ROUNDING, ScoreArrays, defined

ALPHA = 0.05
SIDES = np.array([-1, 1])
# More people than this are left out in groups, so that time grows only with the number of rows.
MOST_GROUPS = 100


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None  # of a difference, against none


@dataclass(frozen=True)
class Resampled:
    """One method's scores, by name."""

    replicates: ScoreArrays = field(default_factory=dict)
    biases: dict[str, float] = field(default_factory=dict)  # how far cross-validation may have lowered a score

    @classmethod
    def mean(cls, passes: Sequence["Resampled"]) -> "Resampled":
        replicates, biases = {}, {}
        for name in dict.fromkeys(name for own in passes for name in own.replicates):
            having = [own for own in passes if name in own.replicates]
            replicates[name] = np.mean([own.replicates[name] for own in having], axis=0)
            if any(name in own.biases for own in having):
                biases[name] = sum(own.biases.get(name, 0) for own in having) / len(having)
        return cls(replicates, biases)

    def estimate(self, name: str, people: float, folds: np.ndarray | None = None) -> Estimate:
        """`name` may have an action unit in front, as in `AU12/auc`."""
        measure = MEASURES[name.rpartition("/")[2]]
        found = interval(self.replicates[name], measure, people, folds, self.biases.get(name, 0))
        if folds is None or not name.startswith("icc") or found.high is None or found.value is None:
            return found
        # Where training was unlucky, predictions shrink, and with them both ICC and its spread. PCC's spread does not.
        pcc = interval(self.replicates["pcc"], measure, people, folds)
        if pcc.high is None or pcc.value is None:
            return found
        start = _fisher(found.value + self.biases.get(name, 0))
        return replace(found, high=max(found.high, float(np.tanh(start + _fisher(pcc.high) - _fisher(pcc.value)))))

    def lead(
        self, other: "Resampled", name: str, people: float, folds: np.ndarray | None = None, *, constant: bool = False
    ) -> Estimate:
        """How much better this method is than the other, which may be a `constant`."""
        measure = MEASURES[name]
        sign = -1 if measure.lower_is_better else 1
        # A constant has no correlation, so beating it means correlating at all.
        theirs = np.zeros(1) if constant and name == "pcc" else other.replicates[name]
        biases = self.biases.get(name, 0), other.biases.get(name, 0)
        if name == "auc" and name in self.biases and name in other.biases:
            measure = replace(measure, training_factor=AUC_LEAD_FACTOR)
        found = difference(sign * self.replicates[name], sign * theirs, measure, people, folds, biases)
        if folds is None or not (constant and measure.has_chance_level) or found.p is None or found.value is None:
            return found
        # A cross-validated score below chance is no finding, so this test has one side.
        return replace(found, p=found.p / 2 if found.value > ROUNDING else 1 - found.p / 2)


def resampling_groups(folds: Mapping[str, int]) -> dict[str, int]:
    """Each person's group, given their fold. A group stays within one fold, unless there are more folds than groups."""
    own = pd.Series(folds, dtype=int).sort_index()
    if len(own) <= MOST_GROUPS:
        return {str(name): number for number, name in enumerate(own.index)}
    places = own.groupby(own).cumcount() % max(1, MOST_GROUPS // own.nunique())
    return dict(zip(own.index, pd.factorize(places * MOST_GROUPS + own % MOST_GROUPS)[0].tolist(), strict=True))


def people_per_level(people: ArrayLike, levels: ArrayLike) -> float:
    """How many people stand behind a score that weighs levels equally. The rare levels decide its error."""
    counts = pd.Series(np.asarray(people)).groupby(np.asarray(levels)).nunique()
    return float(1 / (1 / counts).mean())


def interval(
    replicates: np.ndarray, measure: Measure, people: float, folds: np.ndarray | None = None, bias: float = 0
) -> Estimate:
    """A 95 % interval within the score's range. There is none if the score is undefined without some one person."""
    value = replicates[0]
    if not _can_resample(replicates):
        return Estimate(defined(value))
    if measure.shape == "correlation":
        replicates = _fisher(replicates)
    error, freedom = _standard_error(replicates, measure, people, folds)
    reach = stdtrit(freedom, 1 - ALPHA / 2) * error
    if measure.shape == "share":
        ends = np.minimum(_share_interval(value, reach, measure, people, folds) + np.array([0, bias]), 1)
    elif not error:
        ends = np.array([value, value])
    elif measure.shape == "correlation":
        ends = np.tanh(_fisher(value + np.array([0, bias])) + SIDES * reach)
    else:
        ends = value * np.exp(SIDES * reach / value)
    return Estimate(float(value), float(ends[0]), float(ends[1]))


def difference(
    ours: np.ndarray,
    theirs: np.ndarray,
    measure: Measure,
    people: float,
    folds: np.ndarray | None = None,
    biases: tuple[float, float] = (0, 0),
) -> Estimate:
    """The paired difference of two scores of the same people, with its 95 % interval and two-sided p."""
    replicates = ours - theirs
    value = float(replicates[0])
    if not _can_resample(replicates):
        return Estimate(defined(value))
    error, freedom = _standard_error(replicates, measure, people, folds)
    least, most = value - biases[1], value + biases[0]
    sure = max(least, -most, 0)  # the part of the difference that bias cannot have made
    if not error:
        # Everyone differs alike, so all that can be said is what the sign test says.
        return Estimate(value, p=min(1, 2 ** (1 - _coin_flips(measure, people, folds))) if sure > ROUNDING else 1)
    reach = float(stdtrit(freedom, 1 - ALPHA / 2) * error)
    return Estimate(value, least - reach, most + reach, float(2 * stdtr(freedom, -sure / error)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them all is at most the limit that p is held to."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(rising, 1)[np.argsort(order)].tolist()


def _share_interval(
    value: float, reach: float, measure: Measure, people: float, folds: np.ndarray | None
) -> np.ndarray:
    """Wilson's interval, for as many independent trials as would reach this far."""
    # Other training could tip all of a model's answers at once, so in folds a person is at most one trial.
    least = 0 if folds is None else stdtrit(max(people - 1, 1), 1 - ALPHA / 2) ** 2 / people
    if min(value, 1 - value) < ROUNDING:
        # Nobody was wrong (or right), which shows no spread and yet proves little. Clopper and Pearson's bound.
        bound = min((ALPHA / 2) ** (1 / _coin_flips(measure, people, folds)), 1 / (1 + least))
        return np.array([bound, 1] if value > 0.5 else [0, 1 - bound])
    pull = max(reach**2 / (value * (1 - value)), least)
    return (value + pull / 2 + SIDES * np.sqrt(pull * value * (1 - value) + pull**2 / 4)) / (1 + pull)


def _fisher(correlation: ArrayLike) -> np.ndarray:
    return np.arctanh(np.clip(np.asarray(correlation), ROUNDING - 1, 1 - ROUNDING))


def _coin_flips(measure: Measure, people: float, folds: np.ndarray | None) -> float:
    """How many heads in a row are as unlikely as a unanimous result by luck."""
    people = min(people, MOST_GROUPS)
    flips = np.log2(binom(2 * people, people)) if measure.separates else people
    return float(flips if folds is None else flips / np.sqrt(TRAINING_FACTOR))


def _can_resample(replicates: np.ndarray) -> bool:
    return len(replicates) > 2 and bool(np.isfinite(replicates).all())


def _standard_error(
    replicates: np.ndarray, measure: Measure, people: float, folds: np.ndarray | None
) -> tuple[float, float]:
    """With its degrees of freedom, which Satterthwaite's rule lowers when a few people cause most of the spread."""
    n = len(replicates) - 1
    deviations = replicates[1:] - replicates[1:].mean()
    squares = deviations**2
    variance = squares.sum() * (n - 1) / n
    if variance < ROUNDING**2:
        return 0, 1
    if folds is not None:
        # Where some folds' training went better than others', the folds differ by more than their people explain.
        totals = np.bincount(folds, deviations) * (n - 1) / n
        variance = max(variance * measure.training_factor, variance + len(totals) * totals.var(ddof=1))
    unsteadiness = (squares**2).sum() / squares.sum() ** 2 - (n - 3) / (n * (n - 1))
    return float(np.sqrt(variance)), max(1, min(n - 1, people - 1, 2 / unsteadiness))
