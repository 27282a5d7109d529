"""`lightning compare`."""

from collections import defaultdict
from pathlib import Path

import lightning_zoo
from lightning_zoo.dashboard.answer import ignored_split
from lightning_zoo.dashboard.files import REPORT_FILES, require_renewable
from lightning_zoo.dashboard.runs import read_versioned
from lightning_zoo.runs.folder import RESULT_FILES, exclusive, require_free
from lightning_zoo.runs.quiet import quiet_lightning
from lightning_zoo.study import preflight, worker
from lightning_zoo.study.arguments import Request, parse
from lightning_zoo.study.arms import make_arms
from lightning_zoo.study.jobs import INDEX, RUNS, Job, Study
from lightning_zoo.study.local import LocalRunner
from lightning_zoo.study.passes import make_trials
from lightning_zoo.study.schedule import Runner, Schedule
from lightning_zoo.study.slurm import SlurmRunner
from lightning_zoo.study.summary import log_leaderboard, print_leaderboard
from zoo_data.errors import InputError
from zoo_data.terminal import console, some_of, spinner


@quiet_lightning()
def compare(*arguments: str | Path) -> Path:
    """Run every arm on the same folds, report, and return the study's folder. The arguments are the command's.

    If jobs fail, the others still finish, and then `InputError` lists the failures.
    """
    request = parse([str(argument) for argument in arguments])
    design, out = request.design, request.out
    if (out / INDEX).exists():
        read_versioned(out / INDEX)
    else:
        require_free(out, (*RESULT_FILES, *REPORT_FILES, "config.yaml"))
    require_renewable(out)
    arms = make_arms(design)
    with spinner("Reading labels and checking footage"):
        study = Study(design.name, out, arms, make_trials(design, arms), design.metric)
    runner = _runner(request, study)
    preflight.check(study, here=not request.slurm)
    with exclusive(out, f"Another compare is at work in {out}. Wait for it, or choose another --out."):
        done = sum(job.status == "finished" for job in study.jobs)
        console().print(f"{design.name}: {len(arms)} arm(s), {len(study.jobs)} jobs, {done} finished already.")
        if study.ignored_split is not None:
            console().print(ignored_split(study.ignored_split))
        if not request.slurm:  # a login node is no place for heavy work
            preflight.fetch(study)
        for name in REPORT_FILES:  # they tell of the study as it was
            (out / name).unlink(missing_ok=True)
        study.update()
        Schedule(study, runner).run()
        _conclude(study)
    return out


def _runner(request: Request, study: Study) -> Runner:
    if request.slurm:
        return SlurmRunner(request.slurm, request.jobs or len(study.jobs))
    return LocalRunner(min(request.jobs or 1, len(study.jobs)))


def _conclude(study: Study) -> None:
    failed = [job for job in study.jobs if job.status == "failed"]
    try:
        results = lightning_zoo.report(study.out, out=study.out)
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
