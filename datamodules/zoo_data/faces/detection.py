"""Find faces of any size with a detector that knows only some sizes."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import cv2
import numpy as np

from zoo_data.faces.appearance import Look
from zoo_data.faces.exposure import brighten
from zoo_data.faces.geometry import Patch, Similarity, pose_of, to_complex

REGION_PIXELS = 96
REGION_SPAN = 2.0  # in crop widths
COARSEST_PIXELS = 320  # no face in an image of this size is too large to be found
FINEST_PIXELS = 1920
SCORE_TO_KEEP, SCORE_TO_START, SCORE_TURNED, SCORE_SURELY_UPRIGHT = 0.6, 0.8, 0.86, 0.92
# Detectors know heads within about 30 degrees of upright, and take some others for upright ones of a lower score.
TURNS = [cmath.rect(1, eighth * math.pi / 4) for eighth in range(1, 8)]
TURNED_PENALTY = 0.005  # settles a tie for the usual way up
USUAL_TILT, UPRIGHT_WITHIN, MOST_STRAIGHTENINGS = math.radians(6), math.radians(1.5), 12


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
    return Patch.cut(image, region.widened(REGION_SPAN), REGION_PIXELS, rough=True)


def faces_near(detector: Detector, image: np.ndarray, region: Similarity) -> list[Face]:
    """The faces round `region`, seen upright and at one scale, which is fast and gives steady landmarks."""
    wide = region.widened(REGION_SPAN)
    patch = surroundings(image, region)
    place = wide.from_pixels(REGION_PIXELS)
    faces = []
    for row in detector(brighten(patch.view(wide, REGION_PIXELS, cv2.BORDER_CONSTANT))):
        corner, extent, *landmarks = to_complex(row[:14].reshape(7, 2))
        centre = place(corner + extent / 2)
        face = Face(centre, extent * abs(place.scale), place(np.array(landmarks)), float(row[14]), patch)
        if face.score >= SCORE_TO_KEEP and min(row[2:4]) > 0 and abs(face.pose.scale) > face.size / 4:
            faces.append(face)
    return faces


def faces_anywhere(
    detector: Detector,
    image: np.ndarray,
    smallest: float = math.inf,
    besides: Face | None = None,
    known: Sequence[Face] = (),
    turn: int = 0,
) -> list[Face]:
    """The faces that a quick search finds, and all down to `smallest` pixels, each confirmed up close.

    A face where a `known` one was is first tried at that one's angle. Detectors overlook some faces that lie on
    their side, so the picture can be searched after `turn` quarter turns.
    """
    regions = _proposals(detector, image, _sides(detector, image, smallest), turn)
    return _confirmed(detector, image, regions, besides, known)


def faces_overlooked(detector: Detector, image: np.ndarray, turn: int) -> list[Face]:
    """The faces that a quick search misses: the smallest, or else those that show after `turn` quarter turns."""
    coarsest, *finer = _sides(detector, image, 0)
    small = _confirmed(detector, image, _proposals(detector, image, finer, 0))
    return small or _confirmed(detector, image, _proposals(detector, image, [coarsest], turn))


def _confirmed(
    detector: Detector,
    image: np.ndarray,
    regions: list[Similarity],
    besides: Face | None = None,
    known: Sequence[Face] = (),
) -> list[Face]:
    faces: list[Face] = []

    def is_new(region: Similarity) -> bool:
        return not any(found and overlap(region, found.region) for found in [besides, *faces])

    for region in regions:
        if is_new(region) and (face := _confirm(detector, image, region, known)) and is_new(face.region):
            faces.append(face)
    return faces


def overlap(one: Similarity, other: Similarity) -> bool:
    small, large = sorted([abs(one.scale), abs(other.scale)])
    return abs(one.shift - other.shift) < 0.5 * large and large < 1.8 * small


def _sides(detector: Detector, image: np.ndarray, smallest: float) -> list[float]:
    """The sizes at which to search a picture."""
    longest = max(image.shape[:2])
    finest = min(longest * detector.smallest_face / max(smallest, detector.smallest_face), FINEST_PIXELS)
    coarsest = min(longest, COARSEST_PIXELS)
    return [coarsest, finest] if finest > 1.2 * coarsest else [coarsest]


def _proposals(detector: Detector, image: np.ndarray, sides: list[float], quarters: int) -> list[Similarity]:
    height, width = image.shape[:2]
    longest = max(height, width)
    regions = []
    for side in sides:
        shrink = longest / side
        shape = max(1, round(width / shrink)), max(1, round(height / shrink))
        small = image
        while small.shape[1] >= 2 * shape[0] and min(small.shape[:2]) > 1:  # much faster than one uneven step
            small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        small = np.ascontiguousarray(np.rot90(brighten(cv2.resize(small, shape)), quarters))
        middle, back = complex(small.shape[1], small.shape[0]) * shrink / 2, 1j**quarters
        for x, y, w, h in detector(small)[:, :4] * shrink:
            if min(w, h) > 0:
                centre = (complex(x + w / 2, y + h / 2) - middle) * back + complex(width, height) / 2
                regions.append(Similarity(0.85 * float(w * h) ** 0.5, centre))
    return regions


def _confirm(detector: Detector, image: np.ndarray, region: Similarity, known: Sequence[Face]) -> Face | None:
    def find(near: Similarity) -> Face | None:
        faces = [face for face in faces_near(detector, image, near) if overlap(face.region, near)]
        return max(faces, key=lambda face: face.score, default=None)

    def straightened(face: Face | None) -> Face | None:
        """Seen upright and centred, as when tracking. A detector reports only part of a tilt each time."""
        for _ in range(MOST_STRAIGHTENINGS):
            if face is None:
                break
            before, face = face, find(face.region)
            if face and _is_upright(face, before):
                break
        return face

    earlier = next((face for face in known if overlap(face.region, region)), None)
    face = find(Similarity(earlier.region.scale, region.shift) if earlier else region)
    if not (face and earlier and _is_upright(face, earlier)):
        face = straightened(face)
    if face is None or face.score < min(SCORE_SURELY_UPRIGHT, earlier.score - 0.03 if earlier else 1):
        turned = [found for turn in TURNS if (found := find((face.region if face else region).widened(turn)))]
        for other in map(straightened, sorted(turned, key=lambda found: -found.score)[:2]):
            if other and other.score >= max(SCORE_TURNED, face.score + TURNED_PENALTY if face else 0):
                face = other
    return face if face and face.score >= SCORE_TO_START else None


def _is_upright(face: Face, before: Face) -> bool:
    turned = abs(cmath.phase(face.pose.scale / before.pose.scale))
    return turned < UPRIGHT_WITHIN or max(turned, abs(cmath.phase(face.pose.scale))) < USUAL_TILT
