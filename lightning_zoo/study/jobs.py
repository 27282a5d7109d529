"""Every run of a study: its folder, its recipe and how far it has come."""

import re
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from lightning_zoo.runs.files import FORMAT, read_versioned, write_json
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.recipe_files import read_recipe, write_recipe
from lightning_zoo.study.arms import Arm, Variant
from lightning_zoo.study.identity import file_identity, inputs_identity, settings_identity
from lightning_zoo.study.passes import Trial, ignored_split
from lightning_zoo.study.worker import RECIPE
from lightning_zoo.training.loggers import lasting_id
from zoo_data.system.files import digest

INDEX, RUNS = "study.json", "runs"
Status = Literal["waiting", "running", "finished", "failed"]
ADOPTED = ("backbone", "standardise")  # which `fit` may have taken from the ancestor
SETTLED = ("finished", "failed")


@dataclass(eq=False)
class Job:
    """`folder` is None until all that the job depends on is known, which includes its ancestor's weights."""

    arm: Arm
    variant: Variant
    trial: Trial
    status: Status = "waiting"
    folder: Path | None = None
    ancestor: Path | None = None
    problem: str = ""
    metrics: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        sweep, trial = self.variant.sweep, self.trial
        value = f" ({sweep['option']} {sweep['value']})" if sweep else ""
        repeat = f", repeat {trial.repeat}" if trial.repeat else ""
        return f"{self.arm.name}{value}{repeat}, fold {trial.fold}, seed {trial.seed}"

    def look_for_result(self) -> bool:
        if self.folder and (file := RunFolder(self.folder).metrics).exists():
            self.status, self.metrics = "finished", read_versioned(file)
        return self.status == "finished"

    def fail(self, problem: str) -> None:
        self.status, self.problem = "failed", problem


class Study:
    """A run's folder ends in a digest of all that its result depends on. So a change makes a new folder beside the
    old one, and a job whose digest is there already is not run again, whatever its arm is called now."""

    def __init__(self, name: str, out: Path, arms: list[Arm], trials: list[Trial], metric: str | None) -> None:
        self.name, self.out, self.metric = name, out, metric
        self.ignored_split = ignored_split(arms, trials)
        variants = [variant for arm in arms for variant in arm.variants]
        self.inputs = {variant: inputs_identity(variant.recipe, variant.settings) for variant in variants}
        self.rivals = {(arm.name, t): [Job(arm, v, t) for v in arm.variants] for t in trials for arm in arms}
        self.jobs = [job for rivals in self.rivals.values() for job in rivals]
        self.folders = {path.name.rpartition("-")[2]: path for path in sorted(out.glob(f"{RUNS}/*/*-*"))}
        self._place_all()

    @cached_property
    def group(self) -> str:
        """Of the study's runs in W&B."""
        return f"{self.name[:80]} {lasting_id(self.out / 'logs')}"

    def update(self) -> None:
        """Take in the jobs that have ended, and write the index."""
        self._place_all()
        runs = [self._entry(job, job is best) for own in self.rivals.values() for best in [_best(own)] for job in own]
        about = {"format": FORMAT, "name": self.name, "metric": self.metric, "ignored_split": self.ignored_split}
        write_json(self.out / INDEX, about | {"runs": runs})

    def _place_all(self) -> None:
        while sum(self._place(job) for job in self.jobs if job.status == "waiting" and not job.folder):
            pass  # placing one job may free those that start from it

    def _place(self, job: Job) -> bool:
        if job.arm.start_from:
            ancestor = _best(self.rivals[job.arm.start_from, job.trial])
            if ancestor.status not in SETTLED:
                return False
            if ancestor.status == "failed":
                job.fail(f"It starts from '{ancestor.arm.name}', which failed.")
                return True
            job.ancestor = ancestor.folder
        start = job.ancestor and file_identity(job.ancestor)
        key = digest((settings_identity(self._settings(job)), self.inputs[job.variant], start))[:12]
        job.folder = self.folders.setdefault(key, self._new_folder(job, key))
        job.look_for_result()
        return True

    def _new_folder(self, job: Job, key: str) -> Path:
        arm = re.sub(r"\W+", "-", job.arm.name)[:40].strip("-").lower() or "arm"
        repeat = f"repeat{job.trial.repeat}-" if job.trial.repeat else ""
        return self.out / RUNS / arm / f"{repeat}fold{job.trial.fold}-seed{job.trial.seed}-{key}"

    def _entry(self, job: Job, chosen: bool) -> dict[str, Any]:
        trial, folder = job.trial, job.folder or self._new_folder(job, "waiting")
        return {
            "arm": job.arm.name,
            "fold": trial.fold,
            "repeat": trial.repeat,
            "seed": trial.seed,
            "path": folder.relative_to(self.out).as_posix(),
            "sweep": job.variant.sweep,
            "curve": job.arm.curve,
            "chosen": chosen,
            "status": job.status if job.status in SETTLED else "waiting",
        }

    def _settings(self, job: Job) -> dict[str, Any]:
        settings, trial = deepcopy(job.variant.settings), job.trial
        settings["seed_everything"] = trial.seed
        settings["data"] |= {"val": trial.split["val"], "test": trial.split["test"]}
        return settings

    def has_changed(self, variant: Variant) -> bool:
        return inputs_identity(variant.recipe, variant.settings) != self.inputs[variant]

    def write_recipe(self, job: Job) -> None:
        """The recipe as it was when the study began, so that editing its file meanwhile changes nothing."""
        assert job.folder
        settings, trial = self._settings(job), job.trial
        if job.ancestor:
            settings["model"]["init_args"]["init_from"] = str(job.ancestor)
        tags = [settings["model"]["class_path"], f"fold {trial.fold}", f"seed {trial.seed}", f"repeat {trial.repeat}"]
        name = f"{job.arm.name}, fold {trial.fold}, seed {trial.seed}"
        settings["logging"] |= {"group": self.group, "name": name, "tags": tags}
        job.folder.mkdir(parents=True, exist_ok=True)
        write_recipe(job.folder / RECIPE, settings)
        if (begun := RunFolder(job.folder).config).exists():
            # Only logging and the ancestor's place can have changed under one digest. Neither should bar resuming.
            earlier = read_recipe(begun)["model"]["init_args"]
            settings["model"]["init_args"] |= {name: earlier[name] for name in ADOPTED if name in earlier}
            write_recipe(begun, settings)


def _best(rivals: list[Job]) -> Job:
    """The value of a sweep that validation picks. While any is unfinished, nothing is picked and that one stands in."""

    def loss(job: Job) -> float:
        validation = job.metrics["validation"]
        if validation["score"] is None:
            return float("inf")
        return validation["score"] if validation["mode"] == "min" else -validation["score"]

    unsettled = [job for job in rivals if job.status not in SETTLED]
    finished = [job for job in rivals if job.status == "finished"]
    return unsettled[0] if unsettled else min(finished, key=loss, default=rivals[0])
