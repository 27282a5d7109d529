"""What every method has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from lightning import LightningModule

from lightning_zoo.registry import Entry
from zoo_data.errors import InputError
from zoo_data.labelled import Video
from zoo_data.task import Needs, Task


class Method(LightningModule, ABC):
    """A way to score frames. The constructor only takes options; `build` makes the parts, once the data is known."""

    entry: ClassVar[Entry]
    task: Task

    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)

    def needs(self) -> Needs:
        return Needs(self.entry.name, self.entry.supervision)

    def bind(self, task: Task, *, fresh: bool) -> None:
        """`fresh` is false when saved weights will follow, so pretrained ones need not be fetched."""
        self.task, self.fresh = task, fresh
        self.build()

    def fetch_weights(self, size: int) -> None:
        """Download now what `build` would, for crops of this size."""

    @abstractmethod
    def build(self) -> None:
        """Create the parts for `self.task`."""

    @abstractmethod
    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, a level number for each tick of its timeline."""

    def in_last_stage(self) -> bool:
        """Until then, no checkpoint counts as the best, and training does not stop early."""
        return True

    def describe(self) -> str:
        """The variant in a few words, to stand beside its scores."""
        return f"{self.task.crop.size} px"

    def predict_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, a label for each frame: on the scale, and NaN without a face."""
        return [self.to_labels(*pair) for pair in zip(videos, self.score_videos(videos), strict=True)]

    def to_labels(self, video: Video, levels: np.ndarray) -> np.ndarray:
        if not np.isfinite(levels[video.timeline.has_face]).all():
            raise InputError(f"{self.entry.name} has diverged: its scores are not numbers. Try a lower --model.lr.")
        scale = self.task.scale
        return scale.to_labels(video.timeline.per_frame(levels.clip(0, scale.levels - 1)))

    def validation_step(self, videos: list[Video], batch_idx: int) -> dict[str, list[np.ndarray]]:
        return {"traces": self.predict_videos(videos) if videos else []}
