"""What every method has in common."""

import json
from abc import ABC
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
import pandas as pd
import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.utilities import rank_zero_only
from torch import Tensor, nn

from lightning_zoo.evaluation.constant import Validation
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.evaluation.torch_metrics import RowScores
from lightning_zoo.features.familiarity import Familiarity
from lightning_zoo.nn.downloads import without_downloads
from lightning_zoo.nn.stored import to_arrays, to_tensors
from lightning_zoo.options import checked_options, options_of, typed
from lightning_zoo.registry import METHODS, Entry
from lightning_zoo.runs.checkpoint import KEY, Trained, making_sense_of, upgrade
from lightning_zoo.runs.record import Record
from lightning_zoo.runs.together import failing_together
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.tasks.base import Tables, Task
from lightning_zoo.tasks.predicting import predict_recordings
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.labels.spec import Needs, Spec
from zoo_data.modules.base import PeopleDataModule
from zoo_data.splits.people import People, merged
from zoo_data.store.crops import Crops
from zoo_data.system.cache import keeping_nothing
from zoo_data.system.options import checked
from zoo_data.video.lossless import write_lossless

UNTRAINED = "This {} model is not trained. Fit it first, or name a checkpoint."


class Method(LightningModule, ABC):
    """The constructor only takes options. `build` makes the parts, once a Trainer or checkpoint says what the data is.

    As it stands, a method has no gradients: it is fitted by `solve`, and its one training step does nothing.
    """

    entry: ClassVar[Entry]
    task_type: ClassVar[type[Task]]
    monitors: ClassVar[tuple[str, ...]]  # the validation scores that may choose a checkpoint, the default first
    by_gradient: ClassVar[bool] = False
    task: Any  # of `task_type`, from `build` on

    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        for name in self.hparams.keys() - options_of(type(self)).keys():  # which a subclass has fixed
            del self.hparams[name]
        self.record: Record | None = None
        self.familiarity = Familiarity()
        self.solution: Arrays = {}
        self.setting = ""  # what `solve` chose, in words
        self.solving_is_deferred = False  # the caller will solve once, for the weights that it keeps
        self._prepared_for: Spec | None = None
        if not self.by_gradient:  # DDP refuses a module with nothing to train, and checkpoints count optimiser steps
            self.placeholder = nn.Parameter(torch.zeros(()))

    # What a method says

    @classmethod
    def completed(cls, options: dict[str, Any]) -> dict[str, Any]:
        """A new model's options, with whatever follows from the files that they name."""
        return options

    def needs(self) -> Needs:
        row_order = bool(self.record and self.record.row_order)
        entry, kind = self.entry, self.task_type.data_module.kind
        return Needs(entry.name, kind, entry.supervision, all_at_once=not self.by_gradient, row_order=row_order)

    def build(self) -> None:
        """Create the parts for `self.task`."""

    def solve(self, data: Any) -> None:
        """Set `solution` and `setting` from the training and validation people. It runs on the first process."""

    def describe(self) -> str:
        """The variant in a few words, to stand beside its scores."""
        return f"{self.task.crop.size} px"

    def fetch_weights(self, size: int) -> None:
        """Download now what training would, for crops of this size."""

    def needs_landmarks(self, crops: Crops) -> bool:
        """Whether training on these faces would ask for their dense landmarks."""
        return False

    def learn_features(self, data: Any) -> None:
        """Before the first step: fit whatever turns the training people's faces into this method's input."""

    def in_last_stage(self) -> bool:
        """Until then, `fit` counts no checkpoint as the best, and does not stop early."""
        return True

    @property
    def awaits_solving(self) -> bool:
        return not (self.by_gradient or self.solution)

    @property
    def reads_pixels(self) -> bool:
        """Whether it is one network from face crops to scores."""
        return False

    @property
    def takes_reference(self) -> bool:
        """Whether it compares frames with the person's calm face, which a video that is `known_calm` then sets."""
        return False

    # Getting ready

    def setup(self, stage: str) -> None:
        if not isinstance(getattr(self.trainer, "datamodule", None), PeopleDataModule):
            raise InputError(
                f"Give the Trainer a zoo_data.{self.task_type.data_module.__name__}. Loaders alone do not say who is "
                "in them, so leaks could not be told."
            )
        self.train(stage == "fit" or self.training)

    def prepare(self, data: PeopleDataModule, trainer: Trainer) -> None:
        """Build the method for this data or, if it is built, check that the data is still its own."""
        data.prepare(self, trainer.world_size)
        if self._prepared_for is data.spec:
            return
        if self.record:
            self.record = self.record.continued_on(data)
        else:
            try:
                self._build_for(data, trainer)
                self.familiarity.fit(data.footage_seen())
            except BaseException:
                self.record = None  # or a second try would take the half-built model for a whole one
                raise
        rank_zero_only(data.print_summary)()
        self.learn_features(data)
        self._prepared_for = data.spec

    def _build_for(self, data: PeopleDataModule, trainer: Trainer, fresh: bool = True) -> None:
        self._bind(Record.of(self.entry.name, dict(self.hparams), data), fresh)

    def _bind(self, record: Record, fresh: bool) -> None:
        """`fresh` is false when saved weights will follow, so pretrained ones need not be fetched."""
        if not self.record or self.record.task != record.task:
            self.task, self.fresh = self.task_type(**vars(record.task)), fresh
            self.build()
        self.record = record

    def trained(self) -> Record:
        if not self.record:
            raise InputError(UNTRAINED.format(self.entry.name))
        return self.record

    def require_fitted(self) -> None:
        if not self.record or (self.awaits_solving and not self.by_gradient):
            raise InputError(UNTRAINED.format(self.entry.name))

    on_validation_start = on_test_start = on_predict_start = require_fitted

    def learnt_from(self) -> tuple[Spec, People]:
        record = self.trained()
        return record.task, merged(record.trained_on, record.chosen_on)

    # Training without gradients

    def on_fit_start(self) -> None:
        if self.awaits_solving and not self.by_gradient:  # a network with a solution gets that after its training
            self.solve_together()

    def solve_together(self) -> None:
        trainer = self.trainer
        with failing_together(trainer), self.evaluating():
            if trainer.is_global_zero:
                self.solve(trainer.datamodule)  # type: ignore[attr-defined]
        self.set_extra_state(trainer.strategy.broadcast(self.get_extra_state()))

    def training_step(self, batch: Any, batch_idx: int) -> Tensor:
        self.trainer.should_stop = True
        return 0 * self.placeholder

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD([self.placeholder], lr=0)

    # Scoring

    def validation_rows(self, recordings: Sequence[Any]) -> pd.DataFrame:
        return self.task.validation_rows(self, recordings)

    def validation_scores(self, rows: pd.DataFrame) -> Scores:
        return self.task.scores(rows)

    def constant_scores(self, rows: pd.DataFrame) -> Scores:
        return self.task.scores(self.task.constant_rows(rows, self.trainer.datamodule.validation_baseline))  # type: ignore[attr-defined]

    def validation_columns(self) -> list[str]:
        return self.task.scored_columns

    def keep_validation(self, scores: Scores, constant: Scores) -> None:
        """The run is held against the constant on the score that its Trainer watches."""
        watchers = self.trainer.early_stopping_callback, self.trainer.checkpoint_callback
        watched = [getattr(callback, "monitor", None) for callback in watchers]
        monitors = [f"val/{name}" for name in self.monitors]
        monitor = next((name for name in watched if name in monitors), monitors[0])
        self.record = self.trained().model_copy(update={"validation": Validation.of(monitor, scores, constant)})

    def _metric(self, columns: list[str], score: Callable[[pd.DataFrame], Scores]) -> RowScores:
        return RowScores(columns, score, sync_on_compute=self.trainer.world_size > 1)

    def on_validation_epoch_start(self) -> None:
        scorers = self.validation_scores, self.constant_scores
        self.validation_metrics = nn.ModuleList(self._metric(self.validation_columns(), own) for own in scorers)

    def validation_step(self, recordings: Any, batch_idx: int) -> None:
        if self.by_gradient:  # a solution has seen these people, and keeps its scores from before that
            rows = self.validation_rows(recordings) if recordings else pd.DataFrame()
            for metric in cast(Iterable[RowScores], self.validation_metrics):
                metric.update(rows)

    def on_validation_epoch_end(self) -> None:
        scores = self.trained().validation.scores
        if self.by_gradient:
            scores, constant = (metric.scores() for metric in cast(Iterable[RowScores], self.validation_metrics))
            if not self.trainer.sanity_checking:
                self.keep_validation(scores, constant)
        self._log_scores("val", scores)

    def on_test_epoch_start(self) -> None:
        task, comparable = self.task, self.trainer.datamodule.tested.comparable  # type: ignore[attr-defined]
        score = partial(task.scores, comparable=comparable)
        self.test_metrics = nn.ModuleDict(
            {name: self._metric(task.scored_columns, score) for name in task.granularities}
        )

    def test_step(self, recordings: Sequence[Any], batch_idx: int) -> None:
        tables = self._tables(recordings)
        for name, metric in self.test_metrics.items():
            cast(RowScores, metric).update(self.task.numeric(tables[name]) if tables else pd.DataFrame())

    def on_test_epoch_end(self) -> None:
        for name, metric in self.test_metrics.items():
            scores = cast(RowScores, metric).scores()
            if any(score is not None for score in scores.values()):
                self._log_scores(f"test/{name}", scores)

    def predict_step(self, recordings: Sequence[Any], batch_idx: int) -> pd.DataFrame:
        """Some people's rows of predictions.csv."""
        return self._tables(recordings).get(self.task.granularities[0], pd.DataFrame())

    def _tables(self, recordings: Sequence[Any]) -> Tables:
        with self.evaluating():
            return self.task.tables(self, recordings, self.trainer.datamodule.tested) if recordings else {}  # type: ignore[attr-defined]

    def _log_scores(self, prefix: str, scores: Scores) -> None:
        for name, score in scores.items():
            # Equal on all processes, so the maximum is exact where a mean might round.
            value, shown = np.nan if score is None else score, name == self.monitors[0]
            self.log(f"{prefix}/{name}", value, prog_bar=shown, sync_dist=True, reduce_fx="max")

    def predict_frames(
        self,
        frames: Iterable[np.ndarray],
        fps: float,
        *,
        face: str = "largest",
        task: str = "",
        unfamiliar: Literal["withhold", "score"] = "withhold",
    ) -> pd.DataFrame:
        """What `predict` gives for a video of these frames: RGB uint8 (height, width, 3), in an array or an iterator.

        `task` names the posed expression, for a classifier that needs it.
        """
        self.require_fitted()
        checked("unfamiliar", Literal["withhold", "score"], unfamiliar)
        with self.evaluating(), keeping_nothing() as scratch:
            recording = Recording("frames", "frames", write_lossless(frames, fps, scratch), face, task=task)
            return predict_recordings(self, [recording], any_footage=unfamiliar == "score")

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """In full precision, whatever a Trainer trains in."""
        modes = {module: module.training for module in self.modules()}
        self.eval()
        try:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                yield
        finally:
            for module, mode in modes.items():
                module.training = mode

    # Saving and loading

    def get_extra_state(self) -> dict[str, Any]:
        """With the record, so that a state dict alone can build a new model, as `ddp_spawn` needs."""
        record = {"record": self.record.to_plain()} if self.record else {}
        return record | {"solution": to_tensors(self.solution), "setting": self.setting}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if "record" in state:
            self._bind(Record.from_plain(state["record"]), fresh=False)
        self.solution, self.setting = to_arrays(state["solution"]), str(state["setting"])

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # The options may hold objects, which no safe loader opens. The record has the same as plain values.
        checkpoint.pop("hyper_parameters", None)
        checkpoint["state_dict"]["_extra_state"] = state = self.get_extra_state()
        checkpoint[KEY] = state.pop("record")

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        upgrade(checkpoint, "The checkpoint")
        if (record := Record.from_plain(checkpoint[KEY])).method != self.entry.name:
            raise InputError(f"The checkpoint holds a {record.method} model, and this one is {self.entry.name}.")
        if self.trainer.state.fn in ("fit", "validate"):
            record = record.continued_on(self.trainer.datamodule)  # type: ignore[attr-defined]
            record = record.model_copy(update={"task": self.trained().task})
        self._bind(record.model_copy(update={"arguments": json.loads(typed(dict(self.hparams)))}), fresh=False)

    @classmethod
    def restored(cls, trained: Trained, **changes: Any) -> Self:
        """From plain values alone. Nothing that the file names is imported or downloaded."""
        with making_sense_of(trained.path), without_downloads():
            if (kind := trained.record.task.kind) != cls.task_type.data_module.kind:
                raise ValueError(f"{cls.entry.name} does not predict {kind}")
            method = cls(**checked_options(cls, trained.record.arguments | changes))
            method._bind(trained.record, fresh=False)
            method.load_state_dict(trained.weights)
        return method.eval()

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, map_location: Any = None, **changes: Any) -> Self:  # type: ignore[override]
        """As `lightning_zoo.load`, since Lightning's own would build any class that a file names."""
        trained = Trained.open(Path(checkpoint_path))
        if not issubclass(method := METHODS.named(trained.record.method), cls):
            raise InputError(f"{trained.path} holds a {trained.record.method} model, not a {cls.__name__}.")
        options = {name: value for name, value in changes.items() if name not in ("strict", "weights_only")}
        return method.restored(trained, **options).to(map_location or "cpu")
