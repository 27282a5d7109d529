"""`lightning predict`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from rich.progress import Progress

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.tables import DECIMALS
from lightning_zoo.pictures.overlay import write_overlay
from lightning_zoo.pictures.trace import plot_trace
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import require_free, write_text
from zoo_data.corpora import Manifest
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces import check_face_choice
from zoo_data.labelled import Video
from zoo_data.opening import crop_recordings
from zoo_data.steps import by_person
from zoo_data.task import Task
from zoo_data.terminal import console, progress_bar, some_of
from zoo_data.video import read_frames

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


class SomeFailed(InputError):
    """Some videos got no score. `frames` holds the rows of all that could be read."""

    def __init__(self, problems: list[str], frames: pd.DataFrame) -> None:
        super().__init__(f"{len(problems)} video(s) got no score:{some_of(problems, 100)}")
        self.frames = frames


def predict(
    run: str | Path,
    *videos: str | Path,
    out: str | Path | None = None,
    face: str | None = None,
    fps: float | None = None,
    overlay: bool = False,
) -> pd.DataFrame:
    """Score every frame. Returns the rows of all the CSV files, with a `video` column in front.

    Args:
        run: A run folder or a checkpoint.
        videos: Video files, folders of frames, images or manifests.
        out: The folder for each video's CSV and plot. Without it, only the table is returned.
        face: Whom to follow: largest, left, right, X,Y@TIME or cropped. It overrules a manifest's choice.
        fps: The rate of folders of frames. By default that of the training data.
        overlay: Also write each video with its box, level and trace.
    """
    if not videos or (overlay and not out) or (fps is not None and not 0 < fps < np.inf):
        raise InputError("Name at least one video, a positive --fps if any, and --out for an overlay.")
    if out:
        require_free(Path(out), ())
        Path(out).mkdir(parents=True, exist_ok=True)
    trained = Trained.open(Path(run))
    task, method = trained.record.task, trained.method()
    recordings = tuple(recording for given in videos for recording in _recordings(given, face, fps or task.fps))
    cropped = crop_recordings(recordings, task.crop)
    origins = {Video.of(recording, crops, task.fps): recording for recording, crops in cropped.crops.items()}

    tables, written = [], set[Path]()
    summary = []
    with progress_bar() as bar:
        for own in bar.track(by_person(list(origins)), description="Scoring"):
            for video, trace in zip(own, method.predict_videos(own), strict=True):
                table = _frame_rows(video, trace)
                tables.append(pd.DataFrame({"video": video.name, **dict(table.items())}))
                if out:
                    path = _write(table, origins[video], task, Path(out), written, overlay, bar)
                    summary.append(f"{video.name} -> {path.name}: {_outcome(video, trace)}")
    if out and tables:
        made_up = " It has seen synthetic faces only." if task.synthetic else ""
        console().print(f"{trained.record.method}, on the scale {task.scale}.{made_up}")
        console().print("\n".join(summary))
        console().print(f"Files: {out}")
    frames = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    if cropped.problems:
        raise SomeFailed(cropped.problems, frames)
    return frames


def _recordings(given: str | Path, face: str | None, fps: float) -> Iterator[Recording]:
    path = Path(given)
    if path.suffix.lower() in MANIFEST_SUFFIXES and not path.is_dir():
        listed = Manifest(path).footage()
    else:
        listed = [Recording(str(given), str(given), path.absolute())]
    for recording in listed:
        chosen = check_face_choice(face) if face else recording.face
        yield replace(recording, face=chosen, fps=fps)


def _frame_rows(video: Video, trace: np.ndarray) -> pd.DataFrame:
    boxes = dict(zip(["x", "y", "width", "height"], video.crops.boxes.astype(float).round(1).T, strict=True))
    columns = {"frame": np.arange(len(trace)), "time": video.times, "face": video.crops.has_face.astype(int)}
    return pd.DataFrame(columns | boxes | {"prediction": trace}).round(DECIMALS)


def _outcome(video: Video, trace: np.ndarray) -> str:
    share = video.crops.has_face.mean()
    levels = f", mean {np.nanmean(trace):.2f}, sustained peak {bag_score(trace, video.times):.2f}" if share else ""
    return f"{share:.1%} of {len(trace):,} frames scored{levels}"


def _write(
    table: pd.DataFrame, recording: Recording, task: Task, out: Path, written: set[Path], overlay: bool, bar: Progress
) -> Path:
    footage = recording.footage
    assert isinstance(footage, Path)
    text = table.to_csv(index=False, lineterminator="\n")
    stem = footage.resolve().name if footage.is_dir() else footage.stem
    for number in count(1):
        name = stem if number == 1 else f"{stem}-{number}"
        path, plot, film = (out / f"{name}{ending}" for ending in (".csv", ".trace.png", ".overlay.mp4"))
        # Only an earlier copy of this very result is replaced.
        if path not in written and (not path.exists() or path.read_bytes() == text.encode()):
            break
    written.add(path)
    write_text(path, text)
    plot_trace(table, task.scale, recording.name, plot)
    if overlay:
        frames = read_frames(footage, reader=task.crop.reader, fps=recording.fps)
        drawing = bar.add_task("Drawing the overlay", total=len(table))
        write_overlay(bar.track(frames, len(table), task_id=drawing), table, task.scale, film)
        bar.remove_task(drawing)
    return path
