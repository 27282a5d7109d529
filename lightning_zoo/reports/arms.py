"""Gather runs and studies into arms: the things that a report compares."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from lightning_zoo.reports.runs import Run
from lightning_zoo.reports.text import counted, listed
from lightning_zoo.runs.files import read_versioned, reading
from zoo_data.errors import InputError


@dataclass(eq=False)
class ArmResults:
    name: str
    passes: list[list[Run]]  # for each repeat and seed, the folds that together test everyone once
    unfinished: str = ""
    swept: str = ""
    candidates: list["ArmResults"] = field(default_factory=list)  # one for each swept value, named by it
    curve: str = ""  # arms that share it are joined by a line
    place: int = 0  # in its study
    ignored_split: int | None = None  # if the study overruled the corpus's split, how many of its test people train
    metric: str = ""  # the score that its study chose to rank by

    @cached_property
    def runs(self) -> list[Run]:
        return [run for folds in self.passes for run in folds]

    @cached_property
    def tables(self) -> dict[str, list[pd.DataFrame]]:
        """For each granularity, a table for each pass, with a column `fold`. Empty if incomplete or untested."""
        if self.unfinished or not all(run.tables for run in self.runs):
            return {}
        for folds in self.passes:
            tested = Counter(name for run in folds for name in next(iter(run.tables.values()))["subject"].unique())
            if twice := [name for name, count in tested.items() if count > 1]:
                raise InputError(f"Several folds of {self.name} test {listed(twice)}. Run the study again.")
        return {name: [_joined(folds, name) for folds in self.passes] for name in self.runs[0].tables}

    def commonest(self, attribute: str) -> str:
        """A text attribute of the runs. Where folds differ in what validation chose, the commonest choice."""
        texts = [getattr(run, attribute).split(", ") for run in self.runs] or [[]]
        counts, runs = Counter(part for own in texts for part in set(own)), len(texts)
        usual = max(texts, key=lambda own: [counts[part] for part in own])
        return ", ".join(part + f" (in {counts[part]} of {runs} runs)" * (counts[part] < runs) for part in usual)

    @property
    def training_seconds(self) -> float | None:
        known = [run.training_seconds for run in self.runs if run.training_seconds is not None]
        return sum(known) / len(known) if known else None


def _joined(folds: list[Run], granularity: str) -> pd.DataFrame:
    return pd.concat([run.tables[granularity].assign(fold=n) for n, run in enumerate(folds)], ignore_index=True)


def gather(folders: Sequence[Path]) -> tuple[str, list[ArmResults]]:
    """A title, and the arms under names that differ."""
    if not folders:
        raise InputError("Name at least one run or study folder.")
    titles, found = [], []
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        endings = [folder.name, f"{folder.parent.name}/{folder.name}"]
        if (folder / "study.json").is_file():
            title, arms = _study(folder)
            titles.append(title)
            found += [(arm, [arm.name, *(f"{own}: {arm.name}" for own in endings)]) for arm in arms]
        elif (folder / "metrics.json").is_file():
            run = Run(folder)
            found.append((ArmResults(run.method, [[run]]), [run.method, *endings]))
        elif (folder / "config.yaml").is_file():
            raise InputError(f"{folder} holds an unfinished run. Finish it by repeating its `lightning fit`.")
        else:
            raise InputError(f"{folder} is neither a run nor a study. Name a folder with metrics.json or study.json.")
    uses = Counter(name for _, names in found for name in set(names))
    for position, (arm, names) in enumerate(found, 1):
        arm.name = next((name for name in names if uses[name] == 1), f"{arm.name} #{position}")
    arms = [arm for arm, _ in found]
    if len(titles) == len(folders):
        return listed(titles), arms
    return listed([arm.name for arm in arms]) if len(arms) < 5 else f"{len(arms)} arms compared", arms


def _study(folder: Path) -> tuple[str, list[ArmResults]]:
    path = folder / "study.json"
    study = read_versioned(path)
    with reading(path):
        by_arm, runs = defaultdict(list), {}
        for job in study["runs"]:
            by_arm[str(job["arm"])].append(job)
            place = PureWindowsPath(job["path"])  # which knows both kinds of slash and of root
            if place.anchor or ".." in place.parts:
                raise ValueError(f"{job['path']} lies outside the study")
            if job["status"] == "finished":
                runs[job["path"]] = Run(folder / job["path"])
        if not by_arm:
            raise ValueError("it lists no runs")
        arms = [_swept_arm(name, jobs, runs) for name, jobs in by_arm.items()]
        for position, arm in enumerate(arms):
            arm.curve, arm.place = str(by_arm[arm.name][0].get("curve") or ""), position
            arm.ignored_split = None if (ignored := study.get("ignored_split")) is None else int(ignored)
            arm.metric = str(study.get("metric") or "")
        return str(study["name"]), arms


def _swept_arm(name: str, jobs: list[dict[str, Any]], runs: dict[str, Run]) -> ArmResults:
    arm = _arm(name, [job for job in jobs if job["chosen"]] or jobs, runs)
    arm.unfinished = _unfinished(jobs)
    by_value = defaultdict(list)
    for job in jobs:
        if job["sweep"]:
            arm.swept = str(job["sweep"]["option"])
            by_value[str(job["sweep"]["value"])].append(job)
    arm.candidates = [_arm(value, own, runs) for value, own in by_value.items()]
    return arm


def _arm(name: str, jobs: list[dict[str, Any]], runs: dict[str, Run]) -> ArmResults:
    passes = defaultdict(list)
    for job in jobs:
        if job["status"] == "finished":
            passes[job["repeat"], job["seed"]].append(runs[job["path"]])
    return ArmResults(name, list(passes.values()), _unfinished(jobs))


def _unfinished(jobs: list[dict[str, Any]]) -> str:
    states = Counter(job["status"] for job in jobs if job["status"] != "finished")
    counts = listed([f"{n} {state}" for state, n in states.items()])
    return counts and f"{counts} of {counted(len(jobs), 'job')}"
