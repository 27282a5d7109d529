"""Who trains, who validates and who is tested. Labels play no part in it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from zoo_data.corpus import PARTS, Description, Part
from zoo_data.errors import InputError

Split = dict[Part, list[str]]
# A number of people, a share of them, or their names.
Choice = int | float | list[str]
DEFAULT_SHARE = 0.2


def split_subjects(
    corpus: Description, seed: int, val: Choice | None = None, test: Choice | Literal["none"] | None = None
) -> Split:
    """Follow `val` and `test` where given, else the corpus's own split, else take a fifth each by seed."""
    given = _corpus_split(corpus)
    everyone = sorted({recording.subject for recording in corpus.recordings})
    shuffled = [everyone[index] for index in np.random.default_rng(seed).permutation(len(everyone))]
    choices: dict[Part, Choice] = {
        "test": [] if test == "none" else given["test"] or DEFAULT_SHARE if test is None else test,
        "val": given["val"] or DEFAULT_SHARE if val is None else val,
    }
    if isinstance(test, list) and val is None:
        choices["val"] = [name for name in given["val"] if name not in test] or DEFAULT_SHARE
    if isinstance(val, list) and test is None and given["test"]:
        choices["test"] = given["test"]

    parts: dict[str, Part] = {}
    for part, choice in choices.items():
        for name in _named(choice, part, everyone, corpus.name):
            if parts.setdefault(name, part) != part:
                raise InputError(
                    f"{name} is both a validation and a test person. Change --data.val or --data.test."
                )
    for part, choice in choices.items():
        if not isinstance(choice, list):
            free = [name for name in shuffled if name not in parts]
            parts |= dict.fromkeys(free[: _count(choice, part, len(everyone))], part)

    split = {part: [name for name in everyone if parts.get(name, "train") == part] for part in PARTS}
    empty = [part for part in PARTS if not split[part] and (part, test) != ("test", "none")]
    if empty:
        raise InputError(
            f"{corpus.name} has too few subjects ({len(everyone)}): nobody is left for '{empty[0]}'. Training, "
            "validation and test each need their own. Add people, or change the split, --data.val or --data.test."
        )
    return split


def _corpus_split(corpus: Description) -> Split:
    parts: dict[str, Part | None] = {}
    for recording in corpus.recordings:
        if parts.setdefault(recording.subject, recording.split) != recording.split:
            raise InputError(
                f"{corpus.name} has {recording.subject} in two splits, {parts[recording.subject]} and "
                f"{recording.split}. Keep each person in one."
            )
    return {part: [name for name in parts if parts[name] == part] for part in PARTS}


def _named(choice: Choice, part: Part, everyone: Sequence[str], corpus: str) -> list[str]:
    names = choice if isinstance(choice, list) else []
    if unknown := sorted(set(names) - set(everyone)):
        raise InputError(f"--data.{part} names {', '.join(unknown)}, but {corpus} has no such subject.")
    return names


def _count(choice: float, part: Part, people: int) -> int:
    if 0 < choice < 1:
        return max(1, round(choice * people))
    if choice < 1 or choice != int(choice):
        raise InputError(
            f"--data.{part} {choice} must be a number of people, a share below 1 or a list of names."
        )
    return int(choice)
