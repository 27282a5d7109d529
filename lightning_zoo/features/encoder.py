"""From a person's videos to rows of features, with whatever that takes fitted on training people."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from zoo_data.labelled import Video
from zoo_data.task import Task

Arrays = dict[str, np.ndarray]


class Encoder(ABC):
    @abstractmethod
    def collect(self, videos: Iterable[Video]) -> None:
        """Fill the cache with all that depends on a video alone."""

    @abstractmethod
    def fit(self, videos: Sequence[Video]) -> Arrays:
        """Learn from the training videos, and from the labels that they show."""

    @abstractmethod
    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, float32 (ticks with a face, dimensions). Labels play no part."""

    @abstractmethod
    def describe(self) -> str: ...


@dataclass
class Features:
    def encoder(self, task: Task) -> Encoder:
        raise NotImplementedError

    def fetch_weights(self, size: int) -> None:
        raise NotImplementedError
