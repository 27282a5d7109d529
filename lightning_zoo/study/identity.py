"""Digests of all that a run's result depends on, so that a change in any of it makes another run."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.training.recipe import Recipe
from zoo_data.corpora.openface import openface_places
from zoo_data.corpus import Description, Recording
from zoo_data.errors import VideoError
from zoo_data.store.filling import footage_identity
from zoo_data.system.cache import fingerprint
from zoo_data.system.files import digest

# Fields that change no result, or hold a path that `footage_identity` replaces by content.
IGNORED = {"origin", "unmatched", "label_hint", "row", "footage"}


def corpora(recipe: Recipe) -> list[Description]:
    """The target, and the source if the method uses one."""
    data = recipe.datamodule
    return [data.describe_target(), *filter(None, [data.describe_source(recipe.model.needs())])]


def inputs_identity(recipe: Recipe, settings: dict[str, Any]) -> str:
    """Of the labels and footage, and of the files that the settings name: weights, runs and plug-ins."""
    described = corpora(recipe)
    files = [*_named_files([settings["model"], settings["plugin"]]), *_openface_files(settings, described[0])]
    return digest((_content(described), [file_identity(path) for path in files]))


def settings_identity(settings: dict[str, Any]) -> str:
    """Where logs go changes no result."""
    return digest((version("lightning-zoo"), _content(settings | {"logging": None})))


def file_identity(path: Path) -> str | None:
    """Of a file, or of a run's best checkpoint."""
    file = path if path.is_file() else RunFolder(path).best
    return fingerprint([file]) if file.is_file() else None


def _named_files(value: Any) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _named_files(inner)
    elif isinstance(value, str) and Path(value).is_absolute():
        yield Path(value)


def _openface_files(settings: dict[str, Any], target: Description) -> Iterator[Path]:
    features = settings["model"]["init_args"].get("features") or {}
    if features.get("kind") == "openface":
        for path in (recording.footage for recording in target.recordings):
            if isinstance(path, Path):
                yield from openface_places(path, features["folder"])


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.ravel().data).hexdigest()
    if isinstance(value, dict):
        return [(str(key), _content(value[key])) for key in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        return [_content(inner) for inner in value]
    if not is_dataclass(value):
        return value
    parts = {field.name: getattr(value, field.name) for field in fields(value) if field.name not in IGNORED}
    if isinstance(value, Recording) and value.features is None:
        with suppress(VideoError):  # `fit` reports or skips such a video
            parts["footage"] = footage_identity(value)
    return digest(_content(parts))
