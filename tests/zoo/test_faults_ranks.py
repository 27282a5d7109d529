"""One of a run's processes dies. The others end, and the same command resumes."""

import signal
import socket
import subprocess
from datetime import timedelta
from pathlib import Path

import torch

from lightning_zoo.methods.pain.mir import MIR
from zoo.processes import Command, before_writing, kill, needs_linux
from zoo.studies import checkpoint, fit_arguments, same_weights

pytestmark = needs_linux

# Every process loads a plug-in, so it can reach those that DDP starts.
FAULT = """
import os, signal
from lightning_zoo.methods.pain.wsdaor import WSDAOR

def on_train_epoch_start(self):
    if self.current_epoch == int(os.environ.get("EPOCH", -1)):
        exec(os.environ.get(f"RANK_{self.global_rank}_DOES", ""))

WSDAOR.on_train_epoch_start = on_train_epoch_start
"""
KILL, RAISE, SLEEP = "os.kill(os.getpid(), signal.SIGKILL)", "1 / 0", "signal.pause()"
TWO = ("--trainer.accelerator", "cpu", "--trainer.devices", 2)


def launched_from_outside(arguments, setup=None, **environment):
    """As torchrun or SLURM would, which here also saves the second process its imports."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        environment |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    commands = [Command(*arguments, setup=setup, LOCAL_RANK=rank, **environment) for rank in "01"]
    return [command.wait() for command in commands]


def die_once_the_other_is_started():
    class Started(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            if "LOCAL_RANK" in (options.get("env") or {}):
                kill()

    subprocess.Popen = Started


def test_whichever_process_dies_the_run_ends_and_resumes(ward, tmp_path):
    (tmp_path / "fault.py").write_text(FAULT)
    options = ("--data.target", ward, *TWO, "--trainer.max_epochs", 4, "--plugin", "fault.py")
    arguments = fit_arguments(run := tmp_path / "run", *options)

    # In neither case is there a broken connection to tell the second process.
    assert Command(*arguments, setup=die_once_the_other_is_started).wait().status == -signal.SIGKILL
    ending = Command(*arguments, EPOCH="1", RANK_0_DOES=RAISE, RANK_1_DOES=SLEEP).wait()
    assert ending.status == 1 and "ZeroDivisionError" in ending.text

    ending = Command(*arguments, EPOCH="2", RANK_1_DOES=KILL).wait()
    # Now and then Lightning's watcher is the first to notice.
    assert ending.status and ("rank 1 was killed by signal 9" in ending.text or "with code -9" in ending.text)
    first, second = launched_from_outside(arguments, EPOCH="3", RANK_1_DOES=RAISE)
    assert first.status and "ZeroDivisionError" in second.text
    assert checkpoint(run, "last")["epoch"] == 2
    first, second = launched_from_outside(arguments, before_writing("last.ckpt", kill))
    assert first.status == -signal.SIGKILL and second.status

    for own in (arguments, fit_arguments(tmp_path / "unbroken", *options)):
        assert [ending.status for ending in launched_from_outside(own)] == [0, 0]
    assert same_weights(run, tmp_path / "unbroken", "last") and same_weights(run, tmp_path / "unbroken", "best")


def note_the_patience():
    def on_train_start(self):
        backend = torch.distributed.group.WORLD._get_backend(self.device)
        Path(f"days-{self.global_rank}").write_text(str(backend.options._timeout / timedelta(days=1)))

    MIR.on_train_start = on_train_start


def test_the_others_wait_days_for_a_solve(ward, tmp_path):
    options = ("--data.target", ward, *TWO, "--model.sharpness", "[1]", "--model.penalty", "[1]")
    endings = launched_from_outside(fit_arguments("run", *options, recipe="recipes/mir.yaml"), note_the_patience)
    assert [ending.status for ending in endings] == [0, 0], endings
    assert float((tmp_path / "days-1").read_text()) > 1


def test_a_frame_backbone_trains_on_two_processes_without_a_warning(ward):
    options = ("--data.target", ward, *TWO, "--model.frames_per_clip", 32)  # fewer take another kernel
    for ending in launched_from_outside(fit_arguments("run", *options, recipe="recipes/cnn_lstm.yaml")):
        assert ending.status == 0 and "strides" not in ending.text, ending.text
