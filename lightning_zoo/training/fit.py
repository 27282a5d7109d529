"""`lightning fit`: a run folder, logs and resuming round a stock Trainer."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning import Trainer

from lightning_zoo.models import load
from lightning_zoo.options import Option
from lightning_zoo.pictures.activations import write_activation_maps
from lightning_zoo.reports.files import write_run_report
from lightning_zoo.runs.checkpoint import read_checkpoint, write_checkpoint
from lightning_zoo.runs.files import read_versioned, write_json
from lightning_zoo.runs.folder import RunFolder, new_folder
from lightning_zoo.runs.resuming import Progress, train_in
from lightning_zoo.training.loggers import closing_loggers
from lightning_zoo.training.notebook import in_notebook, run_command
from lightning_zoo.training.quiet import quiet_lightning
from lightning_zoo.training.ranks import ending_together, join_first_process, launched_from_outside
from lightning_zoo.training.recipe import Recipe
from lightning_zoo.training.refit import refit
from lightning_zoo.training.results import about, publish
from lightning_zoo.training.trainer import has_several_devices, make_trainer
from zoo_data.errors import InputError
from zoo_data.system.terminal import console


@quiet_lightning()
def fit_recipe(options: Sequence[Option]) -> Path:
    handed_on = join_first_process()
    recipe = Recipe(options)
    named = handed_on or recipe.config.out
    folder = RunFolder(Path(named or new_folder(Path("runs"), recipe.model.entry.name)))
    if in_notebook() and has_several_devices(recipe.config.trainer):
        run_command("fit", *recipe.words, "--out", str(folder.path))
        return folder.path
    config, trainer = recipe.resolved(folder), make_trainer(recipe, folder)
    if not named and trainer.world_size > 1 and launched_from_outside(trainer):
        raise InputError("Processes that are started one by one must be told the same folder. Give --out.")
    if not folder.lacks_only_report(config):
        _train(recipe, trainer, folder, config)
    elif trainer.is_global_zero:
        write_run_report(folder.path)
    if trainer.is_global_zero:
        step = f"lightning predict {folder.path} VIDEO|TABLE --out DIR"
        if read_versioned(folder.metrics)["synthetic"]:  # such a run cannot score real faces
            step = "train on your own videos with --data.target TABLE"
        console().print(f"\nFiles: {folder.path}\nNext: open its report.html, or {step}")
    return folder.path


def _train(recipe: Recipe, trainer: Trainer, folder: RunFolder, config: dict[str, Any]) -> None:
    first, data = trainer.is_global_zero, recipe.datamodule
    if first:
        folder.require_usable(config)
    method = load(begun, "cpu") if (begun := Progress.of(folder).checkpoint) else recipe.model
    method.solving_is_deferred = True
    # Ahead of the Trainer, so that bad input leaves no folder, and further processes find the faces cropped.
    method.prepare(data, trainer)
    if recipe.config.get("activation_maps") and not method.reads_pixels:
        raise InputError("--activation_maps needs a network that looks at pixels, such as --model.backbone resnet7.")
    with folder.claimed(config) if first else nullcontext():
        if first and recipe.config.trainer.logger is None:
            trainer.loggers = recipe.config_init.logging.loggers(folder.logs, method.trained(), config["data"])
        with closing_loggers(trainer.loggers):
            if first:
                write_json(folder.split, data.corpus.split)
            with ending_together(trainer, folder.path):
                seconds = train_in(folder, trainer, method, data)
                if data.test == "none" and method.by_gradient:
                    seconds = refit(recipe, method, folder, seconds)
            if first:
                _test(recipe, trainer, folder, seconds)


def _test(recipe: Recipe, trainer: Trainer, folder: RunFolder, seconds: float) -> None:
    """The weights that are kept, on the test people."""
    data, method = recipe.datamodule, load(folder.best, trainer.strategy.root_device)
    folder.refit.unlink(missing_ok=True)
    if method.awaits_solving:
        began, checkpoint = time.perf_counter(), read_checkpoint(folder.best)
        method.solve(data)
        method.on_save_checkpoint(checkpoint)
        write_checkpoint(checkpoint, folder.best)
        seconds += time.perf_counter() - began
    stopping, validation, held_out = recipe.config.early_stopping, method.trained().validation, data.held_out(method)
    validated = {"monitor": stopping.monitor, "mode": stopping.mode, "score": validation.score}
    if validation.constant is not None:
        validated |= {"constant": validation.constant, "beats_constant": not validation.warning()}
    metrics = about(method, data.corpus.description)
    metrics |= {"training_seconds": round(seconds, 1), "validation": validated, "skipped": data.left_out}
    if recipe.config.get("activation_maps") and held_out.recordings:
        write_activation_maps(method, held_out.recordings, folder.path / "activations")
    metrics |= method.task.test(method, data, held_out, folder.path)
    pooled = {name: metrics[name]["pooled"] for name in method.task.granularities if name in metrics}
    scores = {f"test/{name}/{key}": own for name in pooled for key, own in pooled[name].items() if own is not None}
    for logger in trainer.loggers:
        logger.log_metrics(scores, trainer.global_step)
        logger.save()
    publish(method.task, metrics, folder.path)
    if warning := validation.warning():
        console().print(f"\n{warning}", style="bold")
