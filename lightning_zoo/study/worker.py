"""One job, from inside its own process: on this machine or on a cluster's node."""

import logging
import os
import sys
from functools import partial
from pathlib import Path

from lightning_zoo.errors import exit_status
from lightning_zoo.training.fit import fit_recipe

RECIPE, LOG = "job.yaml", "job.log"


def fit_arguments(folder: Path) -> list[str]:
    return ["fit", "--config", str(folder / RECIPE), "--out", str(folder)]


def log_to(folder: Path) -> None:
    """Send all output there, that of C libraries and further processes too."""
    log = (folder / LOG).open("a", buffering=1, encoding="utf-8", errors="backslashreplace")
    old = sys.stdout, sys.stderr
    for stream in filter(None, old):
        stream.flush()
    for descriptor in (1, 2):
        os.dup2(log.fileno(), descriptor)
    os.environ["PYTHONIOENCODING"] = "utf-8"
    # On Windows the old streams write with calls that only a console answers.
    sys.stdout = sys.stderr = log
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", []):
            if isinstance(handler, logging.StreamHandler) and vars(handler).get("stream", log) in old:
                handler.setStream(log)


def run(folder: Path) -> int:
    return exit_status(partial(fit_recipe, [("config", str(folder / RECIPE)), ("out", str(folder))]))


def start_log(folder: Path) -> None:
    """Keep the last attempt's log apart, or its error could pass for this one's."""
    if (log := folder / LOG).exists():
        log.replace(log.with_suffix(".previous.log"))


def complaint(folder: Path) -> str:
    """The message of `fit` or, after a crash, the last line of the traceback."""
    log = folder / LOG
    text = "\n" + log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    _, refused, message = text.rpartition("\nError: ")
    if refused:
        return message.strip()
    _, crashed, trace = text.rpartition("Traceback (most recent call last):\n")
    return next((line for line in trace.splitlines() if line[:1].strip()), "") if crashed else ""
