"""The run folder: where it is, whether it may be written, and how its files are stored."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from zoo_data.errors import InputError
from zoo_data.files import DRAFTS, replacing

FORMAT = 2  # of a run folder and its checkpoints
READABLE_FORMATS = (1, 2)
RESULT_FILES = ("predictions.csv", "bags.csv", "subjects.csv", "metrics.json", "report.html")
FORMULA_STARTS = tuple("=+-@\t\r")


def new_folder(parent: Path, name: str) -> Path:
    """A path that is free. The process number keeps runs apart that start in the same second."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"
    paths = (parent / (f"{stem}-{number}" if number else stem) for number in count())
    return next(path for path in paths if not path.exists())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    guarded = table.copy(deep=False)
    for column in table.select_dtypes(exclude=["number", "bool"]):
        risky = [text for text in table[column].unique() if isinstance(text, str) and text.startswith(FORMULA_STARTS)]
        guarded[column] = table[column].replace({text: f"'{text}" for text in risky})
    with replacing(path) as draft:
        guarded.to_csv(draft, index=False, lineterminator="\n")


def write_recipe(path: Path, recipe: dict[str, Any]) -> None:
    write_text(path, recipe_text(recipe))


def recipe_text(recipe: dict[str, Any]) -> str:
    return yaml.safe_dump(_literal(recipe), sort_keys=False, allow_unicode=True)


def read_recipe(path: Path) -> dict[str, Any]:
    """The values that `write_recipe` was given. Nothing is interpolated, since the file may be someone else's."""
    try:
        with path.open("rb") as file:
            recipe = yaml.safe_load(file)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}. Indent with spaces.") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{path} is not a recipe. Give it sections such as `model:` and `data:`.")
    try:
        return _unescaped(recipe, {})
    except RecursionError:
        raise InputError(f"{path} is damaged: a part of it contains itself. Mend it, or copy it again.") from None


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


def _literal(value: Any) -> Any:
    """Keep text from being read as an interpolation or a number, as a person called ${x} or 1e3 would be."""
    if isinstance(value, dict):
        return {key: _literal(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_literal(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?[\d_.]+[eE][-+]?\d+", value):
        # Quotes would not last: to interpolate anything, the parser dumps all without them and reads it again.
        return f"${{oc.decode:\"'{value}'\"}}"
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)


def _unescaped(value: Any, done: dict[int, Any]) -> Any:
    """Undoes `_literal`. With YAML's aliases a small file can repeat a part endlessly, so each is `done` once."""
    if id(value) in done:
        return done[id(value)]
    plain = value
    if isinstance(value, dict):
        plain = {key: _unescaped(inner, done) for key, inner in value.items()}
    elif isinstance(value, list):
        plain = [_unescaped(inner, done) for inner in value]
    elif isinstance(value, str):
        number = re.fullmatch(r"""\$\{oc\.decode:"'(.*)'"\}""", value)
        plain = number[1] if number else re.sub(r"(?<!\\)(\\*)\1\\\$\{", r"\1${", value)
    return done.setdefault(id(value), plain)
