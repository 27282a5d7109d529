"""The base of methods that give every frame a level."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import Scores, table_scores
from lightning_zoo.evaluation.tables import validation_table
from lightning_zoo.methods.base import Method
from zoo_data.bags import BagDataModule
from zoo_data.errors import InputError
from zoo_data.labelled import Video
from zoo_data.task import Task


class IntensityMethod(Method):
    data_module = BagDataModule
    monitors = ("macro_mae", "pcc", "icc31", "icc11", "mae", "accuracy", "balanced_accuracy")
    task: Task

    @abstractmethod
    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, a level number for each tick of its timeline."""

    def predict_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, a label for each frame: on the scale, and NaN without a face."""
        return [self.to_labels(*pair) for pair in zip(videos, self.score_videos(videos), strict=True)]

    def estimate_videos(self, videos: Sequence[Video]) -> list[dict[str, np.ndarray]]:
        """The same as a column "prediction". A method may add a 90 % interval as "lower" and "upper"."""
        return [{"prediction": trace} for trace in self.predict_videos(videos)]

    @property
    def takes_reference(self) -> bool:
        """Whether a video that is `known_calm` sets the calm face for the person's others."""
        return False

    def compared_with(self, videos: Sequence[Video]) -> str:
        """Where the calm face of one person's videos comes from, if it `takes_reference`. They all show a face."""
        raise NotImplementedError

    def to_labels(self, video: Video, levels: np.ndarray) -> np.ndarray:
        if not np.isfinite(levels[video.timeline.has_face]).all():
            raise InputError(f"{self.entry.name} has diverged: its scores are not numbers. Try a lower --model.lr.")
        scale = self.task.scale
        return scale.to_labels(video.timeline.per_frame(levels.clip(0, scale.levels - 1)))

    def validate(self, recordings: Sequence[Video]) -> pd.DataFrame:
        return validation_table(recordings, self.predict_videos(recordings), self.task)

    def validation_scores(self, parts: list[pd.DataFrame]) -> Scores:
        return table_scores(pd.concat(parts), self.task.scale)
