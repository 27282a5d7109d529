"""Dense landmarks in the store: found in a second pass over the footage, once, when something first asks for them."""

import os
from collections.abc import Iterator
from functools import cache, partial

import loky
import numpy as np

from zoo_data.faces.geometry import Similarity, pose_of, to_complex
from zoo_data.faces.landmarker import SETTING, Landmarker
from zoo_data.faces.mesh import MESH, NO_MESH, mesh_of
from zoo_data.store.crops import Crops, Origin
from zoo_data.system.cache import cache_path, cached_stream
from zoo_data.system.threads import prefetched

MESH_VERSION = 1  # raise it with any change that alters meshes, so that stored ones are made again
MOST_THREADS = 8  # more would wait for the decoder
BOX_TO_SQUARE = Similarity(1.38, 0.05j)  # where the landmarker's square usually lies, from a detector's box


def meshes_of(crops: Crops) -> np.ndarray:
    """A row of `MESH` for each frame, mapped from disk. It is NaN without a face, or where the landmarker sees none."""
    assert crops.origin is not None
    path = cache_path("crops", f"{crops.origin.key}-{MESH_VERSION}.mesh")
    return cached_stream(path, partial(_find, crops, crops.origin)).view(MESH)


def _find(crops: Crops, origin: Origin) -> Iterator[np.ndarray]:
    threads = min(loky.cpu_count(), MOST_THREADS)
    landmarker = _landmarker(threads, os.environ.get(SETTING))

    def find(numbered: tuple[int, np.ndarray]) -> np.ndarray:
        frame, picture = numbered
        if not crops.has_face[frame]:
            return NO_MESH
        x, y, width, height = crops.boxes[frame].tolist() if origin.detected else (0, 0, *picture.shape[1::-1])
        turn = pose_of(to_complex(crops.landmarks[frame])).scale
        box = Similarity(max(width, height) * turn / abs(turn), complex(x + width / 2, y + height / 2))
        return mesh_of(landmarker(picture, box.after(BOX_TO_SQUARE)))

    return prefetched(find, enumerate(origin.pictures()), threads)


@cache
def _landmarker(threads: int, setting: str | None) -> Landmarker:
    return Landmarker(threads)
