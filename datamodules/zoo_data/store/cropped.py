"""Some recordings after cropping: those that can be used, what to check in them, and why the others cannot be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from zoo_data.corpus import Recording
from zoo_data.errors import VideoError
from zoo_data.faces import CropSettings, Flag
from zoo_data.store.crops import Crops
from zoo_data.store.filling import prepare_crops
from zoo_data.system.terminal import console, some_of

STRETCHES_NAMED = 3
CHOOSING = "Check who was followed. To choose, use --face or the manifest's face column."


@dataclass(frozen=True)
class Note:
    """`text` is short enough for a table's cell. `flag` is NONE for a gap whose cause is not known."""

    flag: Flag
    text: str


@dataclass(frozen=True)
class Cropped:
    """`crops` holds every readable recording. `problems` says why a recording is unreadable or shows no face."""

    crops: dict[Recording, Crops]
    problems: list[str]
    failures: dict[Recording, str] = field(default_factory=dict)  # those of the problems that cropping met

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

    def print_notes(self) -> None:
        if notes := self.describe_notes():
            console(stderr=True).print(notes)


def crop_recordings(recordings: tuple[Recording, ...], settings: CropSettings) -> Cropped:
    crops, failures = {}, {}
    for recording, outcome in zip(recordings, prepare_crops(recordings, settings), strict=True):
        if isinstance(outcome, VideoError):
            failures[recording] = str(outcome)
            continue
        crops[recording] = outcome
        if not outcome.has_face.any():
            cause = why_no_face(outcome, recording.face)
            failures[recording] = f"{recording.name}: no face was found in its {len(outcome)} frame(s). {cause}"
    return Cropped(crops, list(failures.values()), failures)


def notes_on(crops: Crops) -> list[Note]:
    notes = []
    if len(others := _frames(crops, Flag.OTHER_FACE)):
        first, last = (f"{time:.1f}" for time in crops.times[others[[0, -1]]])
        when = f"at {first} s" if first == last else f"between {first} and {last} s"
        notes.append(Note(Flag.OTHER_FACE, f"another face was seen {when}"))
    # A covering changes a face too, and has its own note.
    changed = np.setdiff1d(_frames(crops, Flag.CHANGED), _frames(crops, Flag.HIDDEN)[:, None] - np.arange(3))
    if len(changed):
        where = _stretches(changed, crops.times)
        notes.append(Note(Flag.CHANGED, f"the face changes abruptly, and may be someone else's, at {where}"))
    if len(lost := _frames(crops, Flag.DAMAGED)):
        notes.append(Note(Flag.DAMAGED, f"damage leaves a gap at {_stretches(lost, crops.times)}"))
    # The detector loses a face that is covered too well, and cannot tell that from one that has left.
    unseen = np.flatnonzero(~crops.has_face & (crops.flags & Flag.DAMAGED == 0))
    if len(unseen) and crops.has_face.any():
        hidden = crops.flags[unseen] & Flag.HIDDEN
        state = "hidden" if hidden.all() else "hidden or out of view"
        notes.append(Note(Flag(int(hidden.max())), f"the face is {state} at {_stretches(unseen, crops.times)}"))
    if crops.has_face[_frames(crops, Flag.DARK)].any():
        notes.append(Note(Flag.DARK, "the picture is very dark"))
    return notes


def why_no_face(crops: Crops, face: str) -> str:
    """The likely cause and its remedy. `face` is the recording's choice."""
    if face == "cropped":
        return "They are all black. Check the export."
    if len(_frames(crops, Flag.FACE_FILLS_FRAME)):
        return "They seem to be face crops already. Use --face cropped, or the manifest's face column."
    if len(_frames(crops, Flag.FACE_TOO_SMALL)):
        return "A face may be there, but too small to find. Film from closer, or at a higher resolution."
    if len(_frames(crops, Flag.DARK)):
        return "The picture is too dark to show one. Film with more light, or check the export."
    return "Nobody seems to be there, or the face is hidden, turned away or far off. Check the recording."


def _frames(crops: Crops, flag: Flag) -> np.ndarray:
    return np.flatnonzero(crops.flags & flag)


def _stretches(frames: np.ndarray, times: np.ndarray) -> str:
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    named = [
        f"frame {run[0]} ({times[run[0]]:.1f} s)"
        if len(run) == 1
        else f"frames {run[0]} to {run[-1]} ({times[run[0]]:.1f} to {times[run[-1]]:.1f} s)"
        for run in runs[:STRETCHES_NAMED]
    ]
    more = f" and {len(runs) - len(named)} more places, {len(frames):,} frames in all" if runs[len(named) :] else ""
    return ", ".join(named) + more
