"""Spare the landmarker a frame in which the face looks like the average of the frames before and after it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise

import cv2
import numpy as np

from zoo_data.faces.geometry import Patch, Similarity
from zoo_data.faces.mesh import MESH
from zoo_data.system.threads import prefetched

LONGEST_SECONDS = 0.09  # between the two neighbours, so slower video than 23 frames a second is never interpolated
PIXELS, REGION = 40, 4  # of the face, and of a part of it such as an eye
INSIDE = np.s_[4:-2, 6:-6]
LARGEST_DIFFERENCE = 0.2  # in any region, as a share of the face's contrast


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame's BGR picture, and the square round its face if it has one."""

    time: float
    picture: np.ndarray = field(default_factory=lambda: np.empty(0))
    box: Similarity | None = None

    @cached_property
    def face(self) -> np.ndarray:
        assert self.box
        view = Patch.cut(self.picture, self.box, PIXELS, rough=True).view(self.box, PIXELS)
        return cv2.cvtColor(view, cv2.COLOR_BGR2GRAY)[INSIDE].astype(np.float32)


def with_interpolation(find: Callable[[Shot], np.ndarray], shots: Iterator[Shot], threads: int) -> Iterator[np.ndarray]:
    """A row of `MESH` for each shot. Of two in a row, at least one is found."""

    def found(marked: tuple[Shot, float | None]) -> np.ndarray | float:
        shot, share = marked
        return find(shot) if share is None else share

    before = np.empty(0)
    for mesh, after in pairwise(chain(prefetched(found, _marked(shots), threads, 2 * threads), [0.0])):
        before = mesh if isinstance(mesh, np.ndarray) else _between(before, np.asarray(after), mesh)
        yield before


def _marked(shots: Iterator[Shot]) -> Iterator[tuple[Shot, float | None]]:
    """Each shot and, if it can be interpolated, how far it lies from the one before towards the one after."""
    nothing = Shot(np.nan)
    before = nothing
    for shot, after in pairwise(chain(shots, [nothing])):
        share = None
        if before.box and shot.box and after.box and 0 < after.time - before.time <= LONGEST_SECONDS:
            share = float((shot.time - before.time) / (after.time - before.time))
            difference = np.abs(shot.face - before.face - share * (after.face - before.face))
            share = (
                share if cv2.blur(difference, (REGION, REGION)).max() < LARGEST_DIFFERENCE * shot.face.std() else None
            )
        yield shot, share
        before = shot if share is None else nothing


def _between(before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
    mesh = np.empty((), MESH)
    for name in MESH.names or ():
        start = before[name].astype(np.float32)
        change = after[name] - start
        mesh[name] = start + share * ((change + 180) % 360 - 180 if name == "roll" else change)
    return mesh
