"""A recording as classifiers and action-unit networks meet it: a few stills, or a row of features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from zoo_data.alignment import align
from zoo_data.corpus import Description, Recording
from zoo_data.errors import InputError
from zoo_data.key_frames import find_key_frames
from zoo_data.labelled import frame_times
from zoo_data.store import Crops
from zoo_data.task import ClassTask, KeyFrames
from zoo_data.terminal import progress_bar

KEY_FRAMES: dict[KeyFrames, list[int]] = {
    "neutral": [0],
    "onset": [1],
    "apex": [2],
    "offset": [3],
    "final": [4],
    "NOnA": [0, 1, 2],
    "AOffN": [2, 3, 4],
    "NOnAOffN": [0, 1, 2, 3, 4],
}
HIGHEST_INTENSITY = 5
PRESENT = 2 / HIGHEST_INTENSITY  # a trace of an action unit counts as absent, as is usual for DISFA


@dataclass(frozen=True, eq=False)
class Take:
    """`stills` (stills, 1) holds frame numbers. With a reference, a second column holds the neutral frame's."""

    recording: Recording
    crops: Crops | None = None
    stills: np.ndarray = field(default_factory=lambda: np.empty((0, 1), int))
    label: float = np.nan
    units: np.ndarray | None = None  # (stills, units), from 0 to 1, and NaN where not coded

    @property
    def subject(self) -> str:
        return self.recording.subject

    def pictures(self, stills: np.ndarray) -> np.ndarray:
        """Some rows of `stills` as uint8 (rows, 1 or 2, size, size, 3)."""
        assert self.crops is not None
        return self.crops.read(stills.ravel()).reshape(*stills.shape, self.crops.size, self.crops.size, 3)


def class_of(recording: Recording) -> float:
    for rating in recording.ratings:
        if rating.end is not None or rating.time is not None:
            raise InputError(
                f"{rating.origin} rates a part of {recording.name}, but a classifier takes each recording whole. "
                "Cut one video for each task, and remove the columns 'start', 'end' and 'time'."
            )
    return float(recording.ratings[0].label) if recording.ratings else np.nan


def class_takes(recordings: Sequence[Recording], crops: Mapping[Recording, Crops], task: ClassTask) -> list[Take]:
    """Of the recordings that show a face."""
    if task.columns:
        return [Take(recording, label=class_of(recording)) for recording in recordings]
    usable = _with_faces(recordings, crops)
    if task.frames is None:
        return [Take(recording, own, label=class_of(recording)) for recording, own in usable]
    with progress_bar() as bar:
        return [
            Take(recording, own, _stills(recording, own, task.frames, task.reference), class_of(recording))
            for recording, own in bar.track(usable, description="Finding key frames")
        ]


def _stills(recording: Recording, crops: Crops, frames: KeyFrames, reference: bool) -> np.ndarray:
    if len(crops) == 1:
        if reference:
            raise InputError(
                f"{recording.name} is one picture, so it has no neutral frame to be compared with, as the run's "
                "videos have. Give a video, or train with --data.reference false."
            )
        return np.zeros((1, 1), int)
    keys = np.array(recording.key_frames) if recording.key_frames else find_key_frames(crops)
    if wrong := [frame for frame in keys if frame >= len(crops) or not crops.has_face[frame]]:
        raise InputError(
            f"The key frame {wrong[0]} of {recording.name} shows no face, or lies past its {len(crops)} frames. "
            "Count from 0, or empty its 'key_frames' to have them found."
        )
    chosen = keys[KEY_FRAMES[frames]]
    return np.column_stack([chosen, np.full_like(chosen, keys[0])]) if reference else chosen[:, None]


def highest_codes(corpus: Description, recordings: Sequence[Recording]) -> np.ndarray:
    """For each of the corpus's units, in these recordings. It is -1 where none codes it."""
    highest = np.full(len(corpus.action_units), -1.0)
    for table in dict.fromkeys(recording.action_units for recording in recordings if recording.action_units):
        if (wrong := np.argwhere((table.values < 0) | (table.values > HIGHEST_INTENSITY))).size:
            row, column = wrong[0]
            raise InputError(
                f"{table.origin}, {table.unit} {table.at[row]:g}: AU{corpus.action_units[column]} is "
                f"{table.values[row, column]:g}. Write 0 or 1, or an intensity up to 5, or nothing if it is not coded."
            )
        highest = np.fmax(highest, np.fmax.reduce(table.values, axis=0, initial=-1))
    return highest


def unit_takes(
    recordings: Sequence[Recording], crops: Mapping[Recording, Crops], corpus: Description, units: Sequence[int]
) -> list[Take]:
    """With every frame that shows a face and codes one of `units`. A unit that passes 1 is an intensity."""
    full = np.where(highest_codes(corpus, recordings) > 1, HIGHEST_INTENSITY, 1)
    columns = [corpus.action_units.index(unit) if unit in corpus.action_units else -1 for unit in units]
    takes = []
    for recording, own in _with_faces(recordings, crops):
        if recording.action_units:
            codes = align(recording.action_units, frame_times(recording, own), recording.name) / full
            codes = np.column_stack([codes, np.full(len(codes), np.nan)])[:, columns]
            if len(frames := np.flatnonzero(own.has_face & ~np.isnan(codes).all(axis=1))):
                takes.append(Take(recording, own, frames[:, None], units=codes[frames]))
    return takes


def _with_faces(recordings: Sequence[Recording], crops: Mapping[Recording, Crops]) -> list[tuple[Recording, Crops]]:
    return [(r, crops[r]) for r in recordings if r in crops and crops[r].has_face.any()]
