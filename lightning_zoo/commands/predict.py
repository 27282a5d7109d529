"""`lightning predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import require_free
from lightning_zoo.scoring.classes import FILES, classify
from lightning_zoo.scoring.traces import trace_levels, trace_units
from lightning_zoo.scoring.unfamiliar import too_unfamiliar, why_withheld
from zoo_data.corpora import FeatureTable, Manifest
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces import check_face_choice
from zoo_data.files import keeping_nothing
from zoo_data.labelled import Video
from zoo_data.opening import Cropped, crop_recordings
from zoo_data.takes import class_takes
from zoo_data.task import BaseTask, ClassTask
from zoo_data.terminal import console, some_of

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


class SomeFailed(InputError):
    """Some videos got no score. `frames` holds the rows of all that could be read."""

    def __init__(self, problems: list[str], frames: pd.DataFrame, advice: str = "") -> None:
        super().__init__(f"{len(problems)} video(s) got no score:{some_of(problems, 100)}{advice}")
        self.frames = frames


@keeping_nothing()
def predict(
    run: str | Path,
    *videos: str | Path,
    out: str | Path | None = None,
    face: str | None = None,
    fps: float | None = None,
    overlay: bool = False,
    reference: str | Path | None = None,
    unfamiliar: Literal["withhold", "score"] = "withhold",
) -> pd.DataFrame:
    """Score every frame. Returns the rows of all the CSV files, with a `video` column in front.

    A classifier scores every recording, and returns its row with its person's fused score as `subject_score`.

    Args:
        run: A run folder or a checkpoint.
        videos: Video files, folders of frames, images or manifests.
        out: The folder for each video's CSV and plot. Without it, only the table is returned.
        face: Whom to follow: largest, left, right, X,Y@TIME or cropped. It overrules a manifest's choice.
        fps: The rate of folders of frames. By default that of the training data.
        overlay: Also write each video with its box, level and trace.
        reference: A video, folder of frames or image in which the same person is calm throughout.
        unfamiliar: What to do with footage that is far from the run's training footage.
    """
    if unfamiliar not in ("withhold", "score"):
        raise InputError(f"--unfamiliar is withhold or score, not {unfamiliar}.")
    if not videos or (overlay and not out) or (fps is not None and not 0 < fps < np.inf):
        raise InputError("Name at least one video, a positive --fps if any, and --out for an overlay.")
    trained = Trained.open(Path(run))
    method = trained.method()
    task, folder = method.task, Path(out) if out else None
    if overlay and not isinstance(method, IntensityMethod):
        raise InputError(f"An overlay shows a level for each frame, which {method.entry.name} does not give.")
    if reference is not None and not (isinstance(method, IntensityMethod) and method.takes_reference):
        raise InputError(
            f"This {method.entry.name} run does not compare frames with a calm face, so it cannot use --reference. "
            "Leave that out, or train refmil or recipes/wsdaor.yaml."
        )
    if folder:
        require_free(folder, tuple(FILES.values()) if isinstance(method, Classifier) else ())
        folder.mkdir(parents=True, exist_ok=True)
    recordings = tuple(recording for given in videos for recording in _recordings(given, task, face, fps))
    calm = None if reference is None else _reference(reference, videos, recordings, task, face, fps)
    cropped = Cropped({}, []) if recordings[0].features is not None else crop_recordings(recordings, task.crop)
    far = too_unfamiliar(method, cropped.crops)
    withheld = far if unfamiliar == "withhold" else {}
    crops = {recording: own for recording, own in cropped.crops.items() if recording not in withheld}

    if isinstance(method, Classifier):
        takes, unfit = class_takes([own for own in recordings if own not in withheld], crops, method.task)
        cropped.problems.extend(unfit)
        rows, summary = classify(method, takes, folder) if takes else (pd.DataFrame(), [])
    elif isinstance(method, ActionUnits):
        rows, summary = trace_units(method, crops, folder)
    else:
        assert isinstance(method, IntensityMethod)
        rows, summary = trace_levels(method, crops, folder, overlay, calm)
    if folder and summary:
        made_up = " It has seen synthetic faces only." if task.synthetic else ""
        console().print("\n".join([f"{method.entry.name}: {task.describe()}.{made_up}", *summary, f"Files: {out}"]))
    _show_notes(cropped)
    if trained.warning:
        console(stderr=True).print(trained.warning, style="bold")
    if cropped.crops and not method.familiarity.fitted:
        console(stderr=True).print("This run cannot tell whether footage is like its training footage.")
    if far and not withheld:
        console(stderr=True).print(f"These scores could be far off:{some_of(list(far.values()))}")
    if problems := [*cropped.problems, *withheld.values()]:
        raise SomeFailed(problems, rows, f"\n{why_withheld(method)}" if withheld else "")
    return rows


def _show_notes(cropped: Cropped) -> None:
    if notes := cropped.describe_notes():
        console(stderr=True).print(notes)


def _reference(
    given: str | Path,
    videos: Sequence[str | Path],
    scored: Sequence[Recording],
    task: BaseTask,
    face: str | None,
    fps: float | None,
) -> Video:
    if _is_table(Path(given)):
        raise InputError(f"--reference takes one video, folder of frames or image, not a table such as {given}.")
    # A video that is named by itself has its own name as its subject.
    if len(people := {recording.subject for recording in scored} - set(map(str, videos))) > 1:
        raise InputError(f"--reference shows one person, but the videos are of {len(people)}. Score each one apart.")
    (recording,) = _recordings(given, task, face or _face_in(Path(given), scored), fps)
    cropped = crop_recordings((recording,), task.crop)
    if cropped.problems:
        raise InputError(f"The reference cannot be used. Give another, or leave it out:{some_of(cropped.problems)}")
    _show_notes(cropped)
    return replace(Video.of(recording, cropped.crops[recording], task.fps), known_calm=True)


def _face_in(reference: Path, scored: Sequence[Recording]) -> str | None:
    """Whom a manifest follows in the reference, or else in all of its videos. A point speaks for one video only."""
    for recording in scored:
        if isinstance(recording.footage, Path) and recording.footage.resolve() == reference.resolve():
            return recording.face
    first, *others = {recording.face for recording in scored}
    return None if others or "@" in first else first


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in MANIFEST_SUFFIXES and not path.is_dir()


def _recordings(given: str | Path, task: BaseTask, face: str | None, fps: float | None) -> Iterator[Recording]:
    path = Path(given)
    is_table = _is_table(path)
    if isinstance(task, ClassTask) and task.columns:
        if not is_table:
            raise InputError(f"The run was trained on ready-made features, so it needs a table of them, not {given}.")
        listed = FeatureTable(path, task.columns).unlabelled()
    elif is_table:
        listed = Manifest(path).footage(posed=isinstance(task, ClassTask))
    else:
        listed = [Recording(str(given), str(given), path.absolute())]
    for recording in listed:
        chosen = check_face_choice(face) if face else recording.face
        yield replace(recording, face=chosen, fps=fps or task.fps)
