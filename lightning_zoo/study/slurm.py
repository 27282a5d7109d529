"""Jobs on a SLURM cluster, through submitit."""

import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveInt

from lightning_zoo.runs.files import write_text
from lightning_zoo.study import worker
from lightning_zoo.study.jobs import Job
from zoo_data.errors import InputError

CLUSTER = "slurm"
POLL_SECONDS = 2
MOST_TIMEOUTS = 20


@dataclass(frozen=True)
class Slurm:
    """What each job asks for. `time` is in minutes, `cpus` is for each process, `gpus` and `memory` for each node."""

    partition: str | None = None
    account: str | None = None
    time: PositiveInt = 240
    cpus: PositiveInt = 4
    gpus: NonNegativeInt | None = None
    memory: PositiveInt = 16


@dataclass(frozen=True)
class _Fit:
    folder: Path

    def __call__(self) -> int:
        worker.log_to(self.folder)
        return worker.run(self.folder)

    def checkpoint(self) -> Any:
        """Has submitit requeue a job that is preempted or out of time. `fit` then resumes from its folder."""
        return _submitit().helpers.DelayedSubmission(self)


class SlurmRunner:
    def __init__(self, slurm: Slurm, at_once: int) -> None:
        self.slurm, self.at_once, self.running = slurm, at_once, dict[Job, Any]()
        self.submitit = _submitit()
        if CLUSTER == "slurm" and not shutil.which("sbatch"):
            raise InputError("There is no sbatch on this machine. Run this on the cluster, or leave out --slurm.")

    def start(self, job: Job) -> None:
        assert job.folder
        files = job.folder / "slurm"
        executor = self.submitit.AutoExecutor(files, cluster=CLUSTER, slurm_max_num_timeout=MOST_TIMEOUTS)
        self.running[job] = self._left_running(files) or self._submit(job, executor, files)

    def _left_running(self, files: Path) -> Any:
        """The job of a study that was killed before it could cancel it."""
        if not (files / "id").exists():
            return None
        queued = subprocess.run(["squeue", "--noheader", "--me", "--format=%i"], capture_output=True, text=True)
        if queued.returncode:
            raise InputError(f"squeue cannot say whether it still runs: {' '.join(queued.stderr.split())}")
        number = (files / "id").read_text()
        return self.submitit.SlurmJob(files, number) if number in queued.stdout.split() else None

    def _submit(self, job: Job, executor: Any, files: Path) -> Any:
        assert job.folder
        slurm, variant = self.slurm, job.variant
        trainer = variant.settings["trainer"]
        on_cpu = trainer["accelerator"] == "cpu" or not variant.recipe.model.by_gradient
        gpus = (0 if on_cpu else variant.devices) if slurm.gpus is None else slurm.gpus
        executor.update_parameters(
            name="lightning-zoo",
            timeout_min=slurm.time,
            nodes=trainer["num_nodes"],
            tasks_per_node=variant.devices,
            cpus_per_task=slurm.cpus,
            mem_gb=slurm.memory,
            slurm_gpus_per_node=gpus or None,
            slurm_partition=slurm.partition,
            slurm_account=slurm.account,
            stderr_to_stdout=True,
        )
        worker.start_log(job.folder)
        try:
            submitted = executor.submit(_Fit(job.folder))
        except self.submitit.core.utils.FailedJobError as error:
            raise InputError(f"SLURM refused it: {' '.join(str(error).split())}") from None
        write_text(files / "id", submitted.job_id)
        return submitted

    def ended(self) -> dict[Job, str]:
        time.sleep(POLL_SECONDS)
        over = {job: self.running.pop(job) for job, submitted in list(self.running.items()) if submitted.done()}
        return {job: f"SLURM's job {own.job_id} ended as {own.state}." for job, own in over.items()}

    def stop(self) -> None:
        for submitted in self.running.values():
            submitted.cancel(check=False)


def _submitit() -> Any:
    try:
        import submitit
    except ImportError:
        raise InputError('--slurm needs submitit. Install it with: pip install ".[slurm]"') from None
    return submitit
