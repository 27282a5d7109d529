"""`lightning fit`."""

import os
import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import ModelCheckpoint

from lightning_zoo.evaluation.metrics import AGREEMENTS, CORRELATIONS
from lightning_zoo.runs import loggers
from lightning_zoo.runs.callbacks import Recorder, StepSeeds, SuspectSearch, TrainingBar, Validation
from lightning_zoo.runs.checkpoint import KEY, Record, Trained, read_checkpoint
from lightning_zoo.runs.folder import RunFolder, new_folder, write_json
from lightning_zoo.runs.quiet import quiet_lightning
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.runs.results import about, evaluate, publish
from zoo_data.errors import InputError
from zoo_data.people import merged
from zoo_data.terminal import console

# DDP runs the whole command again in each further process, which must find the same folder.
HANDED_ON = "LIGHTNING_ZOO_RUN_FOLDER"


@quiet_lightning()
def fit(*arguments: str | Path) -> Path:
    """Train, score the test people once and return the run folder. The arguments are those of the command."""
    recipe = Recipe("fit", "Train a recipe, then score the test people.", arguments)
    config = recipe.resolved()
    named = os.environ.get(HANDED_ON) or recipe.config.out
    folder = RunFolder(Path(named or new_folder(Path("runs"), recipe.model.entry.name)))
    trainer = _trainer(recipe, folder)
    if not named and trainer.world_size > 1 and _launched_from_outside(trainer):
        raise InputError("Processes that are started one by one must be told the same folder. Give --out.")
    if trainer.is_global_zero:
        folder.require_usable(config)

    record = _load(recipe, trainer, resuming=folder.last.exists())
    with folder.claimed(config) if trainer.is_global_zero else nullcontext():
        if trainer.is_global_zero and recipe.config.trainer.logger is None:
            trainer.loggers = recipe.config_init.logging.loggers(folder.logs, record, config["data"])
        try:
            _train(recipe, trainer, record, folder)
            if trainer.is_global_zero:
                _conclude(recipe, trainer, folder)
        finally:
            loggers.close(trainer.loggers)
    return folder.path


def _trainer(recipe: Recipe, folder: RunFolder) -> Trainer:
    settings, stopping = recipe.config.trainer, recipe.config.early_stopping
    if stopping.monitor not in (monitors := [f"val/{name}" for name in CORRELATIONS + AGREEMENTS]):
        raise InputError(f"--early_stopping.monitor must be one of: {', '.join(monitors)}.")
    if stopping.mode != (mode := "min" if stopping.monitor.endswith("mae") else "max"):
        raise InputError(f"Watching {stopping.monitor} needs --early_stopping.mode {mode}, or the worst would be kept.")
    keep: dict[str, Any] = {"dirpath": folder.checkpoints, "enable_version_counter": False}
    callbacks: list[Callback] = [
        Validation(),
        StepSeeds(recipe.datamodule.seed),
        SuspectSearch(recipe.datamodule),
        ModelCheckpoint(
            filename="best", monitor=stopping.monitor, mode=stopping.mode, save_on_train_epoch_end=False, **keep
        ),
        # A monitoring checkpoint would renew its last.ckpt only when the score improves.
        ModelCheckpoint(filename="last", **keep),
    ]
    show_bar = settings.enable_progress_bar is not False and not recipe.model.needs().all_at_once
    recipe.trainer_defaults["callbacks"] = callbacks + [TrainingBar()] * show_bar

    cuda = torch.cuda.is_available() and settings.accelerator in ("auto", "gpu", "cuda")
    chosen: dict[str, Any] = {
        "default_root_dir": folder.path,
        "enable_progress_bar": show_bar,
        "enable_model_summary": bool(settings.enable_model_summary),
    }
    if settings.logger is None:
        chosen["logger"] = False  # ours need the data's description, and join later
    if recipe.model.needs().all_at_once:
        chosen["max_epochs"] = 1
    if settings.accelerator == "auto":
        chosen["accelerator"] = "cuda" if cuda else "cpu"
    if cuda and settings.precision is None:
        chosen["precision"] = "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    if cuda and (settings.devices != 1 or settings.num_nodes > 1):
        chosen["sync_batchnorm"] = True  # so that more GPUs do not change the experiment
    try:
        return recipe.instantiate_trainer(**chosen)
    except (MisconfigurationException, ValueError) as error:
        raise InputError(f"The --trainer options do not work: {error}") from None


