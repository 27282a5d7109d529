"""The splits and seeds that all arms share."""

from dataclasses import dataclass
from typing import Any

from lightning_zoo.study.arms import Arm, naming
from lightning_zoo.study.design import Design
from zoo_data.errors import InputError
from zoo_data.splits.folds import make_folds
from zoo_data.splits.subjects import Split, strata


@dataclass(frozen=True, eq=False)
class Trial:
    """One fold under one seed. Every arm runs once on each."""

    repeat: int
    fold: int
    seed: int
    split: Split


def make_trials(design: Design, arms: list[Arm]) -> list[Trial]:
    _require_agreement(arms)
    variant = arms[0].variants[0]
    data = variant.recipe.datamodule
    val, test, split_seed = (variant.settings["data"][name] for name in ("val", "test", "split_seed"))

    if design.folds == "split":
        if design.repeats > 1 or test == "none":
            raise InputError("--folds split tests one group of people. Leave out --repeats and --data.test none.")
        with naming(arms[0].name):
            data.plan(variant.recipe.model.needs())
        passes = [[data.corpus.split]]
    elif test is not None or isinstance(val, list):
        raise InputError(
            f"--folds {design.folds} chooses the people itself. Leave out --data.test and lists for --data.val, "
            "or say --folds split."
        )
    else:
        by_person = strata(data.describe_target())
        passes = [make_folds(by_person, design.folds, split_seed or 0, repeat, val) for repeat in range(design.repeats)]
    first = variant.settings["seed_everything"]
    return [
        Trial(repeat, fold, seed, split)
        for repeat, splits in enumerate(passes)
        for seed in range(first, first + design.seeds)
        for fold, split in enumerate(splits)
    ]


def ignored_split(arms: list[Arm], trials: list[Trial]) -> int | None:
    """If the trials overrule the corpus's own split: how many of its test people train or validate."""
    recordings = arms[0].variants[0].recipe.datamodule.describe_target().recordings
    held_out = {recording.subject for recording in recordings if recording.split == "test"}
    learnt_from = held_out & {name for trial in trials for name in trial.split["train"] + trial.split["val"]}
    in_folds = any(trial.fold for trial in trials) and any(recording.split for recording in recordings)
    return len(learnt_from) if learnt_from or in_folds else None


def _require_agreement(arms: list[Arm]) -> None:
    """Or the folds would depend on the list of arms, or the report would refuse them once all had trained."""
    first: dict[str, Any] = {}
    for arm in arms:
        variant = arm.variants[0]  # a sweep changes none of these
        with naming(arm.name):
            by_person = strata(variant.recipe.datamodule.describe_target())
        own: dict[str, Any] = {"what they predict": variant.recipe.model.task_type}
        own |= {f"--data.{name}": variant.settings["data"].get(name) for name in ("val", "test", "split_seed", "scale")}
        own["--seed_everything"] = variant.settings["seed_everything"]
        own["the target's people or labels"] = by_person
        for subject, value in own.items():
            if first.setdefault(subject, value) != value:
                raise InputError(
                    f"The arms '{arms[0].name}' and '{arm.name}' differ in {subject}, so cannot share one test. "
                    "Give all arms the same, or make two studies."
                )
