"""The run folder: where it is, and whether it may be written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lightning_zoo.runs.recipe_files import read_recipe, write_recipe
from zoo_data.errors import InputError
from zoo_data.system.files import DRAFTS

RESULT_FILES = ("predictions.csv", "bags.csv", "subjects.csv", "metrics.json", "report.html")


def new_folder(parent: Path, name: str) -> Path:
    """A path that is free. The process number keeps runs apart that start in the same second."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
    paths = (parent / (f"{stem}-{number}" if number else stem) for number in count())
    return next(path for path in paths if not path.exists())


def require_free(folder: Path, names: tuple[str, ...] = RESULT_FILES) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {taken[0]}, which is never overwritten. Choose another --out.")


@contextmanager
def exclusive(folder: Path, refusal: str) -> Iterator[None]:
    """Make the folder and keep other processes out, or stop with `refusal` if one is there."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(refusal) from None
    with lock:
        yield


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.config, self.split = self.path / "config.yaml", self.path / "split.json"
        self.metrics = self.path / "metrics.json"
        self.checkpoints, self.logs = self.path / "checkpoints", self.path / "logs"
        self.best, self.last = self.checkpoints / "best.ckpt", self.checkpoints / "last.ckpt"
        self.refit = self.checkpoints / "refit.ckpt"  # only while a final model is being trained

    def require_usable(self, config: dict[str, Any]) -> None:
        """Pass a new folder, or an unfinished one with these very settings."""
        if not self.config.exists():
            require_free(self.path, (*RESULT_FILES, self.split.name, self.checkpoints.name))
        elif self.metrics.exists():
            raise InputError(f"{self.path} holds a finished run, which is never overwritten. Choose another --out.")
        elif changed := _differences(read_recipe(self.config), config):
            raise InputError(
                f"{self.path} holds a run with other settings ({', '.join(changed[:5])}). Choose another --out, or "
                f"resume it with: lightning fit --config {self.config} --out {self.path}"
            )

    def lacks_only_report(self, config: dict[str, Any]) -> bool:
        done = self.config.exists() and self.metrics.exists() and not (self.path / "report.html").exists()
        return done and not _differences(read_recipe(self.config), config)

    def read_split(self) -> dict[str, list[str]]:
        if not self.split.exists():
            return {}
        with suppress(ValueError, AttributeError, RecursionError):
            split = json.loads(self.split.read_bytes())
            if all(isinstance(own, list) and all(isinstance(name, str) for name in own) for own in split.values()):
                return split
        raise InputError(f"{self.split} is damaged. Copy it again, or name the people with --data.test.")

    @contextmanager
    def claimed(self, config: dict[str, Any]) -> Iterator[None]:
        with exclusive(self.path, f"Another process is training in {self.path}. Choose another --out."):
            self.require_usable(config)
            for draft in [*self.path.glob(DRAFTS), *self.checkpoints.glob(DRAFTS)]:  # of a process that was killed
                draft.unlink()
            write_recipe(self.config, config)
            yield


def _differences(old: Any, new: Any, name: str = "") -> list[str]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [name.removeprefix(".")]
    return [found for key in old | new for found in _differences(old.get(key), new.get(key), f"{name}.{key}")]
