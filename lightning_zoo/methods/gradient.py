"""The base of methods that learn levels from clips, by gradient."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.network import Network
from lightning_zoo.methods.optimised import Optimised
from zoo_data.batch import Clips
from zoo_data.labelled import Video
from zoo_data.loading import Stretch, load_clips, loading_threads, prefetched, tiles


class GradientMethod(Network, Optimised, IntensityMethod):
    """A subclass says how to get its `losses` and how to `score` clips."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)

    def describe(self) -> str:
        task = self.task
        if task.supervision != "window":
            return super().describe()
        bags = f"spans of {task.clip_length} frames" if task.clip_length > task.window else "window by window"
        return f"{super().describe()}, {bags}"

    @abstractmethod
    def score(self, clips: Clips) -> Tensor:
        """A level number for each frame: (clips, frames)."""

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        traces = {video: np.full(len(video.timeline), np.nan) for video in videos}
        stretches = [s for video in videos for s in tiles(video, range(len(video.timeline)), self.task.clip_length)]
        for stretch, scores in zip(stretches, self.score_stretches(stretches), strict=True):
            traces[stretch.video][stretch.ticks.start : stretch.ticks.stop] = scores[: len(stretch.ticks)]
        return list(traces.values())

    @torch.no_grad()
    def score_stretches(self, stretches: Sequence[Stretch]) -> np.ndarray:
        """Level numbers (stretches, clip length), NaN where a clip's mask is false."""
        length = self.task.clip_length
        count = max(1, self.frames_at_once() // length)
        groups = (stretches[start : start + count] for start in range(0, len(stretches), count))
        scores = [np.empty((0, length))]
        for clips in prefetched(partial(load_clips, length=length), groups, loading_threads(self.device)):
            scores.append(self.score(clips.to(self.device)).float().cpu().where(clips.mask, torch.nan).numpy())
        return np.concatenate(scores)
