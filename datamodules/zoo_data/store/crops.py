"""The crop store's file: one recording's face crops as JPEGs, then an index of its frames, then a footer.

If any frame has flags, a byte for each frame and their checksum lie between the last JPEG and the index.
A face proves to be hidden only once its JPEG has been written. The index then leaves that JPEG out.
"""

import os
import struct
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile

import cv2
import numpy as np

from zoo_data.errors import InputError, unknown_format
from zoo_data.faces import FaceCrop, Flag
from zoo_data.faces.hiding import Thumbnails
from zoo_data.system.cache import cache_folder, keeping_nothing
from zoo_data.system.files import replacing

STORE_FORMAT = 1
INDEX = np.dtype(
    [
        ("time", "<f8"),
        ("box", "<f4", 4),
        ("landmarks", "<f4", (5, 2)),
        ("offset", "<i8"),
        ("bytes", "<i4"),
        ("checksum", "<u4"),
    ]
)
FOOTER = struct.Struct("<IQI")  # format, frames, the index's checksum
CHECKSUM = struct.Struct("<I")
THUMBNAIL_BYTES_IN_MEMORY = 1 << 20


class _Damaged(InputError):
    pass


def store_folder() -> Path:
    folder = cache_folder("crops")
    marker = folder / "format"
    if not (found := marker.read_text(errors="replace").strip() if marker.exists() else ""):
        with replacing(marker, 0o600) as draft:
            draft.write_text(f"{STORE_FORMAT}\n")
    elif found != str(STORE_FORMAT):
        problem = unknown_format(f"The crop store {folder}", found[:20], STORE_FORMAT)
        raise InputError(f"{problem}, delete that folder, or name another cache with LIGHTNING_ZOO_CACHE.")
    return folder


