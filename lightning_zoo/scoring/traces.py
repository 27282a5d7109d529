"""For `predict`: a table with a row for every frame, for each video."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.tables import DECIMALS
from lightning_zoo.features.calm import LOOKS_ALONE
from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.pictures.overlay import write_overlay
from lightning_zoo.pictures.trace import plot_trace
from lightning_zoo.runs.folder import write_text
from lightning_zoo.scoring.unfamiliar import with_distances
from zoo_data.corpus import Recording
from zoo_data.labelled import Video
from zoo_data.order import order_key
from zoo_data.steps import by_person
from zoo_data.store import Crops
from zoo_data.takes import Take
from zoo_data.terminal import progress_bar
from zoo_data.video import read_frames


class Traces:
    """Collects each video's table, and writes it to `out` if there is one."""

    def __init__(self, out: Path | None) -> None:
        self.out, self.tables, self.summary, self.written = out, list[pd.DataFrame](), list[str](), set[Path]()

    def add(
        self, recording: Recording, crops: Crops, scores: Mapping[str, np.ndarray], remark: str = ""
    ) -> tuple[pd.DataFrame, Path | None]:
        boxes = dict(zip(["x", "y", "width", "height"], crops.boxes.astype(float).round(1).T, strict=True))
        columns = {"frame": np.arange(len(crops)), "time": crops.times, "face": crops.has_face.astype(int)}
        table = pd.DataFrame({**columns, **boxes, **scores}).round(DECIMALS)
        self.tables.append(pd.DataFrame({"video": recording.name, **dict(table.items())}))
        if not self.out:
            return table, None
        path = self._write(recording, table.to_csv(index=False, lineterminator="\n"))
        scored = f"{crops.has_face.mean():.1%} of {len(crops):,} frames scored"
        self.summary.append(f"{recording.name} -> {path.name}: {scored}{remark}")
        return table, path

    def _write(self, recording: Recording, text: str) -> Path:
        footage = recording.footage
        assert isinstance(footage, Path) and self.out
        stem = footage.resolve().name if footage.is_dir() else footage.stem
        for number in count(1):
            path = self.out / (f"{stem}.csv" if number == 1 else f"{stem}-{number}.csv")
            # Only an earlier copy of this very result is replaced.
            if path not in self.written and (not path.exists() or path.read_bytes() == text.encode()):
                break
        self.written.add(path)
        write_text(path, text)
        return path

    def outcome(self) -> tuple[pd.DataFrame, list[str]]:
        return pd.concat(self.tables, ignore_index=True) if self.tables else pd.DataFrame(), self.summary


def trace_levels(
    method: IntensityMethod,
    crops: Mapping[Recording, Crops],
    out: Path | None,
    overlay: bool,
    reference: Video | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """All rows, and a line about each video."""
    task, traces = method.task, Traces(out)
    videos = with_distances(method, [Video.of(recording, own, task.fps) for recording, own in crops.items()])
    origins = dict(zip(videos, crops, strict=True))
    with progress_bar() as bar:
        for own in bar.track(by_person(videos), description="Scoring"):
            calm = [replace(reference, subject=own[0].subject)] if reference else []
            ordered = [*sorted(own, key=lambda video: order_key(origins[video])), *calm]
            shown = [video for video in ordered if video.timeline.has_face.any()]
            basis = method.compared_with(shown) if out and shown and method.takes_reference else LOOKS_ALONE
            estimates = dict(zip(ordered, method.estimate_videos(ordered), strict=True))
            for video in own:
                scores = estimates[video]
                remark = _levels(video, scores["prediction"], basis)
                table, path = traces.add(origins[video], video.crops, scores, remark)
                if path:
                    plot_trace(table, task.scale, video.name, path.with_suffix(".trace.png"))
                if path and overlay and video.path:
                    frames = read_frames(video.path, reader=task.crop.reader, fps=origins[video].fps)
                    drawing = bar.add_task("Drawing the overlay", total=len(table))
                    film = path.with_suffix(".overlay.mp4")
                    write_overlay(bar.track(frames, len(table), task_id=drawing), table, task.scale, film)
                    bar.remove_task(drawing)
    return traces.outcome()


def trace_units(
    method: ActionUnits, crops: Mapping[Recording, Crops], out: Path | None
) -> tuple[pd.DataFrame, list[str]]:
    traces = Traces(out)
    with progress_bar() as bar:
        for recording, own in bar.track(list(crops.items()), description="Scoring"):
            units = np.full((len(own), len(method.task.units)), np.nan)
            if len(frames := np.flatnonzero(own.has_face)):
                units[frames] = method.probabilities([Take(recording, own, frames[:, None])])
            traces.add(recording, own, dict(zip(method.task.names, units.T, strict=True)))
    return traces.outcome()


def _levels(video: Video, trace: np.ndarray, basis: str) -> str:
    if not video.crops.has_face.any():
        return ""
    how = f"by {basis}" if basis == LOOKS_ALONE else f"compared with {basis}"
    return f", mean {np.nanmean(trace):.2f}, sustained peak {bag_score(trace, video.times):.2f}, {how}"
