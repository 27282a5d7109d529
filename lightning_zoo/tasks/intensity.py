"""A level for each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from torch import Tensor

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.metrics import Scores, coverage, scored_rows, scores_by_subject, table_scores
from lightning_zoo.features.calm import LOOKS_ALONE
from lightning_zoo.pictures.overlay import write_overlay
from lightning_zoo.pictures.plots import plot_trace
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.tasks.base import Predicted, Scorer, Tables, Task, require_finite
from lightning_zoo.tasks.intensity_tables import bag_table, covered, frame_table, sequence_means
from lightning_zoo.tasks.traces import Traces
from lightning_zoo.tasks.unfamiliar import with_distances
from zoo_data.corpora.order import order_key
from zoo_data.corpus import Recording
from zoo_data.labels.spec import IntensitySpec
from zoo_data.labels.videos import Video, by_person
from zoo_data.modules import BagDataModule
from zoo_data.modules.base import HeldOut
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar
from zoo_data.video import read_frames

ESTIMATES = ("prediction", "lower", "upper")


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
        traces, reference = Traces(out), options["reference"]
        videos = with_distances(method, [Video.of(recording, own, self.fps) for recording, own in crops.items()])
        origins = dict(zip(videos, crops, strict=True))
        with progress_bar() as bar:
            for own in bar.track(by_person(videos), description="Scoring"):
                calm = [replace(reference, subject=own[0].subject)] if reference else []
                ordered = [*sorted(own, key=lambda video: order_key(origins[video])), *calm]
                shown = [video for video in ordered if video.timeline.has_face.any()]
                basis = method.compared_with(shown) if out and shown and method.takes_reference else LOOKS_ALONE
                estimates = dict(
                    zip(ordered, self.estimates(ordered, method.score_videos(ordered), method.entry.name), strict=True)
                )
                for video in own:
                    remark = _remark(video, estimates[video]["prediction"], basis)
                    table, path = traces.add(origins[video], video.crops, estimates[video], remark)
                    if path:
                        plot_trace(table, self.scale, video.name, path.with_suffix(".trace.png"))
                    if path and options["overlay"] and video.path:
                        frames = read_frames(video.path, reader=self.crop.reader, fps=origins[video].fps)
                        drawing, film = (
                            bar.add_task("Drawing the overlay", total=len(table)),
                            path.with_suffix(".overlay.mp4"),
                        )
                        write_overlay(bar.track(frames, len(table), task_id=drawing), table, self.scale, film)
                        bar.remove_task(drawing)
        return traces.outcome()

    def about(self) -> dict[str, Any]:
        return {"scale": str(self.scale)}

    def outputs(self, scores: Tensor) -> Tensor:
        return self.scale.low + self.scale.step * scores.clamp(0, self.scale.levels - 1)

    def network_input(self) -> tuple[int, str]:
        words = "consecutive frames at `fps`. Fill a short clip, or a frame without a face, with the nearest face."
        return self.clip_length, words

    def network_output(self) -> str:
        return f"float (batch, frames): each frame's level, from {self.scale.low:g} to {self.scale.high:g}."


def _remark(video: Video, trace: np.ndarray, basis: str) -> str:
    if not video.crops.has_face.any():
        return ""
    how = f"by {basis}" if basis == LOOKS_ALONE else f"compared with {basis}"
    return f", mean {np.nanmean(trace):.2f}, sustained peak {bag_score(trace, video.times):.2f}, {how}"
