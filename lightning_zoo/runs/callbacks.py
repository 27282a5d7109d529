"""The work round a method's training that every method shares."""

import time
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ProgressBar

from lightning_zoo.evaluation.validation import Constant
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.runs.checkpoint import KEY
from lightning_zoo.runs.record import Record
from lightning_zoo.runs.results import HEADINGS
from zoo_data.bags import BagDataModule
from zoo_data.terminal import progress_bar

T = TypeVar("T")


def gathered(own: list[T], trainer: Trainer) -> list[T]:
    """All processes' items, on every process."""
    if trainer.world_size == 1:
        return own
    shares: list[Any] = [None] * trainer.world_size
    torch.distributed.all_gather_object(shares, own)
    return [item for share in shares for item in share]


class Validation(Callback):
    """Logs `val/` scores, from those labels of the validation people that the supervision shows."""

    def on_validation_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.parts: list[Any] = []

    def on_validation_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, *_: Any, **__: Any
    ) -> None:
        self.parts += outputs["parts"]

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, Method)
        for name, score in pl_module.validation_scores(gathered(self.parts, trainer)).items():
            # Equal on all processes, so the maximum is exact where a mean might round.
            pl_module.log(f"val/{name}", np.nan if score is None else score, sync_dist=True, reduce_fx="max")


class InLastStage(Callback):
    """Mixed into a callback that acts on validation scores."""

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if isinstance(pl_module, Method) and pl_module.in_last_stage():
            super().on_validation_end(trainer, pl_module)


class Stopping(InLastStage, EarlyStopping):
    """When to stop early. The best checkpoint follows the same score."""


class SuspectSearch(Callback):
    """Now and then scores all of each long interval, so that training sees the clips that earned its rating."""

    def __init__(self, data: BagDataModule) -> None:
        self.data = data

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        sampler, epoch = self.data.sampler, trainer.current_epoch
        if not (
            sampler and isinstance(pl_module, GradientMethod) and pl_module.task.labelling.label_means == "highest"
        ):
            return
        if not epoch or epoch % self.data.rescan_every or not (long_items := sampler.long_items()):
            return
        pl_module.eval()
        with trainer.precision_plugin.forward_context():
            own = long_items[trainer.global_rank :: trainer.world_size]
            score = partial(pl_module.score_stretches, content=sampler.content)
            found = [(item, sampler.find_suspects(item, score)) for item in own]
        pl_module.train()
        sampler.suspects = dict(gathered(found, trainer))


class StepSeeds(Callback):
    """Checkpoints hold no random state, so each step seeds its own dropout."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int) -> None:
        entropy = [self.seed, trainer.global_rank, trainer.global_step, batch_idx]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))


class Recorder(Callback):
    """Puts the run's record into every checkpoint, with its validation score and the seconds of training so far."""

    def __init__(self, record: Record, monitor: str, earlier_seconds: float, constant: Constant | None = None) -> None:
        self.plain, self.monitor, self.constant = record.to_plain(), monitor, constant
        self.began = time.perf_counter() - earlier_seconds
        self.trained = False

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        # These may hold objects, which no safe loader opens. The record has the same as plain values.
        checkpoint.pop("hyper_parameters", None)
        checkpoint[KEY] = self.plain
        checkpoint["trained"] = self.trained or trainer.should_stop
        checkpoint["seconds"] = time.perf_counter() - self.began
        checkpoint["score"] = float(trainer.callback_metrics.get(self.monitor, np.nan))
        validated = self.monitor in trainer.callback_metrics
        checkpoint["constant"] = asdict(self.constant) if self.constant and validated else None


class TrainingBar(ProgressBar):
    """One bar for the whole training, and a line for each validation."""

    def __init__(self) -> None:
        super().__init__()
        self.bar = progress_bar()

    def disable(self) -> None:
        self.bar.disable = True

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.task = self.bar.add_task(
            "Training", total=trainer.estimated_stepping_batches, completed=trainer.global_step
        )
        self.bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.bar.update(self.task, completed=trainer.global_step)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not self.bar.disable and not trainer.sanity_checking:
            assert isinstance(pl_module, Method)
            headings, logged = HEADINGS[pl_module.task.kind] | {"loss": "loss"}, trainer.callback_metrics
            shown = [name for name in headings if name in pl_module.monitors]
            scores = ", ".join(f"{headings[name]} {logged[f'val/{name}']:.3f}" for name in shown)
            self.bar.console.print(f"Step {trainer.global_step}: validation {scores.replace('nan', 'undefined')}")

    def on_train_end(self, *_: Any, **__: Any) -> None:
        self.bar.stop()

    on_exception = on_train_end
