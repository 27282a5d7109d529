"""What a Trainer needs in order to keep a run folder that it can resume from."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar
from lightning.pytorch.plugins import TorchCheckpointIO

from lightning_zoo.evaluation.measures import MONITORS
from lightning_zoo.runs.checkpoint import read_checkpoint, write_checkpoint
from lightning_zoo.runs.folder import RunFolder
from zoo_data.system.terminal import progress_bar


class InLastStage(Callback):
    """Mixed into a callback that acts on validation scores."""

    def on_validation_end(self, trainer: Trainer, pl_module: Any) -> None:
        if pl_module.in_last_stage():
            super().on_validation_end(trainer, pl_module)


class Stopping(InLastStage, EarlyStopping):
    """When to stop early. The best checkpoint follows the same score."""


def stopping_defaults(monitor: str) -> dict[str, Any]:
    """An undefined score in one epoch is no reason to stop."""
    mode = MONITORS[monitor].mode if monitor in MONITORS else "max"
    return {"monitor": monitor, "mode": mode, "patience": 10, "check_on_train_epoch_end": False, "check_finite": False}


class MovableCheckpoint(InLastStage, ModelCheckpoint):
    """Lightning's own forgets the best score when a run resumes in another place."""

    def __init__(self, **options: Any) -> None:
        super().__init__(enable_version_counter=False, **options)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        here = str(Path(str(self.dirpath), f"{self.filename}{self.FILE_EXTENSION}"))
        paths = {key: state_dict[key] and here for key in ("best_model_path", "kth_best_model_path")}
        scores = dict.fromkeys([here], state_dict["best_model_score"]) if state_dict["best_k_models"] else {}
        super().load_state_dict(state_dict | paths | {"dirpath": self.dirpath, "best_k_models": scores})


def checkpoint_callbacks(folder: RunFolder, monitor: str, mode: str) -> list[Callback]:
    best = {"monitor": monitor, "mode": mode, "save_on_train_epoch_end": False}
    return [
        MovableCheckpoint(dirpath=folder.checkpoints, filename=folder.best.stem, **best),
        # A monitoring checkpoint would renew its last.ckpt only when the score improves.
        MovableCheckpoint(dirpath=folder.checkpoints, filename=folder.last.stem, save_on_train_epoch_end=True),
    ]


class WholeCheckpoints(TorchCheckpointIO):
    """Lightning's own copies each file in from the temporary folder, so a kill or a full disk cuts the old one."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        write_checkpoint(checkpoint, Path(path))

    def load_checkpoint(self, path: str | Path, *_: Any, **__: Any) -> dict[str, Any]:
        return read_checkpoint(Path(path))


class Resumable(Callback):
    """Puts into each checkpoint how far training has come. It holds no random state, so each step seeds its own."""

    def __init__(self, seed: int, earlier_seconds: float) -> None:
        self.seed, self.began, self.trained = seed, time.perf_counter() - earlier_seconds, False

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.began

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int) -> None:
        entropy = [self.seed, trainer.global_rank, trainer.global_step, batch_idx]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(trained=self.trained or trainer.should_stop, seconds=self.seconds)


class TrainingBar(ProgressBar):
    """One bar for the whole training, and a line for each validation."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = progress_bar()

    def disable(self) -> None:
        self.bar.disable = True

    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        self.bar.disable |= not pl_module.by_gradient  # which is solved by now
        self.line = self.bar.add_task(
            "Training", total=trainer.estimated_stepping_batches, completed=trainer.global_step
        )
        self.bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.bar.update(self.line, completed=trainer.global_step)

    def on_validation_end(self, trainer: Trainer, pl_module: Any) -> None:
        if not self.bar.disable and not trainer.sanity_checking:
            shown = [f"val/{name}" for name in (*pl_module.task.shown, "loss") if name in pl_module.monitors]
            scores = ", ".join(f"{MONITORS[name].heading} {trainer.callback_metrics[name]:.3f}" for name in shown)
            self.bar.console.print(f"Step {trainer.global_step}: validation {scores.replace('nan', 'undefined')}")

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.bar.stop()

    on_exception = on_train_end
