"""A level for each frame."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from torch import Tensor

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.metrics import Scores, coverage, scored_rows, scores_by_subject, table_scores
from lightning_zoo.features.action_units.grimace import episodes
from lightning_zoo.features.action_units.model import measure_units
from lightning_zoo.features.calm import LOOKS_ALONE, basis
from lightning_zoo.measuring.episodes import EpisodeRow, episodes_text, explained, strongest
from lightning_zoo.measuring.inputs import people_in_order
from lightning_zoo.measuring.traces import OVERLAY, PLOT, Traces
from lightning_zoo.pictures.overlay import write_overlay
from lightning_zoo.pictures.plots import plot_trace
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.tasks.base import Predicted, Scorer, Tables, Task, require_finite
from lightning_zoo.tasks.intensity_tables import bag_table, covered, frame_table, sequence_means
from lightning_zoo.tasks.unfamiliar import with_distances
from zoo_data.corpus import Recording
from zoo_data.faces.landmarker import is_at_hand
from zoo_data.labels.spec import IntensitySpec
from zoo_data.labels.videos import Video, by_person
from zoo_data.modules import BagDataModule
from zoo_data.modules.base import HeldOut
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar
from zoo_data.video import read_frames

ESTIMATES = ("prediction", "lower", "upper")
EPISODE_SHARE = 0.2  # of the scale


class VideoScorer(Scorer, Protocol):
    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        """For each of one person's videos, a level number for each tick. Two more rows may give a 90 % interval."""

    def compared_with(self, videos: Sequence[Video]) -> str:
        """Where the calm face of one person's videos comes from, if it `takes_reference`. They all show a face."""


