"""A first stage of training, on other data. It is kept in the cache, since no fold of a study changes it."""

import math
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from lightning import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.seed import isolate_rng

from lightning_zoo.options import typed
from lightning_zoo.registry import BACKBONES
from lightning_zoo.runs.callbacks import Stopping, TrainingBar, checkpoint_callbacks, stopping_defaults
from lightning_zoo.runs.checkpoint import DamagedCheckpoint, Trained
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.resuming import Progress, train_in
from zoo_data.modules.base import PeopleDataModule
from zoo_data.system.cache import cache_folder, fingerprint
from zoo_data.system.files import digest
from zoo_data.system.origins import origin_of
from zoo_data.system.terminal import console


def trained_stage(method: Any, data: PeopleDataModule, identity: object, outer: Trainer) -> Trained:
    """It takes its device, precision, length and patience from the `outer` Trainer. `identity` stands for the data."""
    device, stopping = outer.strategy.root_device, outer.early_stopping_callback
    settings: dict[str, Any] = {name: getattr(outer, name) for name in ("precision", "max_epochs", "max_steps")}
    watching: dict[str, Any] = stopping_defaults(f"val/{method.monitors[0]}") | {
        "patience": stopping.patience if stopping else math.inf
    }
    weights = [fingerprint([own]) for own in method.hparams.values() if isinstance(own, Path) and own.is_file()]
    plugin = origin_of(BACKBONES.all().get(method.hparams["backbone"]))
    key = typed([dict(method.hparams), settings, watching, device.type, weights, plugin, version("lightning-zoo")])
    folder = RunFolder(cache_folder("stages") / digest((key, identity)))
    with FileLock(folder.path.with_suffix(".lock"), mode=0o600), isolate_rng(include_cuda=False):
        try:
            progress = Progress.of(folder)
        except DamagedCheckpoint:
            console().print(f"The first stage in {folder.path} is damaged, so it is trained again.")
            shutil.rmtree(folder.path)
            progress = Progress()
        if progress.trained and folder.best.exists():
            console().print(f"Reusing the first stage in {folder.path}")
            return Trained.open(folder.path)
        console().print(f"First stage: {method.entry.name}.")
        bar = [TrainingBar()] if outer.progress_bar_callback else []
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            plugins=[LightningEnvironment()],  # it is no part of a cluster's job
            callbacks=[
                Stopping(**watching),
                *checkpoint_callbacks(folder, watching["monitor"], watching["mode"]),
                *bar,
            ],
            logger=False,
            enable_progress_bar=bool(bar),
            enable_model_summary=False,
            num_sanity_val_steps=0,
            **settings,
        )
        torch.manual_seed(data.seed)
        train_in(folder, trainer, method, data)
        console().print()
        return Trained.open(folder.path)
