"""From new videos to scores, for any task."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lightning_zoo.measuring.inputs import calm_video, read_inputs, require_none_failed
from lightning_zoo.runs.folder import require_free
from lightning_zoo.tasks.base import Scorer
from lightning_zoo.tasks.unfamiliar import too_unfamiliar, why_withheld
from zoo_data.corpus import Recording
from zoo_data.errors import InputError, NothingMeasured
from zoo_data.labels.videos import Video
from zoo_data.store.cropped import crop_recordings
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
    recordings, named = read_inputs(videos, reference, face, fps or task.fps, task.recordings_in)
    if out:
        require_free(out, task.predicted_files())
        out.mkdir(parents=True, exist_ok=True)
    calm = calm_video(named, task.crop, task.fps)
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
    footage = tuple(own for own in recordings if own.features is None)
    if footage and not task.reads_footage:
        raise InputError(
            f"The run was trained on ready-made features, so it needs a table of them, not {footage[0].name}."
        )
    cropped = crop_recordings(footage, task.crop)
    far = too_unfamiliar(method, cropped.crops)
    withheld = {} if any_footage else far
    crops = {recording: own for recording, own in cropped.crops.items() if recording not in withheld}
    kept = [recording for recording in recordings if recording not in withheld]
    predicted, unmeasured = None, []
    while predicted is None:
        try:
            predicted = task.predict(method, kept, crops, out, overlay=overlay, reference=reference)
        except NothingMeasured as error:
            if error.crops not in crops.values():  # the reference
                raise
            unmeasured.append(str(error))
            crops = {recording: own for recording, own in crops.items() if own is not error.crops}
    if out and predicted.lines:
        made_up = " It has seen synthetic faces only." if task.synthetic else ""
        console().print(
            "\n".join([f"{method.entry.name}: {task.describe()}.{made_up}", *predicted.lines, f"Files: {out}"])
        )
    cropped.print_notes()
    if warning := method.trained().validation.warning():
        errors.print(warning, style="bold")
    if cropped.crops and not method.familiarity.fitted:
        errors.print("This run cannot tell whether footage is like its training footage.")
    if far and not withheld:
        errors.print(f"These scores could be far off:{some_of(list(far.values()))}")
    problems = [*cropped.problems, *predicted.problems, *unmeasured, *withheld.values()]
    return require_none_failed(problems, predicted.rows, f"\n{why_withheld(method)}" if withheld else "")
