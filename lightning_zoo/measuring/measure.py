"""`lightning measure`: what a face does, with no labels and no training."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from rich.progress import Progress

from lightning_zoo.features.action_units.actions import WORDS
from lightning_zoo.features.action_units.inputs import CROP, measurable
from lightning_zoo.features.action_units.model import Measured, measure_units
from lightning_zoo.measuring.episodes import episodes_text
from lightning_zoo.measuring.inputs import calm_video, people_in_order, read_inputs, require_none_failed
from lightning_zoo.measuring.summary import Summary, summary_text
from lightning_zoo.measuring.traces import OVERLAY, Traces
from lightning_zoo.pictures.actions import draw_actions
from lightning_zoo.pictures.overlay import write_overlay
from lightning_zoo.reports.videos import LEAST_TOP, videos_page
from lightning_zoo.runs.folder import require_free
from lightning_zoo.solvers.arrays import Arrays
from zoo_data.corpora import Manifest
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces.landmarker import read_model
from zoo_data.labels.videos import Video
from zoo_data.scale import Scale
from zoo_data.store.cropped import crop_recordings
from zoo_data.store.meshes import mesh_column, meshes_in_chunks
from zoo_data.system.cache import keeping_nothing
from zoo_data.system.terminal import console, progress_bar, some_of
from zoo_data.video import read_frames

POSE = ("yaw", "pitch", "roll")


@keeping_nothing()
def measure_files(
    videos: Sequence[str | Path],
    out: Path | None,
    face: str | None,
    fps: float | None,
    overlay: bool,
    reference: Path | None,
) -> pd.DataFrame:
    """The arguments are those of the command."""
    recordings, named = read_inputs(
        videos, reference, face, fps, lambda table: Manifest(table).footage(all_columns=True)
    )
    read_model()  # so that its absence shows before any cropping
    if out:
        require_free(out, ())
        out.mkdir(parents=True, exist_ok=True)
    calm = calm_video(named, CROP, None)
    if calm and not measurable(calm).any():
        raise InputError(f"No landmarks were found on the face in the reference, {calm.name}. Give another.")
    cropped, traces = crop_recordings(tuple(recordings), CROP), Traces(out)
    origins = {Video.of(recording, crops, None): recording for recording, crops in cropped.crops.items()}
    failures, summaries = dict(cropped.failures), dict[Recording, Summary]()
    with progress_bar() as bar:
        for own, ordered in bar.track(list(people_in_order(origins, calm)), description="Measuring"):
            measured = dict(zip(ordered, measure_units(ordered), strict=True))
            for video in own:
                recording = origins[video]
                summary = Summary.of(
                    recording, video, measured[video], [note.text for note in cropped.notes[recording]]
                )
                if not summary.drawing:
                    failures.setdefault(
                        recording, f"{video.name}: no landmarks were found on its face. Check the recording."
                    )
                columns = _columns(video, measured[video])
                table, path = traces.add(
                    recording, video.crops, columns, summary.remark, np.isfinite(columns["grimace"])
                )
                summaries[recording] = replace(summary, file=path.name if path else "")
                if path and overlay:
                    _write_overlay(video, table, bar, fps, path.with_suffix(OVERLAY))
    for recording, failure in failures.items():
        summaries[recording] = replace(summaries.get(recording) or Summary(recording, []), notes=[failure])
    if out:
        _publish([summaries[recording] for recording in recordings], traces)
    cropped.print_notes()
    return require_none_failed(list(failures.values()), traces.rows())


def _columns(video: Video, measured: Measured) -> Arrays:
    pose = {name: mesh_column(video.crops, name).astype(float).round(1) for name in POSE}
    return pose | {name: column.astype(float).round(3) for name, column in measured.values.items()}


def _write_overlay(video: Video, table: pd.DataFrame, bar: Progress, fps: float | None, path: Path) -> None:
    assert video.path
    top = np.ceil(np.fmax(table["grimace"].max(), LEAST_TOP))
    meshes = chain.from_iterable(meshes_in_chunks(video.crops))
    rows = (dict(zip(WORDS, row, strict=True)) for row in table[list(WORDS)].to_numpy())
    drawings = (partial(draw_actions, mesh, units) for mesh, units in zip(meshes, rows, strict=True))
    frames, trace = read_frames(video.path, fps=fps), table.assign(prediction=table["grimace"])
    write_overlay(frames, trace, Scale.between(0, top), path, bar, drawings)


def _publish(summaries: Sequence[Summary], traces: Traces) -> None:
    files = traces.write(
        {
            "summary.csv": summary_text(summaries),
            "episodes.csv": episodes_text([row for own in summaries for row in own.episodes]),
            "report.html": videos_page(summaries),
        }
    )
    console().print(
        f"{some_of(traces.lines, 50)[1:]}\nFiles: {traces.out}, with {', '.join(file.name for file in files)}".strip(
            "\n"
        )
    )
