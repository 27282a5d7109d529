"""Dense landmarks in the store: found in a second pass over the footage, once, when something first asks for them."""

import os
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import loky
import numpy as np
from filelock import FileLock

from zoo_data.errors import InputError
from zoo_data.faces.geometry import Similarity, pose_of, to_complex
from zoo_data.faces.landmarker import SETTING, Landmarker
from zoo_data.faces.mesh import MESH, NO_MESH, mesh_of
from zoo_data.files import cache_path, replacing
from zoo_data.store import Crops, Origin
from zoo_data.threads import prefetched

MESH_VERSION = 1  # raise it with any change that alters meshes, so that stored ones are made again
MOST_THREADS = 8  # more would wait for the decoder
BOX_TO_SQUARE = Similarity(1.38, 0.05j)  # where the landmarker's square usually lies, from a detector's box
CHECKSUM_BYTES = 4


def meshes_of(crops: Crops) -> np.ndarray:
    """A row of `MESH` for each frame, mapped from disk. It is NaN without a face, or where the landmarker sees none."""
    assert crops.origin is not None
    path = cache_path("crops", f"{crops.origin.key}-{MESH_VERSION}.mesh")
    if (meshes := _open(path, len(crops))) is not None:
        return meshes
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if _open(path, len(crops)) is None:  # another process may have held the lock
            _write(path, _find(crops, crops.origin))
    if (meshes := _open(path, len(crops))) is None:
        raise InputError(f"{path} is damaged. Check the disk, or move LIGHTNING_ZOO_CACHE to another.")
    return meshes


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


def _write(path: Path, meshes: Iterator[np.ndarray]) -> None:
    checksum = 0
    with replacing(path, 0o600, locked=True) as draft, draft.open("wb") as file:
        for mesh in meshes:
            file.write(row := mesh.tobytes())
            checksum = zlib.crc32(row, checksum)
        file.write(checksum.to_bytes(CHECKSUM_BYTES))


def _open(path: Path, frames: int) -> np.ndarray | None:
    """None where the file is absent or damaged."""
    if not path.exists() or path.stat().st_size != frames * MESH.itemsize + CHECKSUM_BYTES:
        return None
    rows, checksum = np.split(np.asarray(np.memmap(path, np.uint8, "r")), [-CHECKSUM_BYTES])
    return rows.view(MESH) if zlib.crc32(rows.data) == int.from_bytes(checksum.tobytes()) else None