def write_crops(path: Path, crops: Iterable[FaceCrop]) -> None:
    index, flags = bytearray(), bytearray()
    with (
        replacing(path, 0o600, locked=True) as draft,
        draft.open("wb") as file,
        SpooledTemporaryFile(THUMBNAIL_BYTES_IN_MEMORY, dir=str(path.parent)) as scratch,
    ):
        thumbnails = Thumbnails(scratch)
        for crop in crops:
            jpeg = b"" if crop.image is None else _encode(crop.image)
            row = (crop.time, crop.box, crop.landmarks, file.tell(), len(jpeg), zlib.crc32(jpeg))
            index += np.array(row, INDEX).tobytes()
            flags.append(crop.flags)
            file.write(jpeg)
            thumbnails.add(crop.thumbnail)
        _make_gaps(np.frombuffer(index, INDEX), np.frombuffer(flags, np.uint8), thumbnails.hidden())
        if any(flags):
            file.write(flags + CHECKSUM.pack(zlib.crc32(flags)))
        file.write(index + FOOTER.pack(STORE_FORMAT, len(index) // INDEX.itemsize, zlib.crc32(index)))


def _make_gaps(index: np.ndarray, flags: np.ndarray, hidden: np.ndarray) -> None:
    flags[hidden] |= np.uint8(Flag.HIDDEN)
    index["offset"][hidden] += index["bytes"][hidden]  # the last row must still say where the JPEGs end
    index["bytes"][hidden] = index["checksum"][hidden] = 0
    index["box"][hidden] = index["landmarks"][hidden] = np.nan


def _encode(image: np.ndarray) -> bytes:
    # Small crops have no detail to spare. Large ones must average under 20 KB, or BioVid outgrows 25 GB.
    quality = 95 if len(image) <= 128 else 88
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return jpeg.tobytes()


@dataclass(frozen=True)
class Origin:
    """The footage that some crops were cut from."""

    key: str  # the same for crops of any size
    pictures: Callable[[], Iterator[np.ndarray]]  # BGR, one for each frame
    detected: bool  # or each picture is a face and nothing else


class Crops:
    """One recording in the store. Every array has a row for each frame, with or without a face."""

    renew: Callable[[], None] | None = None  # writes the file again, if it is not whole
    origin: Origin | None = None

    def __init__(self, path: Path, size: int, index: np.ndarray, flags: np.ndarray) -> None:
        self.path, self.size, self._index = path, size, index
        self.times: np.ndarray = index["time"].copy()
        self.has_face: np.ndarray = index["bytes"] > 0
        self.boxes: np.ndarray = index["box"]
        self.landmarks: np.ndarray = index["landmarks"]
        self.flags = flags  # uint8, of `zoo_data.faces.Flag`

    @classmethod
    def open(cls, path: Path, size: int) -> "Crops | None":
        """None where the file is absent, cut short or otherwise not to be trusted."""
        if not path.exists() or (length := path.stat().st_size - FOOTER.size) <= 0:
            return None
        with path.open("rb") as file:
            file.seek(-FOOTER.size, os.SEEK_END)
            version, frames, checksum = FOOTER.unpack(file.read())
            if version != STORE_FORMAT or not 0 < frames * INDEX.itemsize <= length:
                return None
            start = file.seek(length - frames * INDEX.itemsize)
            if zlib.crc32(rows := file.read(frames * INDEX.itemsize)) != checksum:
                return None
            index, flags = np.frombuffer(rows, INDEX), bytes(frames)
            if file.seek(int(index["offset"][-1] + index["bytes"][-1])) != start:
                flags = file.read(frames)
                if file.read(CHECKSUM.size) != CHECKSUM.pack(zlib.crc32(flags)):
                    return None
        return cls(path, size, index, np.frombuffer(flags, np.uint8))

    def __len__(self) -> int:
        return len(self._index)

    def is_whole(self) -> bool:
        """Reads the whole file, which is too slow to do whenever a store is opened."""
        with suppress(_Damaged):
            return sum(1 for _ in self._jpegs(np.arange(len(self)))) == len(self)
        return False

    def read(self, frames: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """RGB crops, uint8 (len(frames), size, size, 3), black where there is no face."""
        images = np.empty((len(frames), self.size, self.size, 3), np.uint8) if out is None else out
        try:
            return self._decode(frames, images)
        except (_Damaged, FileNotFoundError):
            if self.renew is None:
                raise
            self.renew()
        renewed = self.open(self.path, self.size)
        # Another machine's detector or encoder may have made the old file.
        if renewed is None or not np.array_equal(renewed.has_face, self.has_face):
            raise InputError(f"{self.path} was damaged, and has other faces now that it is mended. Repeat the command.")
        self._index = renewed._index
        return self._decode(frames, images)

    def _decode(self, frames: np.ndarray, images: np.ndarray) -> np.ndarray:
        for image, jpeg in zip(images, self._jpegs(frames), strict=True):
            decoded = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB) if jpeg else None
            image[:] = 0 if decoded is None else decoded
        return images

    def _jpegs(self, frames: np.ndarray) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            for offset, length, checksum in self._index[["offset", "bytes", "checksum"]][frames].tolist():
                file.seek(offset)
                if zlib.crc32(jpeg := file.read(length)) != checksum:
                    raise _Damaged(f"{self.path} is damaged. Check the disk, or move LIGHTNING_ZOO_CACHE to another.")
                yield jpeg


@contextmanager
def as_stored(crops: Crops | Iterable[FaceCrop]) -> Iterator[Crops]:
    """What `crop_footage` yields, in a file for the time being."""
    if isinstance(crops, Crops):
        yield crops
        return
    sizes = {0}

    def measured(crop: FaceCrop) -> FaceCrop:
        sizes.add(0 if crop.image is None else len(crop.image))
        return crop

    with keeping_nothing() as scratch:
        write_crops(path := scratch / f"{uuid.uuid4().hex}.crops", map(measured, crops))
        if not (stored := Crops.open(path, max(sizes))):
            raise InputError("There are no crops. An iterator gives them only once, so keep them in a list.")
        yield stored
