"""From what a user names to a described corpus, and from there to the recordings that can be used."""

from dataclasses import dataclass
from pathlib import Path

from zoo_data.corpora import Manifest
from zoo_data.corpus import Corpus, Description, Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.faces import CropSettings
from zoo_data.preparation import prepare_crops
from zoo_data.store import Crops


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


def crop_recordings(recordings: tuple[Recording, ...], settings: CropSettings) -> Cropped:
    crops, problems = {}, []
    for recording, outcome in zip(recordings, prepare_crops(recordings, settings), strict=True):
        if isinstance(outcome, VideoError):
            problems.append(str(outcome))
            continue
        crops[recording] = outcome
        if not outcome.has_face.any():
            problems.append(
                f"{recording.name}: no face was found in its {len(outcome)} frame(s). "
                "If the frames are face crops already, set its face to 'cropped'."
            )
    return Cropped(crops, problems)
