"""Steady a face's landmarks without lagging behind the head.

A detector's landmarks jitter, and shift with expressions. The head's motion between two frames can be
measured far more exactly from the pixels. So the landmarks of neighbouring frames are carried along that
motion to each frame and averaged there, over a window too wide for any plain filter.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from zoo_data.faces.detection import Face, overlap
from zoo_data.faces.flags import Flag
from zoo_data.faces.geometry import Patch, Similarity
from zoo_data.faces.motion import INSTANT_SECONDS, head_motion

SIGMA_SECONDS = 1.5
REACH_SECONDS, REACH_FRAMES = 2 * SIGMA_SECONDS, 90
ABRUPT = 0.85  # a `Motion.match` lower than speech and blinks give
Gap = TypeVar("Gap")


@dataclass(frozen=True, eq=False)
class Sighting:
    """The followed face in one frame, with the pixels round it at the resolution that its crop needs."""

    time: float
    face: Face
    patch: Patch
    flags: Flag


def steady(sightings: Iterable[Sighting | Gap]) -> Iterator[Sighting | Gap]:
    """One result for each frame, in order. Whatever stands for a frame without a face passes through."""
    run = _Run()
    for sighting in sightings:
        motion = run.motion_to(sighting) if isinstance(sighting, Sighting) else None
        if motion is None:
            yield from run.finish()
            run = _Run()
        if isinstance(sighting, Sighting):
            yield from run.add(sighting, motion or Similarity(1, 0))
        else:
            yield sighting
    yield from run.finish()


class _Run:
    """Consecutive sightings that the head's motion links."""

    def __init__(self) -> None:
        self.waiting: deque[Sighting] = deque()
        self.times = np.empty(0)
        # For each recent frame, carried to the newest: its landmarks, its box's centre, and the points 0 and
        # 1, which record the motion since.
        self.points = np.empty((0, 8), complex)
        self.extents = np.empty(0, complex)

    def motion_to(self, sighting: Sighting) -> Similarity | None:
        if sighting.face.carried_by:
            return sighting.face.carried_by
        if not self.waiting or not overlap(self.waiting[-1].face.region, sighting.face.region):
            return None
        motion = head_motion(self.waiting[-1].face, sighting.face)
        # A covering misleads the detector, so the frames under it must have no say in the others' crops.
        instant = sighting.time - self.waiting[-1].time < INSTANT_SECONDS
        return None if motion is None or (instant and motion.match < ABRUPT) else motion.transform

    def add(self, sighting: Sighting, motion: Similarity) -> Iterator[Sighting]:
        face, recent = sighting.face, slice(-2 * REACH_FRAMES, None)
        self.waiting.append(sighting)
        self.times = np.append(self.times[recent], sighting.time)
        self.points = np.vstack([motion(self.points[recent]), [*face.landmarks, face.centre, 0, 1]])
        self.extents = np.append(self.extents[recent] * abs(motion.scale), face.extent)
        while len(self.waiting) > REACH_FRAMES or sighting.time - self.waiting[0].time > REACH_SECONDS:
            yield self._release()

    def finish(self) -> Iterator[Sighting]:
        while self.waiting:
            yield self._release()

    def _release(self) -> Sighting:
        zero, one = self.points[-len(self.waiting), -2:]
        back = Similarity(one - zero, zero).inverse()
        sighting = self.waiting.popleft()
        weights = np.exp(-0.5 * ((self.times - sighting.time) / SIGMA_SECONDS) ** 2)
        weights = np.maximum(weights - np.exp(-0.5 * (REACH_SECONDS / SIGMA_SECONDS) ** 2), 0)
        weights /= weights.sum()
        points, extent = back(weights @ self.points), weights @ self.extents * abs(back.scale)
        return replace(sighting, face=replace(sighting.face, centre=points[5], extent=extent, landmarks=points[:5]))
