"""The base of methods that learn levels from clips, by gradient."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from lightning_zoo.features.calm import smoothed
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.network import Network
from lightning_zoo.methods.optimised import Optimised
from zoo_data.bags import BagDataModule
from zoo_data.batch import Clips
from zoo_data.labelled import Video
from zoo_data.loading import Decoded, Encoded, Stretch, load_clips, loading_threads, tiles
from zoo_data.steps import by_person
from zoo_data.terminal import progress_bar
from zoo_data.threads import prefetched


class GradientMethod(Network, Optimised, IntensityMethod):
    """A subclass says how to get its `losses` and how to `score` clips."""

    from_calm_face = True

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rows: dict[Video, np.ndarray] = {}  # of the videos that training meets again and again

    def describe(self) -> str:
        task = self.task
        if task.supervision != "window":
            return super().describe()
        bags = f"spans of {task.clip_length} frames" if task.clip_length > task.window else "window by window"
        return f"{super().describe()}, {bags}"

    @abstractmethod
    def score(self, clips: Clips) -> Tensor:
        """A level number for each frame: (clips, frames)."""

    @property
    def takes_reference(self) -> bool:
        return bool(self.feature_options)

    def compared_with(self, videos: Sequence[Video]) -> str:
        return self._feature_encoder.compared_with(self.backbone.fitted, videos)

    @property
    def _feature_encoder(self) -> FrameEncoder:
        assert self.feature_options is not None
        return FrameEncoder(self.feature_options, self.task)

    def learn_features(self, data: BagDataModule) -> None:
        if not self.feature_options:
            return
        encoder = self._feature_encoder
        samplers = [sampler for sampler in (data.sampler, data.source_sampler) if sampler]
        # A source may measure something else, so it speaks only where the target has no labels.
        labelled = samplers[-1 if self.task.supervision == "none" else 0].videos
        seen = [video for sampler in samplers for video in sampler.videos]
        with progress_bar() as bar:
            encoder.collect(bar.track(seen + data.validation_videos, description="Collecting features"))
        with threadpool_limits(1):  # so that every process gets the very same numbers
            fitted = self.backbone.fitted or encoder.projection.fit(
                seen if self.task.supervision == "none" else labelled
            )
            self.backbone.fitted = encoder.with_calm(fitted, labelled)
        for videos in (*(sampler.videos for sampler in samplers), data.validation_videos):
            for own in by_person(videos):
                self._rows |= self._encode(own)
        for sampler in samplers:
            sampler.content = Encoded(self._rows)

    def _encode(self, videos: Sequence[Video]) -> dict[Video, np.ndarray]:
        if all(video in self._rows for video in videos):
            return {video: self._rows[video] for video in videos}
        videos = [video for video in videos if video.timeline.has_face.any()]
        with threadpool_limits(1):
            rows = self._feature_encoder.encode(self.backbone.fitted, videos) if videos else []
        return {video: smoothed(own, self.task.fps) for video, own in zip(videos, rows, strict=True)}

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        traces = {video: np.full(len(video.timeline), np.nan) for video in videos}
        stretches = [s for video in videos for s in tiles(video, range(len(video.timeline)), self.task.clip_length)]
        content = Encoded(self._encode(videos)) if self.feature_options else None
        for stretch, scores in zip(stretches, self.score_stretches(stretches, content), strict=True):
            traces[stretch.video][stretch.ticks.start : stretch.ticks.stop] = scores[: len(stretch.ticks)]
        return list(traces.values())

    @torch.no_grad()
    def score_stretches(self, stretches: Sequence[Stretch], content: Decoded | Encoded | None) -> np.ndarray:
        """Level numbers (stretches, clip length), NaN where a clip's mask is false."""
        length = self.task.clip_length
        count = max(1, self.frames_at_once() // length)
        groups = (stretches[start : start + count] for start in range(0, len(stretches), count))
        scores, load = [np.empty((0, length))], partial(load_clips, length=length, content=content)
        for clips in prefetched(load, groups, loading_threads(self.device)):
            scores.append(self.score(clips.to(self.device)).float().cpu().where(clips.mask, torch.nan).numpy())
        return np.concatenate(scores)
