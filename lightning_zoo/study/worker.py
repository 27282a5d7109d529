"""One job, from inside its own process: on this machine or on a cluster's node."""

import os
import sys
from pathlib import Path

from lightning_zoo.cli import main

RECIPE, LOG = "job.yaml", "job.log"


def fit_arguments(folder: Path) -> list[str]:
    return ["fit", "--config", str(folder / RECIPE), "--out", str(folder)]


def log_to(folder: Path) -> None:
    """Send all output there, that of C libraries and further processes too."""
    with (folder / LOG).open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(log.fileno(), stream.fileno())
            stream.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]


def run(folder: Path) -> int:
    return main(fit_arguments(folder))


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
