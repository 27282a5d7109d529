"""Some recordings after cropping: those that can be used, and why the others cannot."""

from dataclasses import dataclass
from functools import cached_property

from zoo_data.corpus import Recording
from zoo_data.errors import VideoError
from zoo_data.faces import CropSettings, Flag
from zoo_data.store.crops import Crops
from zoo_data.store.filling import prepare_crops
from zoo_data.store.notes import CHOOSING, Note, notes_on, why_no_face
from zoo_data.system.terminal import some_of


@dataclass(frozen=True)
class Cropped:
    """`crops` holds every readable recording. `problems` says why a recording is unreadable or shows no face."""

    crops: dict[Recording, Crops]
    problems: list[str]

    @cached_property
    def notes(self) -> dict[Recording, list[Note]]:
        return {recording: notes_on(crops) for recording, crops in self.crops.items()}

    def lines(self, flag: Flag) -> list[str]:
        """The notes of one kind, each after its recording's name."""
        return [f"{own.name}: {note.text}" for own, notes in self.notes.items() for note in notes if note.flag == flag]

    def describe_notes(self) -> str:
        """For the terminal. It is empty if there are none."""
        titles = {
            Flag.OTHER_FACE: f"More than one face. {CHOOSING}",
            Flag.CHANGED: "These frames were scored as one person's. Check that, and cut anyone else out.",
            Flag.DAMAGED: "Damaged frames get no score. All others keep their numbers and times.",
            Flag.HIDDEN: "Frames get no score where the face is covered, washed out or blurred.",
            Flag.NONE: "Frames without a face get no score.",
            Flag.DARK: "Scores from dark pictures are less certain.",
        }
        return "\n".join(f"{title}{some_of(lines)}" for flag, title in titles.items() if (lines := self.lines(flag)))


def crop_recordings(recordings: tuple[Recording, ...], settings: CropSettings) -> Cropped:
    crops, problems = {}, []
    for recording, outcome in zip(recordings, prepare_crops(recordings, settings), strict=True):
        if isinstance(outcome, VideoError):
            problems.append(str(outcome))
            continue
        crops[recording] = outcome
        if not outcome.has_face.any():
            cause = why_no_face(outcome, recording.face)
            problems.append(f"{recording.name}: no face was found in its {len(outcome)} frame(s). {cause}")
    return Cropped(crops, problems)
