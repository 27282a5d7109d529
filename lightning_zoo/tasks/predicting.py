"""From new videos to scores, for any task."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lightning_zoo.errors import SomeFailed
from lightning_zoo.runs.folder import require_free
from lightning_zoo.tasks.base import Scorer, is_table
from lightning_zoo.tasks.unfamiliar import too_unfamiliar, why_withheld
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces import check_face_choice
from zoo_data.labels.spec import Spec
from zoo_data.labels.videos import Video
from zoo_data.store.cropped import Cropped, crop_recordings
from zoo_data.system.cache import keeping_nothing
from zoo_data.system.terminal import console, some_of


@keeping_nothing()
def predict_files(
    method: Scorer,
    videos: Sequence[str | Path],
    out: Path | None,
    face: str | None,
    fps: float | None,
    overlay: bool,
    reference: Path | None,
    any_footage: bool,
) -> pd.DataFrame:
    """The arguments are those of the command."""
    task, name = method.task, method.entry.name
    if overlay and not task.has_overlay:
        raise InputError(f"An overlay shows a level for each frame, which {name} does not give.")
    if reference and not method.takes_reference:
        raise InputError(
            f"This {name} run does not compare frames with a calm face, so it cannot use --reference. "
            "Leave that out, or train refmil or recipes/wsdaor.yaml."
        )
    if out:
        require_free(out, task.predicted_files())
        out.mkdir(parents=True, exist_ok=True)

    def listed(given: str | Path, face: str | None) -> list[Recording]:
        found = task.recordings_in(Path(given), str(given))
        return [replace(own, face=check_face_choice(face) if face else own.face, fps=fps or task.fps) for own in found]

    recordings, calm = [recording for given in videos for recording in listed(given, face)], None
    if reference:
        _require_one_person(reference, videos, recordings)
        (recording,) = listed(reference, face or _face_in(reference, recordings))
        calm = _reference(recording, task)
    return predict_recordings(method, recordings, out, overlay, calm, any_footage)


def predict_recordings(
    method: Scorer,
    recordings: Sequence[Recording],
    out: Path | None = None,
    overlay: bool = False,
    reference: Video | None = None,
    any_footage: bool = False,
) -> pd.DataFrame:
    """Unless told to score `any_footage`, it gives none to what is unlike the training footage."""
    task, errors = method.task, console(stderr=True)
    cropped = crop_recordings(tuple(own for own in recordings if own.features is None), task.crop)
    far = too_unfamiliar(method, cropped.crops)
    withheld = {} if any_footage else far
    crops = {recording: own for recording, own in cropped.crops.items() if recording not in withheld}
    kept = [recording for recording in recordings if recording not in withheld]
    predicted = task.predict(method, kept, crops, out, overlay=overlay, reference=reference)
    if out and predicted.lines:
        made_up = " It has seen synthetic faces only." if task.synthetic else ""
        console().print(
            "\n".join([f"{method.entry.name}: {task.describe()}.{made_up}", *predicted.lines, f"Files: {out}"])
        )
    _show_notes(cropped)
    if warning := method.trained().validation.warning():
        errors.print(warning, style="bold")
    if cropped.crops and not method.familiarity.fitted:
        errors.print("This run cannot tell whether footage is like its training footage.")
    if far and not withheld:
        errors.print(f"These scores could be far off:{some_of(list(far.values()))}")
    if problems := [*cropped.problems, *predicted.problems, *withheld.values()]:
        advice = f"\n{why_withheld(method)}" if withheld else ""
        raise SomeFailed(f"{len(problems)} video(s) got no score:{some_of(problems, 100)}{advice}", predicted.rows)
    return predicted.rows


def _show_notes(cropped: Cropped) -> None:
    if notes := cropped.describe_notes():
        console(stderr=True).print(notes)


def _require_one_person(reference: Path, videos: Sequence[str | Path], scored: Sequence[Recording]) -> None:
    if is_table(reference):
        raise InputError(f"--reference takes one video, folder of frames or image, not a table such as {reference}.")
    # A video that is named by itself has its own name as its subject.
    if len(people := {recording.subject for recording in scored} - set(map(str, videos))) > 1:
        raise InputError(f"--reference shows one person, but the videos are of {len(people)}. Score each one apart.")


def _reference(recording: Recording, spec: Spec) -> Video:
    cropped = crop_recordings((recording,), spec.crop)
    if cropped.problems:
        raise InputError(f"The reference cannot be used. Give another, or leave it out:{some_of(cropped.problems)}")
    _show_notes(cropped)
    return replace(Video.of(recording, cropped.crops[recording], spec.fps), known_calm=True)


def _face_in(reference: Path, scored: Sequence[Recording]) -> str | None:
    """Whom a manifest follows in the reference, or else in all of its videos. A point speaks for one video only."""
    for recording in scored:
        if isinstance(recording.footage, Path) and recording.footage.resolve() == reference.resolve():
            return recording.face
    first, *others = {recording.face for recording in scored}
    return None if others or "@" in first else first
