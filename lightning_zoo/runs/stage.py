"""The action-unit stage before a classifier: a run of its own, kept in the cache, since no fold changes it."""

import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from lightning_zoo.methods.still_network import FaceClassifierNetwork
from lightning_zoo.runs.checkpoint import DamagedCheckpoint
from lightning_zoo.runs.folder import RunFolder, write_recipe
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.runs.resuming import Progress
from zoo_data.crops import FaceCropDataModule
from zoo_data.files import cache_folder, digest, fingerprint
from zoo_data.terminal import console
from zoo_data.units import codes_digest

INHERITED = {
    "data": ("units", "skip_unusable", "size", "detector", "reader", "augmentation"),
    "trainer": ("accelerator", "precision", "max_epochs", "max_steps", "enable_progress_bar"),
    "early_stopping": ("patience",),
}


def units_stage(recipe: Recipe, train: Callable[..., object]) -> Path | None:
    """The stage's run folder, if the recipe has one. `train` takes the arguments of `fit`."""
    method, data = recipe.model, recipe.datamodule
    if not (isinstance(data, FaceCropDataModule) and isinstance(method, FaceClassifierNetwork) and data.units_source):
        return None
    config, codes = _stage_recipe(recipe.resolved()), codes_digest(data.units_source)
    weights = fingerprint([method.weights]) if isinstance(method.weights, Path) and method.weights.is_file() else None
    folder = cache_folder("stages") / digest((config, data.source_people, codes, weights, version("lightning-zoo")))
    with FileLock(folder.with_suffix(".lock"), mode=0o600):
        if not _is_sound(RunFolder(folder)):
            console().print(f"The action-unit stage in {folder} is damaged, so it is trained again.")
            shutil.rmtree(folder)
        if RunFolder(folder).metrics.exists():
            console().print(f"Reusing the action-unit stage in {folder}")
        else:
            console().print("First stage: action units.")
            write_recipe(folder.with_suffix(".yaml"), config)
            train("--config", folder.with_suffix(".yaml"), "--out", folder)
            console().print()
    return folder


def _is_sound(stage: RunFolder) -> bool:
    try:
        Progress.of(stage)
    except DamagedCheckpoint:
        return False
    return stage.best.exists() or not stage.metrics.exists()


def _stage_recipe(outer: dict[str, Any]) -> dict[str, Any]:
    stage: dict[str, Any] = {part: {name: outer[part][name] for name in names} for part, names in INHERITED.items()}
    model, data = outer["model"]["init_args"], outer["data"]
    options = {name: model[name] for name in ("backbone", "weights", "freeze", "standardise")}
    options |= {"lr": model["units_lr"], "graded": model["units_graded"], "schedule": model["units_schedule"]}
    stage["data"] |= {"target": data["source"], "test": "none", "batch_size": data["source_batch_size"]}
    return stage | {
        "model": {"class_path": "action_units", "init_args": options},
        "seed_everything": outer["seed_everything"],
        "plugin": outer["plugin"],
        "logging": {"wandb": "disabled"},
    }
