"""From a person's videos to rows of features, with whatever that takes fitted on training people."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from lightning_zoo.solvers.arrays import Arrays
from zoo_data.labels.videos import Video


class Encoder(ABC):
    reference = False  # whether rows are measured from the person's calm face

    @abstractmethod
    def collect(self, videos: Iterable[Video]) -> None:
        """Fill the cache with all that depends on a video alone."""

    @abstractmethod
    def fit(self, videos: Sequence[Video]) -> Arrays:
        """Learn from the training videos, and from the labels that they show."""

    @abstractmethod
    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, float32 (ticks with a face, dimensions). Labels play no part."""

    def compared_with(self, fitted: Arrays, videos: Sequence[Video]) -> str:
        """With a `reference`: where the calm face of one person's videos comes from."""
        raise NotImplementedError

    @abstractmethod
    def describe(self, fitted: Arrays) -> str: ...
