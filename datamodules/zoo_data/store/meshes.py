"""Dense landmarks in the store: found in a second pass over the footage, once, when something first asks for them."""

import os
from collections.abc import Iterator
from functools import cache, partial
from itertools import starmap
from pathlib import Path

import loky
import numpy as np

from zoo_data.faces.geometry import Similarity, pose_of, to_complex
from zoo_data.faces.interpolation import Shot, with_interpolation
from zoo_data.faces.landmarker import SETTING, Landmarker
from zoo_data.faces.mesh import MESH, NO_MESH, mesh_of
from zoo_data.store.crops import Crops, Origin
from zoo_data.system.cache import cache_path, cached_file

MESH_VERSION = 2  # raise it with any change that alters meshes, so that stored ones are made again
CHUNK = 128
MOST_THREADS = 8  # more would wait for the decoder
BOX_TO_SQUARE = Similarity(1.38, 0.05j)  # where the landmarker's square usually lies, from a detector's box


def meshes_of(crops: Crops) -> np.ndarray:
    """A row of `MESH` for each frame, mapped from disk. It is NaN without a face, or where the landmarker sees none."""
    return np.asarray(np.memmap(_file(crops), MESH, "r", shape=len(crops)))


def meshes_in_chunks(crops: Crops) -> Iterator[np.ndarray]:
    """The same rows, `CHUNK` at a time, so that a long video's are never in memory together."""
    with _file(crops).open("rb") as file:
        for start in range(0, len(crops), CHUNK):
            yield np.fromfile(file, MESH, min(CHUNK, len(crops) - start))


def mesh_column(crops: Crops, name: str) -> np.ndarray:
    return np.concatenate([meshes[name].copy() for meshes in meshes_in_chunks(crops)])


def _file(crops: Crops) -> Path:
    assert crops.origin is not None
    path = cache_path("crops", f"{crops.origin.key}-{MESH_VERSION}.mesh")
    return cached_file(path, partial(_find, crops, crops.origin))


def _find(crops: Crops, origin: Origin) -> Iterator[np.ndarray]:
    threads = min(loky.cpu_count(), MOST_THREADS)
    landmarker = _landmarker(threads, os.environ.get(SETTING))

    def shot(frame: int, picture: np.ndarray) -> Shot:
        if not crops.has_face[frame]:
            return Shot(crops.times[frame])
        x, y, width, height = crops.boxes[frame].tolist() if origin.detected else (0, 0, *picture.shape[1::-1])
        turn = pose_of(to_complex(crops.landmarks[frame])).scale
        box = Similarity(max(width, height) * turn / abs(turn), complex(x + width / 2, y + height / 2))
        return Shot(crops.times[frame], picture, box)

    def find(own: Shot) -> np.ndarray:
        return NO_MESH if own.box is None else mesh_of(landmarker(own.picture, own.box.after(BOX_TO_SQUARE)))

    return with_interpolation(find, starmap(shot, enumerate(origin.pictures())), threads)


@cache
def _landmarker(threads: int, setting: str | None) -> Landmarker:
    return Landmarker(threads)