def _launched_from_outside(trainer: Trainer) -> bool:
    return trainer.num_nodes > 1 or trainer.strategy.cluster_environment.creates_processes_externally  # type: ignore[attr-defined]


def _load(recipe: Recipe, trainer: Trainer, resuming: bool) -> Record:
    """Check and crop the data, build the method, and say what both are."""
    method, data = recipe.model, recipe.datamodule
    data.plan(method.needs())
    data.require_divisible(trainer.world_size)
    trained_on, chosen_on = data.trained_on, data.chosen_on
    start = method.hparams.get("init_from")
    if ancestor := start and Trained.open(start):
        data.require_unseen(ancestor.record.trained_on, f"trained the weights of {start}")
        data.require_unseen(ancestor.record.chosen_on, f"chose the weights of {start}", validation_too=False)
        trained_on = merged(trained_on, ancestor.record.trained_on)
        chosen_on = merged(chosen_on, ancestor.record.chosen_on)

    task = data.load()
    method.bind(task, fresh=not (ancestor or resuming))
    if ancestor:
        ancestor.start(method)

    def median(labels: np.ndarray) -> float:
        labels = labels[~np.isnan(labels)]
        return float(np.median(labels)) if len(labels) else task.scale.low

    baseline = {unit: median(labels) for unit, labels in data.training_labels.items()}
    if trainer.is_global_zero:
        people = ", ".join(f"{len(names)} {part}" for part, names in data.cohort.split.items())
        source = f"Source: {task.source}." if task.source else "No source is used, so there is no adaptation."
        console().print(f"Target: {task.target} ({people} people), scale {task.scale}, {task.supervision} supervision.")
        console().print(source)
    return Record(method.entry.name, dict(method.hparams), task, baseline, trained_on, chosen_on)


def _train(recipe: Recipe, trainer: Trainer, record: Record, folder: RunFolder) -> None:
    recorder = Recorder(record)
    trainer.callbacks.insert(0, recorder)  # type: ignore[attr-defined]
    resume = folder.last if folder.last.exists() else None
    if resume:
        last = read_checkpoint(resume)
        if any(last[KEY][key] != recorder.plain[key] for key in ("task", "trained_on", "chosen_on")):
            raise InputError(f"The data has changed since the run in {folder.path} began. Choose another --out.")
        if last["trained"]:
            return
    if trainer.is_global_zero:
        write_json(folder.split, recipe.datamodule.cohort.split)
        console().print(f"{'Resuming' if resume else 'Training in'} {folder.path}")
    os.environ[HANDED_ON] = str(folder.path)
    try:
        trainer.fit(recipe.model, datamodule=recipe.datamodule, ckpt_path=resume, weights_only=True)
    finally:
        del os.environ[HANDED_ON]
    recorder.trained = True
    trainer.save_checkpoint(folder.last, weights_only=False)


def _conclude(recipe: Recipe, trainer: Trainer, folder: RunFolder) -> None:
    if not folder.best.exists():  # stopped before the first validation
        shutil.copyfile(folder.last, folder.best)
    trained, data = Trained.open(folder.best), recipe.datamodule
    record, method = trained.record, trained.method(trainer.strategy.root_device)
    metrics = about(record, method, data.cohort.corpus)
    metrics["skipped"] = [line for cohort in data.cohorts for line in cohort.problems]
    if data.test_videos:
        task = record.task
        metrics |= evaluate(record, method, data.test_videos, task.scale, task.labelling.label_means, folder.path)
    scores = {
        f"test/{unit}/{name}": score
        for unit in ("frames", "bags")
        for name, score in metrics.get(unit, {}).get("pooled", {}).items()
        if score is not None
    }
    for logger in trainer.loggers:
        logger.log_metrics(scores, trainer.global_step)
    publish(metrics, folder.path)
    console().print(f"\nFiles: {folder.path}\nNext: lightning predict {folder.path} VIDEO --out DIR")
