"""A final model: trained again from the start on everyone, for as many steps as validation chose."""

import time
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from lightning import Callback, LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from lightning.pytorch.loggers.logger import DummyLogger

from lightning_zoo.runs.callbacks import Recorder
from lightning_zoo.runs.checkpoint import DamagedCheckpoint, Trained, read_checkpoint
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.ranks import ending_together
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.runs.record import Record
from lightning_zoo.runs.trainer import make_trainer
from zoo_data.errors import InputError
from zoo_data.terminal import console

# Nobody is left to validate, and the number of steps is settled.
SETTLED = {"limit_val_batches": 0, "min_epochs": None, "min_steps": None, "max_time": None}


class Repeat(Callback):
    """Stops where the `chosen` checkpoint was written, and keeps its validation score."""

    def __init__(self, chosen: dict[str, Any], unfinished: Path) -> None:
        self.steps, self.unfinished = chosen["global_step"], unfinished
        self.kept = {"score": chosen["score"], "constant": chosen.get("constant"), "refitted": True}

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        trainer.should_stop |= trainer.global_step >= self.steps

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.should_stop:
            trainer.save_checkpoint(self.unfinished, weights_only=False)

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(self.kept)


def refit(recipe: Recipe, record: Record, ancestor: Trained | None, folder: RunFolder, seconds: float) -> float:
    """Replace best.ckpt, unless that is done. Every process calls this. Returns the seconds of all training."""
    chosen = read_checkpoint(folder.best if folder.best.exists() else folder.last)
    if chosen.get("refitted"):
        return chosen["seconds"]
    resume = None
    with suppress(FileNotFoundError, DamagedCheckpoint):
        resume, seconds = folder.refit, read_checkpoint(folder.refit)["seconds"]

    again = _from_the_start(recipe, record, ancestor, resuming=bool(resume))
    method, data = again.model, again.datamodule
    # Its curves would overwrite those that chose the epoch, so nothing is logged.
    trainer = make_trainer(again, folder, logger=DummyLogger(), **SETTLED)
    recorder = Recorder(replace(record, trained_on=data.trained_on), recipe.config.early_stopping.monitor, seconds)
    repeat = Repeat(chosen, folder.refit)
    shared = [own for own in trainer.callbacks if not isinstance(own, Checkpoint | EarlyStopping)]  # type: ignore[attr-defined]
    trainer.callbacks = [recorder, *shared, repeat]  # type: ignore[attr-defined]
    if trainer.is_global_zero:
        doing = "Resuming the training" if resume else "Training again"
        console().print(f"{doing} with the validation people too, up to step {repeat.steps}.")
    with ending_together(trainer, folder.path):
        trainer.fit(method, datamodule=data, ckpt_path=resume)
        if not all(parameter.isfinite().all() for parameter in method.parameters()):
            raise InputError(f"{record.method} has diverged in its final training. Try a lower --model.lr.")
        recorder.trained = True
        trainer.save_checkpoint(folder.best, weights_only=False)
    return time.perf_counter() - recorder.began


def _from_the_start(recipe: Recipe, record: Record, ancestor: Trained | None, *, resuming: bool) -> Recipe:
    """With a new method and new callbacks, and the same data joined."""
    again, data = copy(recipe), recipe.datamodule
    again.instantiate_classes()
    again.datamodule = data
    data.join_validation()
    seed_everything(data.seed, verbose=False)
    again.model.bind(record.task, fresh=not (ancestor or resuming))
    if ancestor:
        ancestor.start(again.model)
    again.model.learn_features(data)
    again.model.familiarity = recipe.model.familiarity  # which knows the validation people's footage already
    return again
