"""`lightning fit`."""

import math
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lightning import Trainer, seed_everything

from lightning_zoo.dashboard import write_run_report
from lightning_zoo.dashboard.runs import read_versioned
from lightning_zoo.evaluation.validation import Constant
from lightning_zoo.methods.classifier import SolvedClassifier
from lightning_zoo.runs import loggers
from lightning_zoo.runs.callbacks import Recorder
from lightning_zoo.runs.checkpoint import Trained, read_checkpoint, write_checkpoint
from lightning_zoo.runs.constant import validation_constant
from lightning_zoo.runs.folder import RunFolder, new_folder, read_recipe, write_json
from lightning_zoo.runs.notebook import in_notebook, run_command
from lightning_zoo.runs.quiet import quiet_lightning
from lightning_zoo.runs.ranks import ending_together, join_first_process, launched_from_outside
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.runs.record import Record
from lightning_zoo.runs.refit import refit
from lightning_zoo.runs.results import SCORED_UNITS, about, publish
from lightning_zoo.runs.resuming import Progress
from lightning_zoo.runs.stage import units_stage
from lightning_zoo.runs.trainer import has_several_devices, make_trainer
from lightning_zoo.scoring.held_out import require_mappable, score_test_people
from zoo_data.crops import FaceCropDataModule
from zoo_data.errors import InputError
from zoo_data.module import PeopleDataModule
from zoo_data.people import merged
from zoo_data.terminal import console, some_of, spinner


@quiet_lightning()
def fit(*arguments: str | Path) -> Path:
    """Train, score the test people once and return the run folder. The arguments are those of the command."""
    folder, first = _fit(*arguments)
    if first:
        step = f"lightning predict {folder} VIDEO|TABLE --out DIR"
        if read_versioned(RunFolder(folder).metrics)["synthetic"]:  # such a run cannot score real faces
            step = "train on your own videos with --data.target TABLE"
        console().print(f"\nFiles: {folder}\nNext: open its report.html, or {step}")
    return folder


def _fit(*arguments: str | Path, stage: bool = False) -> tuple[Path, bool]:
    """The run folder, and whether this is the first of the run's processes."""
    handed_on = join_first_process()
    recipe = Recipe("fit", "Train a recipe, then score the test people.", arguments)
    named = handed_on or recipe.config.out
    folder = RunFolder(Path(named or new_folder(Path("runs"), recipe.model.entry.name)))
    if in_notebook() and has_several_devices(recipe.config.trainer):
        run_command("fit", *recipe.arguments, "--out", str(folder.path))
        return folder.path, False
    config = recipe.resolved()
    if folder.config.exists():
        config = recipe.without_new_defaults(config, read_recipe(folder.config))
    trainer = make_trainer(recipe, folder)
    if not named and trainer.world_size > 1 and launched_from_outside(trainer):
        raise InputError("Processes that are started one by one must be told the same folder. Give --out.")
    if folder.lacks_only_report(config):
        if trainer.is_global_zero:
            write_run_report(folder.path)
        return folder.path, trainer.is_global_zero
    if trainer.is_global_zero:
        folder.require_usable(config)

    method, data = recipe.model, recipe.datamodule
    record, ancestor = _load(recipe, trainer, Progress.of(folder).record if method.takes_steps else None)
    constant = validation_constant(method, data, recipe.config.early_stopping.monitor)
    with folder.claimed(config) if trainer.is_global_zero else nullcontext():
        # Read again, since another process may have held the folder until now.
        progress = Progress.of(folder) if method.takes_steps else Progress()
        progress.require_same_data(record, folder)
        if trainer.is_global_zero and recipe.config.trainer.logger is None:
            trainer.loggers = recipe.config_init.logging.loggers(folder.logs, record, config["data"])
        with loggers.closing(trainer.loggers):
            if trainer.is_global_zero:
                write_json(folder.split, data.cohort.split)
            with ending_together(trainer, folder.path):
                seconds = _train(recipe, trainer, record, folder, progress, constant) if method.takes_steps else 0
                if data.test == "none" and not (stage or method.needs().all_at_once):  # a stage is only a start
                    seconds = refit(recipe, record, ancestor, folder, seconds)
            if trainer.is_global_zero:
                _conclude(recipe, trainer, record, folder, seconds, constant)
    return folder.path, trainer.is_global_zero


