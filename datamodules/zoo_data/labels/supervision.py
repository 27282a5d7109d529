"""Which labels of the target a run learns from."""

from collections.abc import Sequence

from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.labels.labelling import LabelMeans
from zoo_data.labels.spec import Needs, Supervision
from zoo_data.system.terminal import some_of

WANTS: dict[Supervision, str] = {
    "window": "frame labels or a label",
    "interval": "a label",
    "peaks": "frame labels, at least at its peaks and valleys,",
    "frame": "frame labels",
}


def choose_supervision(
    asked: Supervision | None, needs: Needs, recordings: Sequence[Recording], label_means: LabelMeans, hint: str = ""
) -> Supervision:
    """The kind that was asked for, else the method's favourite among those that the recordings allow."""
    if asked is not None and asked not in needs.supervision:
        raise InputError(
            f"{needs.method} cannot learn from --data.supervision {asked}. Choose from: {', '.join(needs.supervision)}."
        )
    if asked == "none":
        return asked
    if asked == "window" and label_means == "overall":
        raise InputError("A window's label is its highest frame, so --data.label_means overall needs 'interval'.")

    framed = any(recording.frame_labels for recording in recordings)
    if asked == "window" and not framed:
        raise InputError("--data.supervision window needs frame labels, and there are none. Choose 'interval'.")
    windows = framed and label_means == "highest"
    kinds = [kind for kind in needs.supervision if kind != "window" or windows] or list(needs.supervision)
    served = [kind for kind in kinds if kind != "none" and all(_serves(recording, kind) for recording in recordings)]
    kind: Supervision = asked if asked else (served or kinds)[0]
    if unlabelled := [recording.name for recording in recordings if not _serves(recording, kind)]:
        raise InputError(
            f"{needs.method} under supervision '{kind}' needs {WANTS[kind]} for every training and validation "
            f"recording. Label or remove these, or change --data.supervision or --data.label_column:"
            f"{some_of(unlabelled)}\n{hint}".rstrip()
        )
    return kind


def _serves(recording: Recording, kind: Supervision) -> bool:
    framed, rated = recording.frame_labels is not None, bool(recording.ratings)
    return {"window": framed or rated, "interval": rated, "peaks": framed, "frame": framed, "none": True}[kind]
