"""`lightning fit`."""

import os
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from lightning import Trainer

from lightning_zoo.runs import loggers
from lightning_zoo.runs.callbacks import Recorder
from lightning_zoo.runs.checkpoint import KEY, Record, Trained, read_checkpoint
from lightning_zoo.runs.folder import RunFolder, new_folder, write_json
from lightning_zoo.runs.quiet import quiet_lightning
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.runs.results import about, evaluate, publish
from lightning_zoo.runs.trainer import make_trainer
from zoo_data.errors import InputError
from zoo_data.people import merged
from zoo_data.terminal import console, some_of

# DDP runs the whole command again in each further process, which must find the same folder.
HANDED_ON = "LIGHTNING_ZOO_RUN_FOLDER"


@quiet_lightning()
def fit(*arguments: str | Path) -> Path:
    """Train, score the test people once and return the run folder. The arguments are those of the command."""
    recipe = Recipe("fit", "Train a recipe, then score the test people.", arguments)
    config = recipe.resolved()
    named = os.environ.get(HANDED_ON) or recipe.config.out
    folder = RunFolder(Path(named or new_folder(Path("runs"), recipe.model.entry.name)))
    trainer = make_trainer(recipe, folder)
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
        console().print("\n".join([source, *data.remarks]))
        if data.left_out:
            console(stderr=True).print(f"Left out:{some_of(data.left_out)}")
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
    metrics["skipped"] = data.left_out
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
