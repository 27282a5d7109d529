"""The leaderboard: scores with intervals, ranks within each kind of supervision, and paired tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from statistics import median_low

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.evaluation.constant import with_constant
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import ROUNDING
from lightning_zoo.evaluation.statistics import ALPHA, Estimate, Resampled, holm
from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.test_set import TestSet
from zoo_data.errors import InputError

SUPERVISIONS = ("none", "interval", "window", "peaks", "frame", "recording")
# The first that is defined ranks the arms. Each of these gives a constant guess no credit.
DEFAULT_METRICS = ("icc31", "auc", "pcc", "macro_mae", "balanced_accuracy")


@dataclass(eq=False)
class Row:
    """An arm, or a baseline."""

    name: str
    method: str
    variant: str
    arm: ArmResults | None = None
    passes: list[pd.DataFrame] = field(default_factory=list)
    resampled: Resampled = field(default_factory=Resampled)
    scores: dict[str, Estimate] = field(default_factory=dict)
    baselines: list["Row"] = field(default_factory=list)
    rank: int | None = None

    def score(self, name: str) -> Estimate:
        return self.scores.get(name, Estimate())

    @property
    def supervision(self) -> str:
        return self.arm.commonest("supervision") if self.arm else ""

    @property
    def absence(self) -> str:
        """Why the row has no scores."""
        if self.scores or not self.arm:
            return ""
        if self.arm.unfinished:
            return f"incomplete: {self.arm.unfinished}"
        return "no labelled faces to score" if self.arm.tables else "no test people"


@dataclass
class Group:
    """The arms of one kind of supervision, best first."""

    supervision: str
    rows: list[Row]
    differences: dict[tuple[Row, Row], Estimate] = field(default_factory=dict)  # how much better the first is

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank]

    @property
    def baselines(self) -> list[Row]:
        return list(dict.fromkeys(baseline for row in self.ranked for baseline in row.baselines))

    def outcome(self, ours: Row, theirs: Row) -> str:
        found = self.differences.get((ours, theirs), Estimate())
        if found.p is None or found.value is None:
            return "untested"
        return "unclear" if found.p >= ALPHA else "better" if found.value > 0 else "worse"


class Board:
    def __init__(self, arms: Sequence[ArmResults], test_set: TestSet | None, metric: str | None) -> None:
        self.test_set = test_set
        self.baselines: list[Row] = []
        rows = []
        for arm in arms:
            swept = f", {arm.swept} chosen on validation" if arm.swept and arm.runs else ""
            rows.append(row := Row(arm.name, arm.commonest("method"), arm.commonest("variant") + swept, arm))
            if test_set and arm.tables:
                _score(row, test_set, arm.tables[test_set.granularity.name])
                row.baselines = [self._known(baseline, test_set) for baseline in _baselines(row, arm, test_set)]
        if len(covariates := [row for row in self.baselines if row.method == "covariates"]) == 1:
            covariates[0].name = "covariates alone"
        self.names = [name for name in MEASURES if any(name in row.scores for row in rows)]
        self.metric = self._metric(metric, rows)
        kinds = sorted({row.supervision for row in rows}, key=lambda kind: ((*SUPERVISIONS, kind).index(kind), kind))
        self.groups = [self._group(kind, [row for row in rows if row.supervision == kind]) for kind in kinds]

    @property
    def arms(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]

    @property
    def tested(self) -> dict[Row, ArmResults]:
        """The arms that have predictions, with or without labels."""
        return {row: row.arm for row in self.arms if row.arm and row.arm.tables}

    @property
    def rows(self) -> list[Row]:
        return self.arms + self.baselines

    def _known(self, baseline: Row, test_set: TestSet) -> Row:
        """The board's row for a baseline, which arms often share."""
        for row in self.baselines:
            if row.method == baseline.method and (row.name == baseline.name or _same_predictions(row, baseline)):
                return row
        _score(baseline, test_set, baseline.passes)
        self.baselines.append(baseline)
        return baseline

    def _metric(self, asked: str | None, rows: list[Row]) -> str:
        if asked and asked not in (choices := self.names or list(MEASURES)):
            raise InputError(f"These runs have no score named {asked}. Give --metric one of: {', '.join(choices)}.")
        usable = [name for name in DEFAULT_METRICS if any(row.score(name).value is not None for row in rows)]
        return (asked or [*usable, *self.names][0]) if self.names else ""

    def _group(self, supervision: str, rows: list[Row]) -> Group:
        if not (self.test_set and self.metric):
            return Group(supervision, rows)
        sign = -1 if MEASURES[self.metric].lower_is_better else 1
        signed = {row: sign * value for row in rows if (value := row.score(self.metric).value) is not None}
        for row, score in signed.items():
            row.rank = 1 + sum(other > score + ROUNDING for other in signed.values())
        group = Group(supervision, sorted(rows, key=lambda row: row.rank or np.inf))

        # The leader is known only afterwards, so every pair counts in the correction.
        pairs = [*combinations(group.ranked, 2), *((row, other) for row in group.ranked for other in row.baselines)]
        found = {(a, b): lead(a, b, self.metric, self.test_set) for a, b in pairs}
        tested = {pair: own.p for pair, own in found.items() if own.p is not None}
        for pair, p in zip(tested, holm(list(tested.values())), strict=True):
            found[pair] = replace(found[pair], p=p)
        for (ours, theirs), own in found.items():
            value, low, high = (None if end is None else -end for end in (own.value, own.high, own.low))
            group.differences |= {(ours, theirs): own, (theirs, ours): Estimate(value, low, high, own.p)}
        return group


