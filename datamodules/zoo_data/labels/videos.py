"""A recording as methods meet it: cropped, on the model's clock, and with labels on its frames and bags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, Self, TypeVar

import numpy as np
from scipy.signal import find_peaks

from zoo_data.corpus import FrameTable, Recording
from zoo_data.errors import InputError
from zoo_data.labels.alignment import align, duration, rated_intervals
from zoo_data.labels.spec import Supervision
from zoo_data.scale import Scale
from zoo_data.store.crops import Crops
from zoo_data.video.frame import DEFAULT_FPS
from zoo_data.video.timeline import Timeline, frame_rate


@dataclass(frozen=True, slots=True)
class Bag:
    """A stretch of a video with one label: a window, or an interval that someone rated."""

    frames: range
    ticks: range
    start: float
    end: float
    label: float


@dataclass(frozen=True, eq=False)
class Video:
    """`labels` has one value for each frame, NaN where it is unknown or hidden."""

    name: str
    subject: str
    crops: Crops
    times: np.ndarray
    timeline: Timeline
    labels: np.ndarray
    bags: tuple[Bag, ...] = ()
    landmarks: FrameTable | None = None  # the corpus's own
    path: Path | None = None  # None for drawn footage
    known_calm: bool = False  # the user vouches for it, as the person's reference
    distance: float = 0.0  # from a run's training footage; up to 1 is usual

    @classmethod
    def of(cls, recording: Recording, crops: Crops, fps: float | None, rating_covers: str | None = None) -> Self:
        """With all of the recording's frame labels, and its rated intervals as bags. No `fps` keeps its own."""
        times = frame_times(recording, crops)
        timeline = Timeline(times, crops.has_face, fps or frame_rate(times) or DEFAULT_FPS)
        table = recording.frame_labels
        labels = align(table, times, recording.name) if table else np.full(len(times), np.nan)
        bags = []
        for interval in rated_intervals(recording.ratings, times, rating_covers, recording.name):
            frames, label = range(interval.first, interval.stop), float(interval.label)
            if not np.isnan(label):
                bags.append(Bag(frames, timeline.ticks_of(frames), interval.start, interval.end, label))
        name, path = recording.name, recording.footage if isinstance(recording.footage, Path) else None
        return cls(name, recording.subject, crops, times, timeline, labels, tuple(bags), recording.landmarks, path)

    @property
    def has_frame_labels(self) -> bool:
        return not np.isnan(self.labels).all()

    @property
    def face_frames(self) -> np.ndarray:
        """The frame on show at each tick with a face."""
        return self.timeline.shown[self.timeline.has_face]

    def windows(self, window: int, stride: int) -> list[range]:
        """Ticks of windows that cover the whole video. The last may be shorter."""
        ticks = len(self.timeline)
        starts = range(0, min(max(ticks - window, 0) + stride, ticks), stride)
        return [range(start, min(start + window, ticks)) for start in starts]

    def windowed(self, window: int, stride: int) -> Self:
        """With windows as bags, each labelled by its highest frame."""
        edges = np.append(self.times, duration(self.times))
        bags = []
        for ticks in self.windows(window, stride):
            frames = self.timeline.frames_of(ticks)
            labels = self.labels[frames.start : frames.stop]
            if not len(known := np.flatnonzero(~np.isnan(labels))):
                continue
            if len(known) < len(frames):  # the label says nothing about an unlabelled start or end
                frames = frames[known[0] : known[-1] + 1]
                inner = self.timeline.ticks_of(frames)
                ticks = range(max(ticks.start, inner.start), min(ticks.stop, inner.stop)) or ticks
            bags.append(Bag(frames, ticks, edges[frames.start], edges[frames.stop], labels[known].max()))
        return replace(self, bags=tuple(bags))

    def under(self, supervision: Supervision, window: int, stride: int) -> Self:
        """With only the labels that training and validation may see."""
        hidden = np.full(len(self.labels), np.nan)
        if supervision == "none":
            return replace(self, labels=hidden, bags=())
        if supervision == "frame":
            return self.windowed(window, stride)
        if supervision == "peaks":
            shown = peaks_and_valleys(self.labels)
            hidden[shown] = self.labels[shown]
            return replace(self, labels=hidden, bags=())
        use_windows = supervision == "window" and self.has_frame_labels
        return replace(self.windowed(window, stride) if use_windows else self, labels=hidden)

    def for_testing(self, supervision: Supervision, window: int) -> Self:
        """With the bags that a run is scored on: its rated intervals, or windows side by side."""
        rated = self.bags and (supervision == "interval" or not self.has_frame_labels)
        return self if rated else self.windowed(window, window)

    def rescaled(self, old: Scale, new: Scale) -> Self:
        def move(labels: np.ndarray | float) -> np.ndarray:
            return np.asarray(np.interp(labels, [old.low, old.high], [new.low, new.high]))

        bags = tuple(replace(bag, label=float(move(bag.label))) for bag in self.bags)
        return replace(self, labels=move(self.labels), bags=bags)


def peaks_and_valleys(labels: np.ndarray) -> np.ndarray:
    """The frames at which the labels turn, taking the middle of a plateau, and the first and last labelled ones."""
    known = np.flatnonzero(~np.isnan(labels))
    turns = [find_peaks(sign * labels[known])[0] for sign in (1, -1)]
    return np.unique(np.concatenate([known[:1], known[turns[0]], known[turns[1]], known[-1:]]))


def frame_times(recording: Recording, crops: Crops) -> np.ndarray:
    if recording.timestamps is None:
        return crops.times
    listed = recording.timestamps
    if abs(len(listed) - len(crops)) > 1:
        raise InputError(
            f"{recording.name} has {len(crops)} frames, but its corpus lists times for {len(listed)}. "
            "Check that the video and its timing file belong together."
        )
    return np.append(listed, duration(listed))[: len(crops)]


class OfSomeone(Protocol):
    @property
    def subject(self) -> str: ...


Owned = TypeVar("Owned", bound=OfSomeone)


def by_person(recordings: Sequence[Owned]) -> list[list[Owned]]:
    people: dict[str, list[Owned]] = {}
    for recording in recordings:
        people.setdefault(recording.subject, []).append(recording)
    return list(people.values())
