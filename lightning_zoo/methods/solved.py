"""The base of methods that need no gradients: they collect features, solve once and keep plain arrays."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from lightning_zoo.evaluation.metrics import Scores, table_scores
from lightning_zoo.evaluation.tables import validation_table
from lightning_zoo.features.encoder import Arrays, Encoder, Features
from lightning_zoo.methods.intensity import IntensityMethod
from zoo_data.errors import InputError
from zoo_data.examples import Example
from zoo_data.labelled import Video
from zoo_data.steps import Everyone, by_person
from zoo_data.store import Crops
from zoo_data.task import Needs
from zoo_data.terminal import console, progress_bar

Setting = dict[str, float | int | str]


class EncodedMethod(IntensityMethod):
    """A subclass makes an encoder, offers `solutions` and says how to `score` with one.

    Validation picks a setting, which is then solved again on the training and validation people together.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoding: Arrays = {}
        self.solution: Arrays = {}
        self.setting: Setting = {}
        self.validated: Scores = {}  # of that setting, before the validation people joined
        # DDP refuses a module with nothing to train, and checkpoints count optimiser steps.
        self.placeholder = nn.Parameter(torch.zeros(()))

    @abstractmethod
    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        """Fit the examples, once for each setting that is worth trying.

        Name a setting's values after the options that list them, so that the chosen one can be solved alone.
        """

    @abstractmethod
    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        """Level numbers (frames,) for one video's frames with a face, (frames, dimensions), in order."""

    @abstractmethod
    def make_encoder(self) -> Encoder: ...

    @property
    def takes_reference(self) -> bool:
        return self.encoder.reference

    def compared_with(self, videos: Sequence[Video]) -> str:
        return self.encoder.compared_with(self.encoding, videos)

    def needs(self) -> Needs:
        return replace(super().needs(), all_at_once=True)

    def build(self) -> None:
        if empty := [name for name, value in self.hparams.items() if isinstance(value, list | tuple) and not value]:
            raise InputError(f"--model.{empty[0]} needs at least one value.")
        self.encoder = self.make_encoder()

    def describe(self) -> str:
        setting = "".join(f", {name} {value}" for name, value in self.setting.items())
        return f"{self.encoder.describe(self.encoding)}, {super().describe()}{setting}, no adaptation"

    def training_step(self, everyone: Everyone, batch_idx: int) -> Tensor:
        trainer = self.trainer
        # Each process fills its share of the feature cache, from which the first then gathers all.
        with self._failing_together(), progress_bar() as bar:
            own = [*everyone.train, *everyone.val][trainer.global_rank :: trainer.world_size]
            self.encoder.collect(bar.track(own, description="Collecting features"))
        # Sums come out differently on other numbers of threads, and a solver magnifies that.
        with self._failing_together(), threadpool_limits(1), torch.autocast(self.device.type, enabled=False):
            if trainer.is_global_zero:
                place = self._choose(everyone)
                self._refit([*everyone.train, *everyone.val], place)
        self.encoding, self.solution, self.setting, self.validated = trainer.strategy.broadcast(
            (self.encoding, self.solution, self.setting, self.validated)
        )
        return 0 * self.placeholder

    def validation_step(self, recordings: Sequence[Any], batch_idx: int) -> dict[str, list[Any]]:
        return {"parts": []}  # the solution has seen these people by now

    def validation_scores(self, parts: list[Any]) -> Scores:
        return self.validated

    @contextmanager
    def _failing_together(self) -> Iterator[None]:
        """Wait for all processes, and let each stop with the message if one met bad input."""
        message = None
        try:
            yield
        except InputError as error:
            message = str(error)
        for rank in range(self.trainer.world_size):
            if shared := self.trainer.strategy.broadcast(message, rank):
                raise InputError(shared)

    def _choose(self, everyone: Everyone) -> int:
        """Keep the best setting and its scores, and return its place among those tried."""
        self.encoding = self.encoder.fit(everyone.train)
        train, val = self._examples(everyone.train), self._examples(everyone.val)
        videos, lowest, best = [example.video for example in val], np.inf, 0
        for place, (setting, solution) in enumerate(self.solutions(train)):
            traces = [self.to_labels(example.video, self._score(solution, example)) for example in val]
            scores = table_scores(validation_table(videos, traces, self.task), self.task.scale)
            error = scores["macro_mae"]
            assert error is not None
            if setting:
                named = ", ".join(f"{name} {value}" for name, value in setting.items())
                console(stderr=True).print(f"{named}: validation macro-MAE {error:.3f}")
            if error < lowest:
                lowest, best, self.setting, self.validated = error, place, setting, scores
        return best

    def _refit(self, videos: Sequence[Video], place: int) -> None:
        self.encoding = self.encoder.fit(videos)
        with self._narrowed_to(self.setting):
            # The place serves where a setting's values depend on the data, and so never come again.
            for number, (setting, solution) in enumerate(self.solutions(self._examples(videos))):
                if number <= place or setting == self.setting:
                    self.solution = solution
                if setting == self.setting:
                    break

    @contextmanager
    def _narrowed_to(self, setting: Setting) -> Iterator[None]:
        """Meanwhile each option that the setting names offers only that value. `smoothing` names `score_smoothing`."""
        options = {name: getattr(self, name) for name in self.hparams if hasattr(self, name)}
        lists = [name for name, own in options.items() if isinstance(own, list | tuple)]
        narrowed: dict[str, Any] = {}
        for words, value in setting.items():
            key = words.lower().replace(" ", "_")
            for name in [key] if key in options else [name for name in lists if name.endswith(f"_{key}")]:
                narrowed[name] = [value] if name in lists else value
        vars(self).update(narrowed)
        try:
            yield
        finally:
            vars(self).update({name: options[name] for name in narrowed})

    def _examples(self, videos: Sequence[Video]) -> list[Example]:
        return [
            Example(video, features, self.task.scale)
            for own in by_person([video for video in videos if video.timeline.has_face.any()])
            for video, features in zip(own, self.encoder.encode(self.encoding, own), strict=True)
        ]

    def _score(self, solution: Arrays, example: Example) -> np.ndarray:
        levels = np.full(len(example.video.timeline), np.nan)
        levels[example.video.timeline.has_face] = self.score(solution, example.features)
        return levels

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        with threadpool_limits(1):
            levels = {example.video: self._score(self.solution, example) for example in self._examples(videos)}
        return [levels.get(video, np.full(len(video.timeline), np.nan)) for video in videos]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD([self.placeholder], lr=0)

    def get_extra_state(self) -> dict[str, Any]:
        def tensors(arrays: Arrays) -> dict[str, Tensor]:
            return {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}

        setting = {name: np.array(value).item() for name, value in self.setting.items()}
        return {"encoding": tensors(self.encoding), "solution": tensors(self.solution), "setting": setting}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.encoding, self.solution = (
            {name: tensor.numpy() for name, tensor in state[part].items()} for part in ("encoding", "solution")
        )
        self.setting = state["setting"]


class SolvedMethod(EncodedMethod):
    """One whose user chooses the features.

    Args:
        features: What describes a frame.
    """

    def __init__(self, features: Features | None = None) -> None:
        super().__init__()
        self.features = Features(**features) if isinstance(features, dict) else features or Features()

    def make_encoder(self) -> Encoder:
        return self.features.encoder(self.task)

    def needs_landmarks(self, crops: Crops) -> bool:
        return self.features.needs_landmarks(crops)

    def fetch_weights(self, size: int) -> None:
        self.features.fetch_weights(size)
