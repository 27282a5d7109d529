"""The processes of one run: they find the same folder, and none outlives the others."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lightning import Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException

from zoo_data.errors import InputError
from zoo_data.system.processes import end_with_parent, handing_on

# DDP runs the whole command again in each further process.
FOLDER, FIRST_PROCESS = "LIGHTNING_ZOO_RUN_FOLDER", "LIGHTNING_ZOO_FIRST_PROCESS"
SECONDS_TO_EXIT = 5


def join_first_process() -> str | None:
    """The run's folder, if this is one of its further processes."""
    if first := os.environ.get(FIRST_PROCESS):
        end_with_parent(int(first))
    return os.environ.get(FOLDER)


def launched_from_outside(trainer: Trainer) -> bool:
    return trainer.num_nodes > 1 or trainer.strategy.cluster_environment.creates_processes_externally  # type: ignore[attr-defined]


@contextmanager
def ending_together(trainer: Trainer, folder: Path) -> Iterator[None]:
    """Round `trainer.fit`, which by itself leaves processes behind after an error, and exits with 0 on SIGTERM."""
    try:
        with handing_on(**{FOLDER: str(folder), FIRST_PROCESS: str(os.getpid())}):
            yield
    except BaseException as error:
        started: list[subprocess.Popen] = getattr(trainer.strategy.launcher, "procs", [])
        others = started.copy()
        started.clear()  # or Lightning's watcher would answer their end by killing this process
        lost = isinstance(error, RuntimeError) and _first_to_fail(others)
        for process in others:
            process.kill()
            process.wait()
        if lost:
            raise InputError(f"{lost}. The same command with --out {folder} resumes the run.") from None
        if isinstance(error, SIGTERMException):
            raise SystemExit(128 + signal.SIGTERM) from None
        if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def _first_to_fail(others: list[subprocess.Popen]) -> str | None:
    """A process that fails closes its connections, which is all that the first one hears of it, and then exits."""
    for process in others:
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_EXIT / len(others))
    for rank, process in enumerate(others, 1):
        if code := process.poll():
            how = f"was killed by signal {-code}, perhaps for want of memory" if code < 0 else "failed as shown above"
            return f"The process of rank {rank} {how}"
    return None
