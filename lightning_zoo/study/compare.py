"""`lightning compare`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lightning_zoo.options import Option, checked_options
from lightning_zoo.reports.files import REPORT_FILES, require_renewable, write_report
from lightning_zoo.reports.findings import ignored_split
from lightning_zoo.runs.files import read_versioned
from lightning_zoo.runs.folder import RESULT_FILES, exclusive, require_free
from lightning_zoo.study import preflight, worker
from lightning_zoo.study.arms import make_arms
from lightning_zoo.study.design import read_design
from lightning_zoo.study.jobs import INDEX, RUNS, Job, Study
from lightning_zoo.study.local import LocalRunner
from lightning_zoo.study.passes import make_trials
from lightning_zoo.study.schedule import Schedule
from lightning_zoo.study.slurm import Slurm, SlurmRunner
from lightning_zoo.study.summary import log_leaderboard, print_leaderboard
from lightning_zoo.training.option_names import full_names
from lightning_zoo.training.quiet import quiet_lightning
from zoo_data.errors import InputError
from zoo_data.system.terminal import console, some_of, spinner


@quiet_lightning()
def compare_recipes(
    recipes: Sequence[str], options: Sequence[Option], choices: dict[str, Any], out: Path, jobs: int | None, slurm: bool
) -> Path:
    """`choices` overrule a study file's. If jobs fail, the others still finish, and then the failures are raised."""
    asked = {name.removeprefix("slurm."): value for name, value in options if name.startswith("slurm.")}
    cluster = Slurm(**checked_options(Slurm, asked, "--slurm.")) if slurm or asked else None
    design = read_design(recipes, full_names([own for own in options if not own[0].startswith("slurm.")]), choices)
    if (out / INDEX).exists():
        read_versioned(out / INDEX)
    else:
        require_free(out, (*RESULT_FILES, *REPORT_FILES, "config.yaml"))
    require_renewable(out)
    arms = make_arms(design)
    with spinner("Reading labels and checking footage"):
        study = Study(design.name, out, arms, make_trials(design, arms), design.metric)
    runner = SlurmRunner(cluster, jobs or len(study.jobs)) if cluster else LocalRunner(min(jobs or 1, len(study.jobs)))
    preflight.check(study, here=not cluster)
    with exclusive(out, f"Another compare is at work in {out}. Wait for it, or choose another --out."):
        done = sum(job.status == "finished" for job in study.jobs)
        console().print(f"{design.name}: {len(arms)} arm(s), {len(study.jobs)} jobs, {done} finished already.")
        if study.ignored_split is not None:
            console().print(ignored_split(study.ignored_split))
        if not cluster:  # a login node is no place for heavy work
            preflight.fetch(study)
        for name in REPORT_FILES:  # they tell of the study as it was
            (out / name).unlink(missing_ok=True)
        study.update()
        Schedule(study, runner).run()
        _report(study)
    return out


def _report(study: Study) -> None:
    failed = [job for job in study.jobs if job.status == "failed"]
    try:
        results = write_report([study.out], study.out)
    except InputError as error:
        if not failed:
            raise
        console().print(f"There is no report: {error}")
    else:
        print_leaderboard(results)
        console().print(f"\nFiles: {study.out} ({', '.join(REPORT_FILES)} and {RUNS}/)")
        log_leaderboard(study, results)
    if failed:
        raise InputError(
            f"{len(failed)} of {len(study.jobs)} jobs failed. The same command tries them again:"
            f"{some_of(_failures(failed), 10)}"
        )


def _failures(failed: list[Job]) -> list[str]:
    alike = defaultdict(list)
    for job in failed:
        alike[job.arm.name, job.problem].append(job)
    lines = []
    for job, *others in alike.values():
        more = f", and {len(others)} more of this arm" if others else ""
        log = f"\n    See {job.folder / worker.LOG}" if job.folder and (job.folder / worker.LOG).exists() else ""
        lines.append(f"{job.label}{more}: {job.problem}{log}")
    return lines