class IntensityTask(IntensitySpec, Task):
    data_module, has_overlay = BagDataModule, True
    monitors = ("macro_mae", "pcc", "icc31", "icc11", "mae", "accuracy", "balanced_accuracy")
    shown = ("pcc", "icc31", "mae", "macro_mae")
    files: ClassVar = {"frames": "predictions.csv", "bags": "bags.csv"}

    @property
    def granularities(self) -> list[str]:
        return ["frames", "bags"]

    @property
    def scored_columns(self) -> list[str]:
        return ["label", "prediction"]

    def scores(self, rows: pd.DataFrame, comparable: bool = True) -> Scores:
        return table_scores(rows, self.scale if comparable else None)

    def summarise(self, table: pd.DataFrame, comparable: bool) -> dict[str, Any]:
        return scores_by_subject(table, self.scale if comparable else None)

    def estimates(self, videos: Sequence[Video], levels: Sequence[np.ndarray], method: str) -> list[Arrays]:
        """For each video, a label for each frame, NaN without a face: the `prediction`, and any interval."""

        def labels(video: Video, own: np.ndarray) -> np.ndarray:
            require_finite(own[video.timeline.has_face], method)
            return self.scale.to_labels(video.timeline.per_frame(own.clip(0, self.scale.levels - 1)))

        return [
            {name: labels(video, row) for name, row in zip(ESTIMATES, np.atleast_2d(own), strict=False)}
            for video, own in zip(videos, levels, strict=True)
        ]

    def validation_rows(self, method: VideoScorer, recordings: Sequence[Video]) -> pd.DataFrame:
        return self.validation_rows_of(recordings, method.score_videos(recordings), method.entry.name)

    def validation_rows_of(self, videos: Sequence[Video], levels: Sequence[np.ndarray], method: str) -> pd.DataFrame:
        """By bag under weak supervision, else by frame."""
        estimates = self.estimates(videos, levels, method)
        return (
            bag_table(videos, estimates, self.labelling.label_means) if self.is_weak else frame_table(videos, estimates)
        )

    def tables(self, method: VideoScorer, recordings: Sequence[Video], held_out: HeldOut) -> Tables:
        videos = [video.for_testing(self.supervision, self.window) for video in with_distances(method, recordings)]
        estimates = self.estimates(videos, method.score_videos(videos), method.entry.name)
        return {"frames": frame_table(videos, estimates), "bags": bag_table(videos, estimates, held_out.label_means)}

    def details(self, tables: Tables, held_out: HeldOut, metrics: dict[str, Any], out: Path) -> None:
        frames, scale = tables["frames"], self.scale if held_out.comparable else None
        metrics["coverage"] = coverage(frames, scale)
        if "frames" in metrics:
            videos = [
                video.for_testing(self.supervision, self.window) for video in chain(*by_person(held_out.recordings))
            ]
            metrics["frames"]["sequences"] = sequence_means(videos, frames, scale)
        if scale and "lower" in frames and len(rows := scored_rows(frames)):
            metrics["intervals"] = {"all": covered(rows), "painful": covered(rows[rows["label"] > scale.low])}

    def predict(
        self,
        method: VideoScorer,
        recordings: Sequence[Recording],
        crops: Mapping[Recording, Crops],
        out: Path | None,
        **options: Any,
    ) -> Predicted:
        traces, found = Traces(out), list[EpisodeRow]()
        videos = with_distances(method, [Video.of(recording, own, self.fps) for recording, own in crops.items()])
        origins = dict(zip(videos, crops, strict=True))
        with progress_bar() as bar:
            for own, ordered in bar.track(list(people_in_order(origins, options["reference"])), description="Scoring"):
                scores = self.estimates(ordered, method.score_videos(ordered), method.entry.name)
                estimates = dict(zip(ordered, scores, strict=True))
                if not out:
                    for video in own:
                        traces.add(origins[video], video.crops, estimates[video])
                    continue
                shown = [video for video in ordered if video.timeline.has_face.any()]
                calm_face = method.compared_with(shown) if shown and method.takes_reference else LOOKS_ALONE
                for video, rows in self._episodes(own, ordered, estimates).items():
                    remark = _remark(video, estimates[video]["prediction"], calm_face) + strongest(rows)
                    table, path = traces.add(origins[video], video.crops, estimates[video], remark)
                    assert path and video.path
                    plot_trace(table, self.scale, video.name, path.with_suffix(PLOT))
                    if options["overlay"]:
                        frames = read_frames(video.path, reader=self.crop.reader, fps=origins[video].fps)
                        write_overlay(frames, table, self.scale, path.with_suffix(OVERLAY), bar)
                    found += rows
        if out and videos:
            (path,) = traces.write({"episodes.csv": episodes_text(found)})
            traces.lines.append(f"{len(found):,} episode(s) -> {path.name}")
        return Predicted(traces.rows(), traces.lines)

    def _episodes(
        self, videos: list[Video], together: list[Video], estimates: Mapping[Video, Arrays]
    ) -> dict[Video, list[EpisodeRow]]:
        """Of some videos of one person. `together` is all that shows their calm face."""
        scale = self.scale
        level = scale.low + max(scale.step / 2, EPISODE_SHARE * (scale.high - scale.low))
        found = {video: episodes(estimates[video]["prediction"], video.times, level) for video in videos}
        units: dict[Video, Arrays] = {}
        if any(found.values()) and is_at_hand():  # a run that needs no download must not start one
            units = {video: own.values for video, own in zip(together, measure_units(together), strict=True)}
        return {video: explained(video, own, units.get(video)) for video, own in found.items()}

    def about(self) -> dict[str, Any]:
        return {"scale": str(self.scale)}

    def outputs(self, scores: Tensor) -> Tensor:
        return self.scale.low + self.scale.step * scores.clamp(0, self.scale.levels - 1)

    def network_input(self) -> tuple[int, str]:
        words = "consecutive frames at `fps`. Fill a short clip, or a frame without a face, with the nearest face."
        return self.clip_length, words

    def network_output(self) -> str:
        return f"float (batch, frames): each frame's level, from {self.scale.low:g} to {self.scale.high:g}."


def _remark(video: Video, trace: np.ndarray, calm_face: str) -> str:
    if not video.crops.has_face.any():
        return ""
    return f", mean {np.nanmean(trace):.2f}, sustained peak {bag_score(trace, video.times):.2f}, {basis(calm_face)}"
