"""A final model: trained again from the start on everyone, for as many steps as validation chose."""

from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from lightning import Callback, LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from lightning.pytorch.loggers.logger import DummyLogger

from lightning_zoo.methods.base import Method
from lightning_zoo.runs.checkpoint import KEY, DamagedCheckpoint, read_checkpoint
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.record import Record
from lightning_zoo.runs.resuming import Progress, train_on
from lightning_zoo.training.ranks import ending_together
from lightning_zoo.training.recipe import Recipe
from lightning_zoo.training.trainer import make_trainer
from zoo_data.errors import InputError
from zoo_data.system.terminal import console

# Nobody is left to validate, and the number of steps is settled.
SETTLED = {"limit_val_batches": 0, "min_epochs": None, "min_steps": None, "max_time": None}


class Repeat(Callback):
    """Stops after the given steps, and can resume from `unfinished`."""

    def __init__(self, steps: int, unfinished: Path) -> None:
        self.steps, self.unfinished = steps, unfinished

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        trainer.should_stop |= trainer.global_step >= self.steps

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.should_stop:
            trainer.save_checkpoint(self.unfinished, weights_only=False)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not all(parameter.isfinite().all() for parameter in pl_module.parameters()):
            raise InputError("The network has diverged in its final training. Try a lower --model.lr.")

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint["refitted"] = True


def refit(recipe: Recipe, first: Method, folder: RunFolder, seconds: float) -> float:
    """Replace best.ckpt, unless that is done. Every process calls this. Returns the seconds of all training."""
    chosen = read_checkpoint(folder.best if folder.best.exists() else folder.last)
    if chosen.get("refitted"):
        return chosen["seconds"]
    progress = Progress(seconds=seconds)
    with suppress(FileNotFoundError, DamagedCheckpoint):
        progress = Progress(folder.refit, read_checkpoint(folder.refit)["seconds"])

    data, again = recipe.datamodule, copy(recipe)
    again.instantiate_classes()  # for new callbacks
    # Its curves would overwrite those that chose the epoch, so nothing is logged.
    trainer: Any = make_trainer(again, folder, logger=DummyLogger(), **SETTLED)
    method = data.model = type(first)(**first.hparams)
    method.solving_is_deferred = True
    data.join_validation()
    seed_everything(data.seed, verbose=False)
    method.prepare(data, trainer)
    method.record = method.trained().model_copy(update={"validation": Record.from_plain(chosen[KEY]).validation})
    kept = [own for own in trainer.callbacks if not isinstance(own, Checkpoint | EarlyStopping)]
    trainer.callbacks = [*kept, Repeat(chosen["global_step"], folder.refit)]
    if trainer.is_global_zero:
        doing = "Resuming the training" if progress.checkpoint else "Training again"
        console().print(f"{doing} with the validation people too, up to step {chosen['global_step']}.")
    with ending_together(trainer, folder.path):
        return train_on(progress, trainer, method, data, folder.best)
