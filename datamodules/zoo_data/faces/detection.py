"""Find faces of any size with a detector that knows only some sizes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from zoo_data.faces.appearance import Look
from zoo_data.faces.geometry import Patch, Similarity, pose_of, to_complex

REGION_PIXELS = 96
REGION_SPAN = 2.0  # in crop widths
COARSEST_PIXELS = 320  # no face in an image of this size is too large to be found
FINEST_PIXELS = 1920
SCORE_TO_KEEP, SCORE_TO_START, SCORE_SURELY_UPRIGHT = 0.6, 0.8, 0.9


class Detector(Protocol):
    smallest_face: int  # in pixels

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """One row for each face in a BGR image: x, y, width, height, five (x, y) landmarks and a score."""


@dataclass(frozen=True, eq=False)
class Face:
    """A face in one frame. `extent` is its box's width + i height."""

    centre: complex
    extent: complex
    landmarks: np.ndarray
    score: float
    patch: Patch
    carried_by: Similarity | None = None  # the motion from the frame before, where that placed the face

    @cached_property
    def pose(self) -> Similarity:
        return pose_of(self.landmarks)

    @cached_property
    def look(self) -> Look:
        return Look.of(self.patch, self.pose)

    @cached_property
    def size(self) -> float:
        return (self.extent.real * self.extent.imag) ** 0.5

    @cached_property
    def region(self) -> Similarity:
        """Where to look next. The box sizes it, because landmarks crowd together in profile."""
        return Similarity(0.85 * self.size * self.pose.scale / abs(self.pose.scale), self.centre)


def surroundings(image: np.ndarray, region: Similarity) -> Patch:
    return Patch.cut(image, region.widened(REGION_SPAN), REGION_PIXELS)


def faces_near(detector: Detector, image: np.ndarray, region: Similarity) -> list[Face]:
    """The faces round `region`, seen upright and at one scale, which is fast and gives steady landmarks."""
    wide = region.widened(REGION_SPAN)
    patch = surroundings(image, region)
    place = wide.from_pixels(REGION_PIXELS)
    faces = []
    for row in detector(patch.view(wide, REGION_PIXELS, cv2.BORDER_CONSTANT)):
        corner, extent, *landmarks = to_complex(row[:14].reshape(7, 2))
        centre = place(corner + extent / 2)
        face = Face(centre, extent * abs(place.scale), place(np.array(landmarks)), float(row[14]), patch)
        if face.score >= SCORE_TO_KEEP and min(row[2:4]) > 0 and abs(face.pose.scale) > face.size / 4:
            faces.append(face)
    return faces


def faces_anywhere(
    detector: Detector, image: np.ndarray, smallest: float = math.inf, besides: Face | None = None
) -> list[Face]:
    """The faces that a quick search finds, and all down to `smallest` pixels, each confirmed up close."""
    faces: list[Face] = []

    def is_new(region: Similarity) -> bool:
        return not any(known and overlap(region, known.region) for known in [besides, *faces])

    for region in _proposals(detector, image, smallest):
        if is_new(region) and (face := _confirm(detector, image, region)) and is_new(face.region):
            faces.append(face)
    return faces


def overlap(one: Similarity, other: Similarity) -> bool:
    small, large = sorted([abs(one.scale), abs(other.scale)])
    return abs(one.shift - other.shift) < 0.5 * large and large < 1.8 * small


def _proposals(detector: Detector, image: np.ndarray, smallest: float) -> list[Similarity]:
    height, width = image.shape[:2]
    longest = max(height, width)
    finest = min(longest * detector.smallest_face / max(smallest, detector.smallest_face), FINEST_PIXELS)
    coarsest = min(longest, COARSEST_PIXELS)
    regions = []
    for side in [coarsest, finest] if finest > 1.2 * coarsest else [coarsest]:
        shrink = longest / side
        shape = max(1, round(width / shrink)), max(1, round(height / shrink))
        small = image
        while small.shape[1] >= 2 * shape[0] and min(small.shape[:2]) > 1:  # much faster than one uneven step
            small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for x, y, w, h in detector(cv2.resize(small, shape))[:, :4] * shrink:
            if min(w, h) > 0:
                regions.append(Similarity(0.85 * float(w * h) ** 0.5, complex(x + w / 2, y + h / 2)))
    return regions


def _confirm(detector: Detector, image: np.ndarray, region: Similarity) -> Face | None:
    def best(*regions: Similarity) -> Face | None:
        faces = [f for near in regions for f in faces_near(detector, image, near) if overlap(f.region, near)]
        return max(faces, key=lambda face: face.score, default=None)

    face = best(region)
    if face is None or face.score < SCORE_SURELY_UPRIGHT:
        turned = best(*(region.widened(turn) for turn in (1j, -1, -1j)))  # someone lying down
        if turned and turned.score >= SCORE_SURELY_UPRIGHT:
            face = turned
    face = face and best(face.region)  # upright and centred, as when tracking
    return face if face and face.score >= SCORE_TO_START else None
