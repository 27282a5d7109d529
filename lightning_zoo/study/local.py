"""Jobs as processes of this machine, each on its share of the cores and GPUs."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import ModuleType

import cv2
import loky
import torch
from threadpoolctl import threadpool_limits

from lightning_zoo.devices import cuda_works
from lightning_zoo.study import worker
from lightning_zoo.study.jobs import Job


class LocalRunner:
    def __init__(self, at_once: int) -> None:
        self.at_once, self.running = at_once, dict[Job, BaseProcess]()
        self.gpus_of: dict[Job, list[str]] = {}
        self.threads = max(1, min(torch.get_num_threads(), loky.cpu_count() // at_once))
        self.gpus = visible_gpus()
        # A server imports Lightning once, and forks each job before any thread or GPU is in use. Elsewhere than on
        # Linux, forking is unsafe or missing.
        self.context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        self.context.set_forkserver_preload([__name__, "lightning_zoo.training.fit", "timm"])

    def start(self, job: Job) -> None:
        assert job.folder
        busy = [gpu for other in self.running for gpu in self.gpus_of[other]]
        gpus = sorted(self.gpus, key=busy.count)[: job.variant.devices]
        threads = str(max(1, self.threads // job.variant.devices))
        # Inside an allocation, Lightning would otherwise wait for srun to start a job's further processes.
        environment = {name: value for name, value in os.environ.items() if name != "SLURM_NTASKS"}
        environment |= dict.fromkeys(["OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], threads)
        if gpus:
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        worker.start_log(job.folder)
        process = self.context.Process(target=_work, args=(job.folder, environment, job.variant.devices))  # type: ignore[attr-defined]
        # A new process would run the user's script again, which then would need a `__main__` guard.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            process.start()
        finally:
            sys.modules["__main__"] = script
        self.running[job], self.gpus_of[job] = process, gpus

    def ended(self) -> dict[Job, str]:
        """Wait a little, and return the jobs that have ended, each with how."""
        over = wait([process.sentinel for process in self.running.values()], timeout=1)
        return {job: self._end(job) for job, own in list(self.running.items()) if own.sentinel in over}

    def stop(self) -> None:
        for job, process in list(self.running.items()):
            process.kill()
            self._end(job)

    def _end(self, job: Job) -> str:
        process = self.running.pop(job)
        process.join()
        assert process.pid and process.exitcode is not None
        if os.name == "posix":
            _kill_tree(process.pid)  # DDP's further ranks
        if (code := process.exitcode) < 0:
            return f"It was killed by signal {-code}, perhaps for want of memory."
        return f"It exited with {code}."


def visible_gpus() -> list[str]:
    numbers = [str(number) for number in range(torch.cuda.device_count() if cuda_works() else 0)]
    return os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(numbers)).split(",")[: len(numbers)]


def _work(folder: Path, environment: dict[str, str], devices: int) -> None:
    if os.name == "posix":
        os.setsid()  # so that all its processes can be ended together, and Ctrl-C goes to the study alone
    threading.Thread(target=_die_with_study, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    worker.log_to(folder)
    if devices > 1:  # DDP starts each further rank by running the command line again
        sys.exit(subprocess.call([sys.executable, "-m", "lightning_zoo", *worker.fit_arguments(folder)]))
    threads = int(environment["OMP_NUM_THREADS"])
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    with threadpool_limits(threads):
        sys.exit(worker.run(folder))


def _die_with_study() -> None:
    study = multiprocessing.parent_process()
    assert study
    study.join()
    _kill_tree(os.getpid())


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
