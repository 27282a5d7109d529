"""From what a user names to a described corpus, and from there to the recordings that can be used."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from zoo_data.corpora import Manifest
from zoo_data.corpus import Corpus, Description, Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.faces import CropSettings, Flag
from zoo_data.notes import CHOOSING, Note, notes_on, why_no_face
from zoo_data.preparation import prepare_crops
from zoo_data.store import Crops
from zoo_data.terminal import some_of


def readers() -> dict[str, type[Corpus]]:
    found: dict[str, type[Corpus]] = {}
    pending = Corpus.__subclasses__()
    while pending:
        reader = pending.pop()
        pending += reader.__subclasses__()
        if not reader.__abstractmethods__ and found.setdefault(reader.__name__, reader) is not reader:
            raise InputError(f"Two readers are called {reader.__name__}. Rename or remove the plug-in's.")
    return dict(sorted(found.items()))


def describe(given: Corpus | Path, label_column: str | None = None) -> Description:
    return open_corpus(given, label_column).describe()


def open_corpus(given: Corpus | Path, label_column: str | None = None) -> Corpus:
    if not isinstance(given, Corpus):
        # A mistyped reader arrives here as a path.
        if not given.is_file():
            raise InputError(
                f"{given} is {'a folder' if given.is_dir() else 'not there'}. Name a manifest file (CSV or xlsx) or "
                f"one of the readers: {', '.join(readers())}."
            )
        given = Manifest(given)
    return given.labelled_by(label_column) if label_column else given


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
