"""A recording as classifiers and action-unit networks meet it: a few stills, or a row of features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from zoo_data.corpus import Recording
from zoo_data.errors import InputError, VideoError
from zoo_data.key_frames import find_key_frames
from zoo_data.labels.spec import ClassSpec, KeyFrames
from zoo_data.labels.videos import Video
from zoo_data.movement.trace import LONGEST_UNSEEN_SECONDS, SHORTEST_SECONDS, is_long_enough
from zoo_data.store.crops import Crops
from zoo_data.system.terminal import progress_bar
from zoo_data.video.timeline import Timeline, frame_rate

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
NO_FRAMES = np.empty((0, 1), int)


@dataclass(frozen=True, eq=False)
class Stills:
    """`frames` (stills, 1) holds frame numbers. With a reference, a second column holds the neutral frame's."""

    recording: Recording
    crops: Crops | None = None
    frames: np.ndarray = field(default_factory=NO_FRAMES.copy)
    label: float = np.nan
    units: np.ndarray | None = None  # (stills, action units), from 0 to 1, and NaN where not coded

    def __len__(self) -> int:
        """A row of features counts as one."""
        return max(len(self.frames), 1)

    @property
    def subject(self) -> str:
        return self.recording.subject

    @property
    def posed_task(self) -> str:
        return self.recording.task

    def pictures(self, frames: np.ndarray | None = None) -> np.ndarray:
        """All rows of `frames`, or these, as RGB uint8 (rows, 1 or 2, size, size, 3)."""
        assert self.crops is not None
        frames = self.frames if frames is None else frames
        return self.crops.read(frames.ravel()).reshape(*frames.shape, self.crops.size, self.crops.size, 3)

    def as_video(self) -> Video:
        """One in which only the frames of the stills have a face, for whatever computes features of videos."""
        assert self.crops is not None
        frames = np.arange(len(self.crops))
        timeline = Timeline(frames, np.isin(frames, self.frames), 1)
        return Video(self.recording.name, self.subject, self.crops, self.crops.times, timeline, frames * np.nan)


def class_of(recording: Recording) -> float:
    for rating in recording.ratings:
        if rating.end is not None or rating.time is not None:
            raise InputError(
                f"{rating.origin} rates a part of {recording.name}, but a classifier takes each recording whole. "
                "Cut one video for each task, and remove the columns 'start', 'end' and 'time'."
            )
    return float(recording.ratings[0].label) if recording.ratings else np.nan


def class_stills(
    recordings: Sequence[Recording], crops: Mapping[Recording, Crops], spec: ClassSpec
) -> tuple[list[Stills], list[str]]:
    """Of the recordings that show a face. For each that is unfit for the spec, the second list says why."""
    if spec.columns:
        return [Stills(recording, label=class_of(recording)) for recording in recordings], []
    found, problems = [], []
    with progress_bar() as bar:
        for recording, own in bar.track(with_faces(recordings, crops), description="Following the faces"):
            try:
                recording = _moving(recording, own, spec.posed_tasks) if spec.movement else recording
                frames = _key_frames(recording, own, spec.frames, spec.reference) if spec.frames else NO_FRAMES
                found.append(Stills(recording, own, frames, class_of(recording)))
            except VideoError as error:
                problems.append(str(error))
    return found, problems


def _moving(recording: Recording, crops: Crops, posed_tasks: list[str]) -> Recording:
    """Under one of the known posed tasks."""
    if (rate := frame_rate(crops.times)) and rate * LONGEST_UNSEEN_SECONDS < 1:
        raise VideoError(
            f"{recording.name} has {rate:.2g} frames a second, and measuring movement takes at least "
            f"{1 / LONGEST_UNSEEN_SECONDS:g}. Use the video as it was filmed."
        )
    if not is_long_enough(crops.times[crops.has_face]):
        raise VideoError(
            f"{recording.name} shows a face for under {SHORTEST_SECONDS} s, too briefly to measure movement."
        )
    if recording.task in posed_tasks:
        return recording
    if len(posed_tasks) == 1 and not (recording.task and posed_tasks[0]):
        return replace(recording, task=posed_tasks[0])
    raise VideoError(
        f"{recording.name} shows {f'the task {recording.task}' if recording.task else 'no named task'}, and movement "
        f"is judged against others who did the same. In a manifest, name one of: {', '.join(posed_tasks)}."
    )


def _key_frames(recording: Recording, crops: Crops, frames: KeyFrames, reference: bool) -> np.ndarray:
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


def with_faces(recordings: Sequence[Recording], crops: Mapping[Recording, Crops]) -> list[tuple[Recording, Crops]]:
    return [(r, crops[r]) for r in recordings if r in crops and crops[r].has_face.any()]
