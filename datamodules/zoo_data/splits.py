"""Who trains, who validates and who is tested. Labels play no part in it."""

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
    asked: dict[Part, Choice | None] = {"test": [] if test == "none" else test, "val": val}
    named = [name for choice in asked.values() if isinstance(choice, list) for name in set(choice)]
    if twice := sorted({name for name in named if named.count(name) > 1}):
        raise InputError(f"Both --data.val and --data.test name {', '.join(twice)}. Keep each person in one.")
    choices = {
        part: ([name for name in given[part] if name not in named] or DEFAULT_SHARE) if choice is None else choice
        for part, choice in asked.items()
    }

    parts: dict[str, Part] = {}
    for part, choice in choices.items():
        if isinstance(choice, list):
            parts |= dict.fromkeys(require_subjects(choice, part, corpus), part)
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


def require_subjects(names: list[str], part: Part, corpus: Description) -> list[str]:
    if unknown := sorted(set(names) - {recording.subject for recording in corpus.recordings}):
        raise InputError(f"{corpus.name} has no subject {', '.join(unknown)}. Name others with --data.{part}.")
    return names


def _count(choice: float, part: Part, people: int) -> int:
    if 0 < choice < 1:
        return max(1, round(choice * people))
    if choice < 1 or choice != int(choice):
        raise InputError(f"--data.{part} {choice} must be a number of people, a share below 1 or a list of names.")
    return int(choice)