def _load(recipe: Recipe, trainer: Trainer, begun: dict | None) -> tuple[Record, Trained | None]:
    """Check and crop the data, build the method, and say what both are. Also returns the run that it starts from."""
    method, data = recipe.model, recipe.datamodule
    with spinner("Reading labels and checking footage"):
        data.plan(method.needs())
    if begun and (begun["format"] == 1 or begun.get("labels") != data.labels_digests()):
        data.keep_row_order()
    data.require_divisible(trainer.world_size)
    require_mappable(recipe)
    if start := method.hparams.get("init_from"):
        _ancestor(start, data)  # most leaks show before the wait for cropping
    task = data.load()
    ancestor = _ancestor(start, data) if start else None
    if stage := units_stage(recipe, partial(_fit, stage=True)):
        ancestor = _ancestor(stage, data)
        seed_everything(data.seed, verbose=False)  # alike, whether the stage was trained now or earlier
    method.bind(task, fresh=not (ancestor or begun))
    if ancestor:
        ancestor.start(method)
    if trainer.is_global_zero:
        counts = ", ".join(f"{len(names)} {part}" for part, names in data.cohort.split.items())
        source = f"Source: {task.source}." if task.source else "No source is used, so there is no adaptation."
        console().print(f"Target: {task.target} ({counts} people), {task.describe()}.")
        console().print("\n".join([source, *data.remarks]))
        if data.left_out:
            console(stderr=True).print(f"Left out:{some_of(data.left_out)}")
    method.learn_features(data)
    method.familiarity.fit(data.footage_seen())
    people, labels = (data.trained_on, data.chosen_on), data.labels_digests()
    return Record(method.entry.name, dict(method.hparams), task, data.baseline, *people, labels), ancestor


def _ancestor(run: Path, data: PeopleDataModule) -> Trained:
    """The run that the weights start from. Its people count as seen."""
    ancestor = Trained.open(run)
    data.require_unseen(ancestor.record.trained_on, f"trained the weights of {run}")
    data.require_unseen(ancestor.record.chosen_on, f"chose the weights of {run}", validation_too=False)
    data.trained_on = merged(data.trained_on, ancestor.record.trained_on)
    data.chosen_on = merged(data.chosen_on, ancestor.record.chosen_on)
    return ancestor


def _train(
    recipe: Recipe, trainer: Trainer, record: Record, folder: RunFolder, progress: Progress, constant: Constant | None
) -> float:
    """Returns the seconds of training, those before a resume too."""
    resume = progress.checkpoint
    if trainer.is_global_zero and folder.last.exists() and resume != folder.last:
        console().print(f"{folder.last} is damaged, so the run goes back to {resume.name if resume else 'its start'}.")
        folder.last.unlink()
    if progress.trained or (resume and recipe.model.needs().all_at_once):  # whose only step precedes any checkpoint
        return progress.seconds
    recorder = Recorder(record, recipe.config.early_stopping.monitor, progress.seconds, constant)
    trainer.callbacks.insert(0, recorder)  # type: ignore[attr-defined]
    if trainer.is_global_zero:
        console().print(f"{'Resuming' if resume else 'Training in'} {folder.path}")
    trainer.fit(recipe.model, datamodule=recipe.datamodule, ckpt_path=resume)
    recorder.trained = True
    trainer.save_checkpoint(folder.last, weights_only=False)
    return time.perf_counter() - recorder.began


def _conclude(
    recipe: Recipe, trainer: Trainer, record: Record, folder: RunFolder, seconds: float, constant: Constant | None
) -> None:
    data, stepped = recipe.datamodule, recipe.model.takes_steps
    folder.refit.unlink(missing_ok=True)
    if stepped and not folder.best.exists():  # stopped before the first validation
        write_checkpoint(read_checkpoint(folder.last), folder.best)
    as_stored = Record.from_plain(record.to_plain())
    untrained = Trained(folder.best, as_stored, recipe.model.state_dict(), constant=constant)
    trained = Trained.open(folder.best) if stepped else untrained
    method = trained.method(trainer.strategy.root_device)
    if isinstance(method, SolvedClassifier) and isinstance(data, FaceCropDataModule):
        began = time.perf_counter()
        area = method.conclude(data.train_takes + data.val_takes)
        trained = replace(trained, weights=method.state_dict(), score=trained.score if stepped else area)
        trained.save(seconds)
        seconds += time.perf_counter() - began

    stopping = recipe.config.early_stopping
    score = None if math.isnan(trained.score) else trained.score
    validation = {"monitor": stopping.monitor, "mode": stopping.mode, "score": score}
    if trained.constant:
        validation |= {"constant": trained.constant.score, "beats_constant": not trained.warning}
    metrics: dict[str, Any] = about(method, data.cohort.corpus) | {
        "training_seconds": round(seconds, 1),
        "validation": validation,
        "skipped": data.left_out,
    }
    metrics |= score_test_people(method, recipe, folder.path)
    scores = {
        f"test/{unit}/{name}": score
        for unit in SCORED_UNITS
        for name, score in metrics.get(unit, {}).get("pooled", {}).items()
        if score is not None
    }
    for logger in trainer.loggers:
        logger.log_metrics(scores, trainer.global_step)
        logger.save()
    publish(metrics, folder.path)
    if trained.warning:
        console().print(f"\n{trained.warning}", style="bold")
