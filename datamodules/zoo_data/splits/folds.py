"""Subject-wise folds for cross-validation. They depend on the people, their strata and a seed, and nothing else."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from zoo_data.errors import InputError
from zoo_data.splits.subjects import Split

# Of the people outside the test fold. With five folds, a quarter of them is the fifth that `fit` takes.
VALIDATION_SHARE = 1 / 4
LOSO_VALIDATION_SHARE = 9 / 24  # the WSDA-OR paper's 15 / 9 / 1


def make_folds(
    strata: Mapping[str, float], folds: int | Literal["loso"], seed: int, repeat: int = 0, val: float | None = None
) -> list[Split]:
    """One pass that tests each person once. `val` is a number of validation people, or a share of everyone."""
    everyone, rng = sorted(strata), np.random.default_rng([seed, repeat])
    count = len(everyone) if folds == "loso" else folds
    if not 2 <= count <= len(everyone) or len(everyone) - np.ceil(len(everyone) / count) < 2:
        raise InputError(
            f"{len(everyone)} people cannot make --folds {folds}: it takes at least two folds, each with its own "
            "people for training, validation and test. Change --folds, or add people."
        )
    if folds == "loso":
        tests = [{name} for name in everyone]
    else:
        dealt = _by_stratum(everyone, _coarse(strata, count), rng)
        tests = [set(dealt[fold::count]) for fold in range(count)]

    splits: list[Split] = []
    for test in tests:
        rest = _by_stratum([name for name in everyone if name not in test], strata, rng)
        size = _validation_size(val, len(everyone), len(rest), folds == "loso")
        # Even steps through the sorted people take from each stratum in proportion.
        chosen = {rest[index] for index in (np.arange(size) * len(rest) + rng.integers(len(rest))) // size}
        splits.append({"train": sorted(set(rest) - chosen), "val": sorted(chosen), "test": sorted(test)})
    return splits


def _by_stratum(names: list[str], strata: Mapping[str, float], rng: np.random.Generator) -> list[str]:
    """In random order within each stratum, with the strata from low to high."""
    values = np.array([strata[name] for name in names])
    return [names[index] for index in np.lexsort([rng.random(len(names)), values])]


def _coarse(strata: Mapping[str, float], folds: int) -> Mapping[str, float]:
    """On a continuous scale everyone is a stratum alone, and no seed would change the folds. Group neighbours."""
    names = sorted(strata)
    values = np.array([strata[name] for name in names])
    if len(np.unique(values)) <= len(names) / 2:
        return strata
    return {names[index]: rank // folds for rank, index in enumerate(np.argsort(values, kind="stable"))}


def _validation_size(val: float | None, everyone: int, rest: int, loso: bool) -> int:
    if val is None:
        # Two where they can be spared, so that validation can hold both of two classes.
        return max(round(rest * (LOSO_VALIDATION_SHARE if loso else VALIDATION_SHARE)), min(2, rest // 2))
    size = max(1, round(val * everyone)) if 0 < val < 1 else val
    if size not in range(1, rest):
        raise InputError(f"--data.val {val} must come to between 1 and {rest - 1} people, so that some still train.")
    return int(size)