def lead(ours: Row, theirs: Row, name: str, test_set: TestSet) -> Estimate:
    constant = theirs.method == "constant"
    found = ours.resampled.lead(theirs.resampled, name, test_set.people_behind(name), test_set.folds, constant=constant)
    return found if test_set.can_test(name) else Estimate(found.value)


def _score(row: Row, test_set: TestSet, passes: list[pd.DataFrame]) -> None:
    row.passes, row.resampled = passes, test_set.resampled(passes)
    for name, replicates in row.resampled.replicates.items():
        # A constant's AUC or sensitivity is what it is by definition, whoever is tested.
        fixed = row.method == "constant" and np.ptp(replicates) < ROUNDING
        row.scores[name] = Estimate(float(replicates[0])) if fixed else test_set.estimate(name, row.resampled)


def _baselines(row: Row, arm: ArmResults, test_set: TestSet) -> Iterator[Row]:
    if not row.scores:
        return
    passes = [test_set.scored(table) for table in row.passes]
    scores = list(score_columns(test_set.classes).values()) or ["score"]
    # One constant for all folds. Each fold's own would run against its test people, and be too easy to beat.
    values = [value for run in arm.runs if (value := run.constants.get(test_set.granularity.name)) is not None] or [0.0]
    value = Counter(values).most_common(1)[0][0] if test_set.classes else median_low(values)
    name, variant = f"always {value:g}", "the majority class" if test_set.classes else "the training median"
    if test_set.kind == "units":
        name, variant = "chance", "one score for every frame"
    constant = [with_constant(table, value).assign(fold=0) for table in passes]
    yield Row(name, "constant", variant, passes=constant)
    own = {f"covariate_{column}": column for column in ("prediction", *scores)}
    if all(column in table for column, table in product(own, passes)):
        tables = [table[[*test_set.granularity.keys, "fold", "label", *own]].rename(columns=own) for table in passes]
        name = f"covariates of {arm.name}"
        yield Row(name, "covariates", f"sees only {', '.join(arm.runs[0].balance)}, and no face", passes=tables)


def _same_predictions(ours: Row, theirs: Row) -> bool:
    same = len(ours.passes) == len(theirs.passes) and all(map(pd.DataFrame.equals, ours.passes, theirs.passes))
    return ours.method == "covariates" and same
