"""The further processes that a command starts."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def handing_on(**variables: str) -> Iterator[None]:
    """Environment variables for the processes that start meanwhile."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def end_with_parent(parent: int) -> None:
    """A parent that is killed cannot end its children, and they would wait for it for good."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Windows never gives an orphan another parent
        threading.Thread(target=watch, daemon=True).start()
