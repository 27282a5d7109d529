"""The base of methods that give frames a level without gradients: they collect features and solve for plain arrays."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.options import Features
from lightning_zoo.methods.base import Method
from lightning_zoo.nn.stored import to_arrays, to_tensors
from lightning_zoo.runs.together import failing_together
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.tasks.intensity import IntensityTask
from zoo_data.errors import InputError
from zoo_data.examples import Example
from zoo_data.labels.videos import Video, by_person
from zoo_data.modules import BagDataModule
from zoo_data.sampling.steps import own_share
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import console, progress_bar

Setting = dict[str, float | int | str]


class SolvedMethod(Method):
    """A subclass offers `solutions` and says how to `score` with one.

    Validation picks a setting, which is then solved again on the training and validation people together.

    Args:
        features: What describes a frame.
    """

    task_type, monitors = IntensityTask, IntensityTask.monitors
    models_maximum: ClassVar[bool] = False  # its model of a bag is the highest frame
    task: IntensityTask

    def __init__(self, features: Features | None = None) -> None:
        super().__init__()
        self.features = Features(**features) if isinstance(features, dict) else features or Features()
        self.encoding: Arrays = {}
        if empty := [name for name, value in self.hparams.items() if isinstance(value, list | tuple) and not value]:
            raise InputError(f"--model.{empty[0]} needs at least one value.")

    @abstractmethod
    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        """Fit the examples, once for each setting that is worth trying.

        Name a setting's values after the options that list them, so that the chosen one can be solved alone.
        """

    @abstractmethod
    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        """Level numbers (frames,) for one video's frames with a face, (frames, dimensions), in order."""

    def make_encoder(self) -> Encoder:
        return FrameEncoder(self.features, self.task)

    def build(self) -> None:
        if self.models_maximum and self.task.labelling.label_means == "overall":
            raise InputError(
                f"{self.entry.name} takes a rating for the highest level in its stretch, so it cannot learn from "
                "--data.label_means overall. Choose a method that can pool by the mean, such as wsdaor."
            )
        self.encoder = self.make_encoder()
        self.fetch_weights(self.task.crop.size)  # or an embedding would be loaded only when it is first used

    def needs_landmarks(self, crops: Crops) -> bool:
        return self.features.needs_landmarks(crops)

    def fetch_weights(self, size: int) -> None:
        self.features.fetch_weights(size)

    @property
    def awaits_solving(self) -> bool:
        return not (self.solution or self.encoding)  # a rule may have nothing to fit

    @property
    def takes_reference(self) -> bool:
        return self.encoder.reference

    def compared_with(self, videos: Sequence[Video]) -> str:
        return self.encoder.compared_with(self.encoding, videos)

    def describe(self) -> str:
        parts = self.encoder.describe(self.encoding), super().describe(), self.setting, "no adaptation"
        return ", ".join(filter(None, parts))

    def solve_together(self) -> None:
        """Each process fills its share of the feature cache, from which the first then gathers all."""
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        with failing_together(self.trainer), progress_bar() as bar:
            own = (data.train_set + data.val_set)[own_share(self.trainer)]
            self.encoder.collect(bar.track(own, description="Collecting features"))
        super().solve_together()

    def solve(self, data: BagDataModule) -> None:
        with threadpool_limits(1):  # sums come out differently on other numbers of threads, and a solver magnifies that
            tried, best = self._choose(data.train_set, data.val_set)
            self.setting = _in_words(tried[best])
            self._solve_again(data.train_set + data.val_set, tried, best)

    def _choose(self, train: list[Video], val: list[Video]) -> tuple[list[Setting], int]:
        """The settings, and the place of the best. Its scores are kept."""
        self.encoding = self.encoder.fit(train)
        examples, tried, lowest, best = self._examples(val), list[Setting](), np.inf, 0
        for setting, solution in self.solutions(self._examples(train)):
            levels = [self._score(solution, example) for example in examples]
            rows = self.task.validation_rows_of([example.video for example in examples], levels, self.entry.name)
            scores = self.validation_scores(rows)
            error = scores["macro_mae"]
            assert error is not None
            if setting:
                console(stderr=True).print(f"{_in_words(setting)}: validation macro-MAE {error:.3f}")
            if error < lowest:
                lowest, best = error, len(tried)
                self.keep_validation(scores, self.constant_scores(rows))
            tried.append(setting)
        return tried, best

    def _solve_again(self, videos: Sequence[Video], tried: list[Setting], best: int) -> None:
        self.encoding, unique = self.encoder.fit(videos), tried.count(tried[best]) == 1
        with self._narrowed_to(tried[best] if unique else {}):
            # The place serves where a setting does not tell solutions apart, or its values depend on the data.
            for place, (setting, solution) in enumerate(self.solutions(self._examples(videos))):
                found = unique and setting == tried[best]
                if found or place <= best:
                    self.solution = solution
                if found:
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

    def get_extra_state(self) -> dict[str, Any]:
        return super().get_extra_state() | {"encoding": to_tensors(self.encoding)}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        super().set_extra_state(state)
        self.encoding = to_arrays(state["encoding"])


def _in_words(setting: Setting) -> str:
    return ", ".join(f"{name} {value}" for name, value in setting.items())
