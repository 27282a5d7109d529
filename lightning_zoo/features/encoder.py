"""From a person's videos to rows of features, with whatever that takes fitted on training people."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lightning_zoo.features.embedding import embedder
from zoo_data.labelled import Video
from zoo_data.store import Crops
from zoo_data.task import Task

Arrays = dict[str, np.ndarray]


def with_prefix(name: str, arrays: Arrays) -> Arrays:
    return {f"{name}.{key}": array for key, array in arrays.items()}


def section(arrays: Arrays, name: str) -> Arrays:
    """The arrays that were stored `with_prefix`."""
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}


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


@dataclass
class Features:
    """What describes a frame.

    Args:
        kind: hog (gradient histograms), mesh (dense landmarks), face (both), pixels, oval, embedding, landmarks,
            openface, or the name of a plug-in's.
        components: Principal components to keep. 0 keeps the features as they are, and all of them in memory.
        reference: A row holds the change from the person's calm face, followed by the features themselves.
        backbone: For an embedding, a timm model or a plug-in's backbone.
        weights: For an embedding: pretrained, random or a file.
        folder: For openface, where the CSV files are. By default each lies beside its video.
    """

    kind: str = "hog"
    components: int = 128
    reference: bool = True
    backbone: str = "resnet18"
    weights: str = "pretrained"
    folder: str | None = None

    def __post_init__(self) -> None:
        # A run is opened from other working folders too.
        if self.weights not in ("pretrained", "random"):
            self.weights = str(Path(self.weights).expanduser().absolute())
        if self.folder:
            self.folder = str(Path(self.folder).expanduser().absolute())

    def encoder(self, task: Task) -> Encoder:
        from lightning_zoo.features.frame_encoder import FrameEncoder  # which imports this module

        return FrameEncoder(self, task)

    def needs_landmarks(self, crops: Crops) -> bool:
        return self.kind == "mesh" or (self.kind == "face" and bool(crops.origin and crops.origin.detected))

    def fetch_weights(self, size: int) -> None:
        if self.kind == "embedding":
            embedder(self.backbone, self.weights, size)
