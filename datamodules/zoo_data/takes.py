"""A recording as classifiers and action-unit networks meet it: a few stills, or a row of features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from zoo_data.alignment import align
from zoo_data.corpus import Description, Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.key_frames import find_key_frames
from zoo_data.labelled import Video, frame_times
from zoo_data.movement import TICKS_PER_SECOND, follow
from zoo_data.movement.trace import LONGEST_UNSEEN_SECONDS
from zoo_data.store import Crops
from zoo_data.task import ClassTask, KeyFrames, UnitTask
from zoo_data.terminal import progress_bar
from zoo_data.timeline import Timeline, frame_rate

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
NO_STILLS = np.empty((0, 1), int)
SHORTEST_SECONDS = 1
HIGHEST_INTENSITY = 5
PRESENT = 2 / HIGHEST_INTENSITY  # a trace of an action unit counts as absent, as is usual for DISFA


@dataclass(frozen=True, eq=False)
class Take:
    """`stills` (stills, 1) holds frame numbers. With a reference, a second column holds the neutral frame's."""

    recording: Recording
    crops: Crops | None = None
    stills: np.ndarray = field(default_factory=NO_STILLS.copy)
    label: float = np.nan
    units: np.ndarray | None = None  # (stills, units), from 0 to 1, and NaN where not coded

    @property
    def subject(self) -> str:
        return self.recording.subject

    def pictures(self, stills: np.ndarray) -> np.ndarray:
        """Some rows of `stills` as uint8 (rows, 1 or 2, size, size, 3)."""
        assert self.crops is not None
        return self.crops.read(stills.ravel()).reshape(*stills.shape, self.crops.size, self.crops.size, 3)

    def as_video(self) -> Video:
        """One in which only the frames of the stills have a face, for whatever computes features of videos."""
        assert self.crops is not None
        frames = np.arange(len(self.crops))
        timeline = Timeline(frames, np.isin(frames, self.stills), 1)
        return Video(self.recording.name, self.subject, self.crops, self.crops.times, timeline, frames * np.nan)


def class_of(recording: Recording) -> float:
    for rating in recording.ratings:
        if rating.end is not None or rating.time is not None:
            raise InputError(
                f"{rating.origin} rates a part of {recording.name}, but a classifier takes each recording whole. "
                "Cut one video for each task, and remove the columns 'start', 'end' and 'time'."
            )
    return float(recording.ratings[0].label) if recording.ratings else np.nan


def class_takes(
    recordings: Sequence[Recording], crops: Mapping[Recording, Crops], task: ClassTask
) -> tuple[list[Take], list[str]]:
    """Of the recordings that show a face. For each that is unfit for the task, the second list says why."""
    if task.columns:
        return [Take(recording, label=class_of(recording)) for recording in recordings], []
    takes, problems = [], []
    with progress_bar() as bar:
        for recording, own in bar.track(_with_faces(recordings, crops), description="Following the faces"):
            try:
                recording = _moving(recording, own, task.tasks) if task.movement else recording
                stills = _stills(recording, own, task.frames, task.reference) if task.frames else NO_STILLS
                takes.append(Take(recording, own, stills, class_of(recording)))
            except VideoError as error:
                problems.append(str(error))
    return takes, problems


def _moving(recording: Recording, crops: Crops, tasks: list[str]) -> Recording:
    """Under one of the known tasks."""
    if (rate := frame_rate(crops.times)) and rate * LONGEST_UNSEEN_SECONDS < 1:
        raise VideoError(
            f"{recording.name} has {rate:.2g} frames a second, and measuring movement takes at least "
            f"{1 / LONGEST_UNSEEN_SECONDS:g}. Use the video as it was filmed."
        )
    if follow(crops).seen.sum() < SHORTEST_SECONDS * TICKS_PER_SECOND:
        raise VideoError(
            f"{recording.name} shows a face for under {SHORTEST_SECONDS} s, too briefly to measure movement."
        )
    if recording.task in tasks:
        return recording
    if len(tasks) == 1 and not (recording.task and tasks[0]):
        return replace(recording, task=tasks[0])
    raise VideoError(
        f"{recording.name} shows {f'the task {recording.task}' if recording.task else 'no named task'}, and movement "
        f"is judged against others who did the same. In a manifest, name one of: {', '.join(tasks)}."
    )


def _stills(recording: Recording, crops: Crops, frames: KeyFrames, reference: bool) -> np.ndarray:
    if len(crops) == 1:
        if reference:
            raise VideoError(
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


def unit_takes(
    recordings: Sequence[Recording], crops: Mapping[Recording, Crops], corpus: Description, task: UnitTask
) -> list[Take]:
    """With every frame that shows a face and codes one of the task's units."""
    full = np.where(np.isin(corpus.action_units, task.intensities), HIGHEST_INTENSITY, 1)
    columns = [corpus.action_units.index(unit) if unit in corpus.action_units else -1 for unit in task.units]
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
