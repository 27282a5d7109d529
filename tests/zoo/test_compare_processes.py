"""Killed studies, requeued jobs, several devices and several nodes."""

import multiprocessing
import os
import socket
import subprocess
import sys

import pytest
from filelock import FileLock

from lightning_zoo.registry import METHODS
from lightning_zoo.study import local, slurm
from zoo.comparing import EIGENIMAGE, WSDAOR, compare, compare_arguments, finished, jobs, study_file, wait_for
from zoo.processes import Command, needs_linux
from zoo.studies import fit_arguments, refusal, same_weights, table

# Each plug-in acts once, when a job has saved its first epoch.
AFTER_AN_EPOCH = """
import os, signal, time
from pathlib import Path

from lightning_zoo import register
from lightning_zoo.methods.pain.wsdaor import WSDAOR

@register("{name}", paper="", supervision=("window",))
class Interrupted(WSDAOR):
    def on_train_epoch_start(self):
        if self.current_epoch == 1 and not Path("reached").exists():
            Path("reached").touch()
            {action}
"""


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """The arm of a method that does something after its first epoch, once."""
    monkeypatch.setattr(METHODS, "members", METHODS.all())

    def arm(name, action):
        (tmp_path / "plugin.py").write_text(AFTER_AN_EPOCH.format(name=name, action=action))
        small = {"i3d_width": 0.125, "i3d_blocks": ["3b"], "i3d_stem": [3, 3, 3], "hidden": 8}
        recipe = {"plugin": "plugin.py", "model": {"class_path": name, "init_args": small}}
        return {"recipe": str(study_file(tmp_path / "recipe.yaml", **recipe)[1]), "options": {"trainer.max_epochs": 2}}

    return arm


def test_a_killed_script_takes_its_jobs_along_and_the_same_command_carries_on(ward, tmp_path, interrupted):
    arms = {"quick": EIGENIMAGE, "slow": interrupted("stalls", "time.sleep(3600)")}
    out, options = tmp_path / "study", ("--data.target", ward, "--logging.wandb", "offline")
    arguments = (*study_file(tmp_path / "study.yaml", arms=arms), *options)
    # With no `__main__` guard.
    (tmp_path / "script.py").write_text("import sys, lightning_zoo\nlightning_zoo.compare(*sys.argv[2:])")
    script = subprocess.Popen([sys.executable, "script.py", *map(str, compare_arguments(out, *arguments))])
    try:
        wait_for(lambda: (tmp_path / "reached").exists() or script.poll() is not None)
        assert "Another compare is at work" in refusal(*compare_arguments(out, *arguments))
    finally:
        script.kill()
        script.wait()
    before, slow = finished(out), jobs(out, "slow")[0]["folder"]
    with FileLock(slow / ".lock", timeout=600):  # which the job holds as long as it lives
        assert [job["status"] for job in jobs(out)] == ["finished", "waiting"]

    study_file(tmp_path / "study.yaml", arms={"quick": arms["quick"], "renamed": arms["slow"]})
    compare(out, *arguments)
    assert finished(out).keys() == {*before, slow} and before.items() <= finished(out).items()
    assert "Resuming" in (slow / "job.log").read_text(encoding="utf-8")
    ids = [file.name for file in slow.glob("logs/wandb/offline-run-*/*.wandb")]
    assert len(ids) == 2 and len(set(ids)) == 1


def test_ctrl_c_ends_the_running_jobs(ward, tmp_path, interrupted, monkeypatch):
    def interrupt(runner):
        wait_for((tmp_path / "reached").exists)
        raise KeyboardInterrupt

    monkeypatch.setattr(local.LocalRunner, "ended", interrupt)
    study = study_file(tmp_path / "study.yaml", arms={"slow": interrupted("waits", "time.sleep(3600)")})
    compare(tmp_path / "study", *study, "--data.target", ward, status=130)
    assert not multiprocessing.active_children()
    assert [job["status"] for job in jobs(tmp_path / "study")] == ["waiting"]


def test_jobs_side_by_side_get_different_gpus(ward, tmp_path, interrupted, monkeypatch):
    monkeypatch.setattr(local, "visible_gpus", lambda: ["7", "9"])
    arm = interrupted("looks", "pass")
    with (tmp_path / "plugin.py").open("a") as plugin:
        plugin.write("print('GPU', os.environ.get('CUDA_VISIBLE_DEVICES'))\n")
    study = study_file(tmp_path / "study.yaml", arms={"looks": arm})
    compare(
        tmp_path / "study", *study, "--data.target", ward, "--seeds", 2, "--jobs", 2, "--trainer.accelerator", "cpu"
    )
    logs = [(job["folder"] / "job.log").read_text(encoding="utf-8") for job in jobs(tmp_path / "study")]
    assert "GPU 7" in logs[0] and "GPU 9" in logs[1]


@pytest.mark.skipif(os.name != "posix", reason="submitit needs POSIX signals")
def test_a_job_that_submitit_requeues_resumes(ward, tmp_path, interrupted, monkeypatch):
    pytest.importorskip("submitit")
    monkeypatch.setattr(slurm, "CLUSTER", "local")
    arms = {"preempted": interrupted("preempted", "signal.raise_signal(signal.SIGUSR2)")}
    study = study_file(tmp_path / "study.yaml", arms=arms)
    compare(tmp_path / "study", *study, "--data.target", ward, "--slurm.partition", "short", "--slurm.time", 30)
    log = (jobs(tmp_path / "study")[0]["folder"] / "job.log").read_text(encoding="utf-8")
    assert log.index("Training in") < log.index("Requeued job") < log.index("Resuming")


@needs_linux
def test_two_launchers_on_loopback_train_as_a_job_with_two_devices_does(ward, tmp_path):
    options = ("--data.target", ward, "--trainer.accelerator", "cpu", "--trainer.max_epochs", 1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    launch = fit_arguments(tmp_path / "nodes", *options, "--trainer.num_nodes", 2)
    launchers = [Command(*launch, **meeting, NODE_RANK=str(rank)) for rank in range(2)]
    try:
        assert [launcher.wait().status for launcher in launchers] == [0, 0]
    finally:
        for launcher in launchers:
            launcher.process.kill()

    compare(tmp_path / "study", WSDAOR, *options, "--trainer.devices", 2)
    job = jobs(tmp_path / "study")[0]["folder"]
    assert same_weights(job, tmp_path / "nodes")
    assert table(job / "predictions.csv").equals(table(tmp_path / "nodes/predictions.csv"))
