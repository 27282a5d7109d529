"""Run a study's unfinished jobs, and show how far it is."""

import time
from collections import defaultdict
from datetime import timedelta
from functools import cache
from statistics import fmean

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from lightning_zoo.study import worker
from lightning_zoo.study.arms import Variant
from lightning_zoo.study.jobs import SETTLED, Job, Study
from lightning_zoo.study.local import LocalRunner
from lightning_zoo.study.slurm import SlurmRunner
from zoo_data.errors import InputError
from zoo_data.system.files import digest
from zoo_data.system.terminal import console


class Schedule:
    def __init__(self, study: Study, runner: LocalRunner | SlurmRunner) -> None:
        self.study, self.runner = study, runner
        self.started: dict[Job, float] = {}
        self.seconds: dict[Job, float] = {}
        self.features = {variant: _features(variant) for variant in study.inputs}
        self.cached = set[object]()
        terminal = console(stderr=True)
        columns = TextColumn("Jobs"), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
        self.bar = Progress(*columns, console=terminal, transient=True, disable=not terminal.is_terminal)

    def run(self) -> None:
        jobs = self.study.jobs
        task = self.bar.add_task("", total=len(jobs))
        try:
            with self.bar:
                while any(job.status not in SETTLED for job in jobs):
                    self._start_more()
                    self.bar.update(task, completed=self._settled(), description=self._time_left())
                    for job, how in self.runner.ended().items():
                        self.seconds[job] = time.monotonic() - self.started.pop(job)
                        assert job.folder
                        self._settle(job, None if job.look_for_result() else worker.complaint(job.folder) or how)
        finally:
            self.runner.stop()

    def _start_more(self) -> None:
        has_changed = cache(self.study.has_changed)
        for job in self.study.jobs:
            if len(self.started) == self.runner.at_once:
                return
            if job.status != "waiting" or not job.folder or any(self._waits_for(job, other) for other in self.started):
                continue
            try:
                if has_changed(job.variant):  # the result would be filed under what they were
                    raise InputError("Its labels, videos or weights have changed since the study began.")
                self.study.write_recipe(job)
                self.runner.start(job)
            except InputError as error:
                self._settle(job, str(error))
            else:
                job.status, self.started[job] = "running", time.monotonic()

    def _waits_for(self, job: Job, running: Job) -> bool:
        """Two arms may hold the very same job, and the first job that needs some features caches them for all."""
        shared = self.features[job.variant] & self.features[running.variant]
        return job.folder == running.folder or bool(shared - self.cached)

    def _settle(self, job: Job, problem: str | None) -> None:
        for twin in self.study.jobs:
            if twin.folder == job.folder and not twin.look_for_result():
                twin.fail(problem or "")
        if problem is None:
            self.cached |= self.features[job.variant]
        self.study.update()
        outcome = f"failed: {problem}" if problem else f"took {_span(self.seconds[job])}."
        self.bar.console.print(f"[{self._settled()}/{len(self.study.jobs)}] {job.label} {outcome} {self._time_left()}")

    def _settled(self) -> int:
        return sum(job.status in SETTLED for job in self.study.jobs)

    def _time_left(self) -> str:
        """A job is taken to last as long as the finished ones of its arm, or else of all arms."""
        times = defaultdict(list)
        for job in self.study.jobs:
            if job.status == "finished":
                times[job.arm].append(self.seconds.get(job) or job.metrics["training_seconds"])
        means, now = {arm: fmean(own) for arm, own in times.items()}, time.monotonic()
        unsettled = [job for job in self.study.jobs if job.status not in SETTLED]
        if not (means and unsettled):
            return ""
        usual = fmean(means.values())
        left = [max(0, means.get(job.arm, usual) - (now - self.started.get(job, now))) for job in unsettled]
        return f"About {_span(max(sum(left) / self.runner.at_once, *left))} left."


def _features(variant: Variant) -> set[object]:
    """Stands for what a method without gradients caches: features of its own, and those of --model.features."""
    if variant.recipe.model.by_gradient:
        return set()
    options, data = variant.settings["model"]["init_args"], variant.settings["data"]
    return {variant, digest((options.get("features", options), data["target"], data["size"]))}


def _span(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
