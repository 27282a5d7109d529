"""A still is known by the fine pattern of the picture where the face is."""

import math
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from zoo_data.faces.geometry import Patch, Similarity
from zoo_data.splits.copies.hashes import FLAT, SIDE, looks, similar, small_grey, spectra
from zoo_data.store.crops import Crops

BITS = 256
DTYPE = np.dtype([("hash", "<u8", BITS // 64)])
LEAST_AGREEMENT = 0.55  # different portraits reach 0.3, and copies start at 0.67


def signature(crops: Crops) -> np.ndarray:
    """Hashes of the first face: of the likeliest view, then of the others that a copy may have, then mirrored."""
    frame = int(crops.has_face.argmax())
    if crops.origin and crops.origin.detected:
        picture = next(islice(crops.origin.pictures(), frame, None))[..., ::-1].copy()
        squares = _squares(crops.boxes[frame], *picture.shape[:2])
        images = [Patch.cut(picture, square, 2 * SIDE).view(square, 2 * SIDE) for square in squares]
    else:
        images = list(crops.read(np.array([frame])))
    views = np.array([small_grey(image) for image in images])
    patterns = spectra(np.concatenate([views, views[..., ::-1]]), 2 * BITS)
    return looks(patterns[np.linalg.norm(patterns, axis=1) > FLAT]).view(DTYPE)[:, 0]


def _squares(box: np.ndarray, height: int, width: int) -> Iterator[Similarity]:
    """The squares of a fixed grid that lie round the face. Its own crop would not do: in a copy, that shifts."""
    x, y, across, down = box.tolist()
    for half_octaves in _whole_numbers_round(2 * math.log2(max(across, down) / width)):
        step = width * 2 ** (half_octaves / 2) / 4
        offsets = (x + (across - width) / 2) / step, (y + (down - height) / 2) / step
        for column, row in product(*map(_whole_numbers_round, offsets)):
            yield Similarity(4 * step, complex(column * step + (width - 1) / 2, row * step + (height - 1) / 2))


def _whole_numbers_round(value: float) -> list[int]:
    """The nearer first."""
    return sorted([math.floor(value), math.floor(value) + 1], key=lambda number: abs(number - value))


def summary(hashes: np.ndarray) -> np.ndarray:
    return hashes[:1]


def copies(signatures: list[np.ndarray], summaries: list[np.ndarray]) -> set[tuple[int, int]]:
    hashes, known = ([own["hash"] for own in side] for side in (signatures, summaries))
    return {(our, their) for our, _, their, _ in similar(hashes, known, LEAST_AGREEMENT)}
