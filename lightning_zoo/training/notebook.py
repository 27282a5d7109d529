"""Several devices from a notebook. DDP cannot run its cells again, and a process that has used CUDA cannot fork."""

import os
import subprocess
import sys

from zoo_data.errors import InputError


def in_notebook() -> bool:
    """Or at Python's prompt. This is how Lightning tells."""
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)


def run_command(*arguments: str) -> None:
    """Run `lightning` as from a terminal, with its output in the cell and its refusal as an exception."""
    process = subprocess.Popen(
        [sys.executable, "-m", "lightning_zoo", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    assert process.stdout
    output = "\n"
    with process:
        try:
            for line in process.stdout:
                print(line, end="", flush=True)
                output += line
        except BaseException:
            process.kill()  # its further processes end with it
            raise
    if process.returncode:
        _, refused, message = output.rpartition("\nError: ")
        raise InputError(message.strip() if refused else f"The run ended with {process.returncode}, as shown above.")
