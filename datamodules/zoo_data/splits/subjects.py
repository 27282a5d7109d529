"""Who trains, who validates and who is tested. Labels only ever keep classes in proportion."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from zoo_data.corpus import PARTS, Description, Part
from zoo_data.errors import InputError
from zoo_data.labels.levels import known_labels
from zoo_data.tables.names import name_key, two_spellings

Split = dict[Part, list[str]]
# A number of people, a share of them, or their names.
Choice = int | float | list[str]
DEFAULT_SHARE = 0.2


def split_subjects(
    corpus: Description,
    seed: int,
    val: Choice | None = None,
    test: Choice | Literal["none", "all"] | None = None,
    *,
    stratified: bool = False,
) -> Split:
    """Follow `val` and `test` where given, else the corpus's own split, else take a fifth each by seed."""
    given = _corpus_split(corpus)
    everyone = corpus.subjects
    if found := two_spellings(everyone):
        raise InputError(f"In {corpus.name}, {found[-1]}")
    shuffled = [everyone[index] for index in np.random.default_rng(seed).permutation(len(everyone))]
    asked: dict[Part, Choice | None] = {
        "test": [] if test == "none" else everyone if test == "all" else test,
        "val": val,
    }
    for part, choice in asked.items():
        asked[part] = require_subjects(choice, part, corpus) if isinstance(choice, list) else choice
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
            parts |= dict.fromkeys(choice, part)
    classes = strata(corpus) if stratified else {}
    eligible = [name for name in shuffled if np.isfinite(classes.get(name, 0))] or shuffled
    for part, choice in choices.items():
        if not isinstance(choice, list):
            free = [name for name in eligible if name not in parts]
            free = _in_proportion(free, classes) if stratified else free
            parts |= dict.fromkeys(free[: _count(choice, part, len(eligible))], part)

    split = {part: [name for name in everyone if parts.get(name, "train") == part] for part in PARTS}
    empty = [part for part in PARTS if not split[part] and (part, test) != ("test", "none")]
    if empty:
        raise InputError(
            f"{corpus.name} has too few subjects ({len(everyone)}): nobody is left for '{empty[0]}'. Training, "
            "validation and test each need their own. Add people, or change the split, --data.val or --data.test."
        )
    return split


def strata(corpus: Description) -> dict[str, float]:
    """Each person's highest label, or minus infinity without any."""
    highest: dict[str, float] = {}
    for recording in corpus.recordings:
        highest[recording.subject] = float(known_labels(recording).max(initial=highest.get(recording.subject, -np.inf)))
    return highest


def _in_proportion(names: list[str], classes: Mapping[str, float]) -> list[str]:
    """Reordered so that any first few hold each class in about its share, and one of each before a second of any."""
    members: dict[float, list[str]] = {}
    for name in names:
        members.setdefault(classes[name], []).append(name)
    place = {name: turn and (turn + 0.5) / len(own) for own in members.values() for turn, name in enumerate(own)}
    return sorted(names, key=place.__getitem__)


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
    """The names as the corpus spells them."""
    spelt = {name_key(recording.subject): recording.subject for recording in corpus.recordings}
    if unknown := sorted({name for name in names if name_key(name) not in spelt}):
        raise InputError(f"{corpus.name} has no subject {', '.join(unknown)}. Name others with --data.{part}.")
    return [spelt[name_key(name)] for name in names]


def _count(choice: float, part: Part, people: int) -> int:
    if 0 < choice < 1:
        return max(1, round(choice * people))
    if choice < 1 or choice != int(choice):
        raise InputError(f"--data.{part} {choice} must be a number of people, a share below 1 or a list of names.")
    return int(choice)
