"""Real, killable commands at a fraction of the cost: each is forked from a server that has imported Lightning."""

import importlib.util
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from lightning_zoo.cli import main

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="these processes are forked, and get POSIX signals")
PATIENCE_SECONDS = 300


@dataclass
class Ending:
    status: int
    text: str


class Command:
    """`setup` runs first, inside the new process."""

    def __init__(self, *arguments, setup=None, **environment):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["lightning_zoo.study.local", "lightning_zoo.training.fit", "timm", "pytest"])
        self.output, writer = context.Pipe(duplex=False)
        given = [str(argument) for argument in arguments], os.environ | environment, writer, setup
        self.process = context.Process(target=_work, args=given)
        self.process.start()
        writer.close()

    def wait(self):
        """Whatever the command starts inherits its output, so that ends only once no orphan is left."""
        text = b""
        while self.output.poll(PATIENCE_SECONDS):
            if not (more := os.read(self.output.fileno(), 1 << 16)):
                self.process.join()
                return Ending(self.process.exitcode, text.decode())
            text += more
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        pytest.fail(f"The command hangs, or has left a process behind:\n{text.decode()}")


def _work(arguments, environment, output, setup):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.dont_write_bytecode = True
    # From these two, DDP makes the command line of its further processes.
    sys.argv, sys.modules["__main__"].__spec__ = ["lightning", *arguments], importlib.util.find_spec("lightning_zoo")
    if setup:
        setup()
    sys.exit(main(arguments))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def ctrl_c():
    os.killpg(0, signal.SIGINT)  # a terminal sends it to all of the command's processes


def before_writing(pattern, action, count=1):
    """A setup that acts when the draft of the `count`th such file is about to take its name."""
    return partial(_watch, pattern, action, count)


def _watch(pattern, action, count):
    seen = []

    def hook(event, arguments):
        if event == "os.rename" and Path(arguments[1]).match(pattern):
            seen.append(arguments[1])
            if len(seen) == count:
                action()

    sys.addaudithook(hook)


def no_room_beyond(size):
    """A setup under which larger files fail as on a full disk. It needs no privileges."""
    return partial(_limit, size)


def _limit(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
