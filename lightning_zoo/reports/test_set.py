"""What all arms were tested on: people, labels and scale. Arms with different ones are not ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import left_out_unit_scores, score_columns
from lightning_zoo.evaluation.cross_validation import pairs_within_folds, resampled_classes, resampled_levels
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.statistics import MOST_GROUPS, Estimate, Resampled, people_per_level, resampling_groups
from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.runs import GRANULARITIES, Granularity
from lightning_zoo.reports.text import counted, listed
from zoo_data.errors import InputError
from zoo_data.scale import Scale


@dataclass(frozen=True)
class TestSet:
    kind: str
    granularity: Granularity
    truth: pd.DataFrame  # the keys and label of every labelled row
    scale: Scale | None
    classes: tuple[float, ...]
    fold_of: dict[str, int]  # each person's, in the first pass

    @cached_property
    def groups(self) -> dict[str, int]:
        return resampling_groups(self.fold_of)

    @cached_property
    def folds(self) -> np.ndarray | None:
        """Each group's fold. None for a single split."""
        folds = {group: self.fold_of[name] % MOST_GROUPS for name, group in self.groups.items()}
        present, numbers = np.unique([folds[group] for group in sorted(folds)], return_inverse=True)
        return numbers if len(present) > 1 else None

    @property
    def pairs_within_folds(self) -> bool:
        return self.folds is not None and pairs_within_folds(np.arange(len(self.folds)), self.folds)

    @cached_property
    def _people_per_level(self) -> dict[str, float]:
        """For each action unit, and under "" for the whole test."""
        if self.kind == "units":
            by_unit = self.truth.groupby("unit")
            units = {str(unit): people_per_level(rows["subject"], rows["label"]) for unit, rows in by_unit}
            return units | {"": float(np.mean(list(units.values())))}
        labels = self.truth["label"]
        return {"": people_per_level(self.truth["subject"], self.scale.nearest_level(labels) if self.scale else labels)}

    def people_behind(self, score: str) -> float:
        unit, _, name = score.rpartition("/")
        return self._people_per_level[unit] if MEASURES[name].by_level else len(self.groups)

    def can_test(self, score: str) -> bool:
        """Other training can round all of a model's predictions to another level, which no resampling shows."""
        return not (score == "accuracy" and self.kind == "intensity" and self.folds is not None)

    def estimate(self, score: str, resampled: Resampled) -> Estimate:
        found = resampled.estimate(score, self.people_behind(score), self.folds)
        return found if self.can_test(score) else Estimate(found.value)

    def is_that_of(self, arm: ArmResults) -> bool:
        return bool(arm.tables) and _truth(arm, self.granularity).equals(self.truth)

    def scored(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.dropna(subset=["label", *self.granularity.outputs, *score_columns(self.classes).values()])

    def resampled(self, passes: Sequence[pd.DataFrame]) -> Resampled:
        """Each score on everyone and without each person in turn, as a mean over the seeds and repeats."""
        return Resampled.mean([self._resampled(rows) for table in passes if len(rows := self.scored(table))])

    def _resampled(self, rows: pd.DataFrame) -> Resampled:
        present, groups = np.unique(rows["subject"].map(self.groups).to_numpy(int), return_inverse=True)
        folds = rows["fold"].to_numpy()
        if self.kind == "intensity":
            found = resampled_levels(rows["label"].to_numpy(), rows["prediction"].to_numpy(), self.scale, groups, folds)
        elif self.kind == "classes":
            found = resampled_classes(rows, self.classes, groups, folds)
        else:
            found = Resampled(left_out_unit_scores(rows, groups))
        # Leaving out someone whom this pass did not score changes nothing.
        source = np.zeros(max(self.groups.values()) + 2, int)
        source[present + 1] = np.arange(len(present)) + 1
        return Resampled({name: values[source] for name, values in found.replicates.items()}, found.biases)


def test_sets(arms: Sequence[ArmResults]) -> list[TestSet]:
    """First the one that ranks the arms, then any other granularity that they share. None without test labels."""
    _require_same(arms, "kind", "kind of prediction")
    arms = [arm for arm in arms if arm.tables]
    if not arms:
        return []
    _require_same(arms, "classes", "classes")
    first = arms[0].runs[0]
    scale, found = _shared_scale(arms), []
    for granularity in _granularities(arms):
        truths = [_truth(arm, granularity) for arm in arms]
        if all(truth.empty for truth in truths):
            continue
        pairs = zip(arms[1:], truths[1:], strict=True)
        differences = (_difference(granularity, arms[0], truths[0], *other) for other in pairs)
        if not (reason := next(filter(None, differences), None)):
            rows = pd.concat(max(arms, key=lambda arm: len(arm.passes[0])).tables[granularity.name])
            fold_of = rows.groupby("subject")["fold"].first()[truths[0]["subject"].unique()].to_dict()
            found.append(TestSet(first.kind, granularity, truths[0], scale, first.classes, fold_of))
        elif not found:
            raise _refusal(reason)
    return found


def _granularities(arms: Sequence[ArmResults]) -> Sequence[Granularity]:
    granularities = GRANULARITIES[arms[0].runs[0].kind]
    if arms[0].runs[0].kind == "classes":
        # Someone whose recordings have different labels has none of their own, and would drop out of the ranking.
        people, recordings = (_truth(arms[0], granularity) for granularity in granularities)
        if len(people) < recordings["subject"].nunique():
            return granularities[::-1]
    return granularities


def _truth(arm: ArmResults, granularity: Granularity) -> pd.DataFrame:
    columns = [*granularity.keys, "label"]
    rows = pd.concat([table[columns] for table in arm.tables[granularity.name]]).dropna(subset="label")
    return rows.drop_duplicates().sort_values(columns, ignore_index=True)


def _difference(
    granularity: Granularity, one: ArmResults, ours: pd.DataFrame, other: ArmResults, theirs: pd.DataFrame
) -> str | None:
    if ours.equals(theirs):
        return None
    for arm, own, rest in ((one, ours, theirs), (other, theirs, ours)):
        if own.empty:
            return f"{one.name} and {other.name} differ in labels: {arm.name} has none by {granularity.scored_by}"
        if not rest.empty and (alone := sorted(set(own["subject"].unique()) - set(rest["subject"].unique()))):
            return f"{one.name} and {other.name} differ in test people: only {arm.name} scores {listed(alone)}"
    both = ours.merge(theirs, how="outer", on=list(granularity.keys))
    rows = both[both["label_x"] != both["label_y"]]
    row = rows.iloc[0]
    where = ", ".join(f"{key} {row[key]}".removesuffix(".0") for key in granularity.keys)
    labels = " against ".join("no label" if np.isnan(value) else f"{value:g}" for value in row[["label_x", "label_y"]])
    return f"{one.name} and {other.name} differ in {counted(len(rows), 'label')}, first at {where}: {labels}"


def _shared_scale(arms: Sequence[ArmResults]) -> Scale | None:
    """None if any run was tested on another scale than it learnt, which leaves only correlations."""
    scales = {}
    for arm in arms:
        own = [run.scale for run in arm.runs if run.scale]
        if len(own) < len(arm.runs):
            return None
        # A scale that was taken from the training labels is shorter in a fold that lacks the highest.
        scales[arm.name] = max(own, key=lambda scale: scale.high - scale.low)
    # Weak labels are maxima, so a scale that was taken from them may lack the lowest levels too.
    if len({(scale.high, scale.step) for scale in scales.values()}) > 1:
        named = {scale: f"{name} has {scale.levels} levels on {scale}" for name, scale in scales.items()}
        raise _refusal(f"The runs differ in scale: {listed(list(named.values()))}")
    return min(scales.values(), key=lambda scale: scale.low)


def _require_same(arms: Sequence[ArmResults], attribute: str, words: str) -> None:
    found = {getattr(run, attribute): arm.name for arm in arms for run in arm.runs}
    if len(found) > 1:
        raise _refusal(f"The runs differ in {words}: {listed([f'{name} has {own}' for own, name in found.items()])}")


def _refusal(reason: str) -> InputError:
    return InputError(
        f"{reason}. Ranking them would mislead. Report them apart, or give them the same test with `lightning compare`."
    )
