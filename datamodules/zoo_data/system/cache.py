"""The cache folder, and what is computed once and kept there."""

import hashlib
import io
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import numpy as np
from filelock import FileLock
from loky.backend import resource_tracker
from platformdirs import user_cache_path

from zoo_data.errors import InputError
from zoo_data.system.files import digest, replacing
from zoo_data.system.processes import handing_on

REMEMBER_ABOVE_BYTES = 1 << 20
CHECKSUM_BYTES, BLOCK_BYTES = 4, 1 << 20
_SCRATCH: ContextVar[Path | None] = ContextVar("scratch", default=None)


def cache_root() -> Path:
    return Path(os.environ.get("LIGHTNING_ZOO_CACHE") or user_cache_path("lightning-zoo")).expanduser().absolute()


def cache_folder(name: str) -> Path:
    """A folder in the cache that only its owner can enter, since it holds patients' faces."""
    cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := cache_root() / name).mkdir(mode=0o700, exist_ok=True)
    return folder


def cache_path(folder: str, name: str) -> Path:
    """Where an entry is, or is to be written."""
    path, scratch = cache_folder(folder) / name, _SCRATCH.get()
    if not scratch or path.exists():
        return path
    (scratch / folder).mkdir(exist_ok=True)  # two folders may hold the same name
    return scratch / folder / name


def is_lost_from_cache(error: BaseException) -> bool:
    return isinstance(error, FileNotFoundError) and Path(error.filename or "").is_relative_to(cache_root())


@contextmanager
def keeping_nothing() -> Iterator[Path]:
    """Meanwhile the cache is read as usual, but new entries go to this folder, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="lightning-zoo-", ignore_cleanup_errors=True) as scratch:
        # A process of its own deletes it if this one is killed. That must import nothing from the working folder.
        with handing_on(PYTHONSAFEPATH="1"):
            resource_tracker.register(scratch, "folder")
        token = _SCRATCH.set(Path(scratch))
        try:
            yield Path(scratch)
        finally:
            _SCRATCH.reset(token)
            resource_tracker.unregister(scratch, "folder")


def cached_array(folder: str, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Computed once for each `key`, and again if its file fails the archive's checksum."""
    path = cache_path(folder, f"{digest(key)}.npz")
    # Damaged bytes can make zipfile raise nearly anything. It checks only what is read to the end, as here.
    with suppress(Exception), zipfile.ZipFile(path) as stored:
        return np.load(io.BytesIO(stored.read("array.npy")))
    array = compute()
    with replacing(path, 0o600) as draft, draft.open("wb") as file:
        np.savez(file, array=array)
    return array


def cached_stream(path: Path, compute: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """The bytes of the arrays that `compute` yields, mapped from disk."""
    return np.asarray(np.memmap(cached_file(path, compute), np.uint8, "r"))[:-CHECKSUM_BYTES]


def cached_file(path: Path, compute: Callable[[], Iterable[np.ndarray]]) -> Path:
    """A file of those bytes, and then their checksum. A damaged one is made again."""
    if _is_whole(path):
        return path
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if not _is_whole(path):  # another process may have held the lock
            with replacing(path, 0o600, locked=True) as draft, draft.open("wb") as file:
                checksum = 0
                for part in compute():
                    file.write(data := part.tobytes())
                    checksum = zlib.crc32(data, checksum)
                file.write(checksum.to_bytes(CHECKSUM_BYTES))
    if not _is_whole(path):
        raise InputError(f"{path} is damaged. Check the disk, or move LIGHTNING_ZOO_CACHE to another.")
    return path


def _is_whole(path: Path) -> bool:
    if not path.exists() or (length := path.stat().st_size - CHECKSUM_BYTES) <= 0:
        return False
    with path.open("rb") as file:
        checksum = 0
        for start in range(0, length, BLOCK_BYTES):
            checksum = zlib.crc32(file.read(min(BLOCK_BYTES, length - start)), checksum)
        return checksum == int.from_bytes(file.read())


def fingerprint(files: Sequence[Path]) -> str:
    """A digest of the files' bytes, so the same on any machine. Large files are read only after a change."""
    stats = [file.stat() for file in files]
    if sum(stat.st_size for stat in stats) <= REMEMBER_ABOVE_BYTES:
        return _read_fingerprint(files)
    state = [(str(f), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in zip(files, stats, strict=True)]
    return str(cached_array("fingerprints", state, lambda: np.array(_read_fingerprint(files))))


def _read_fingerprint(files: Sequence[Path]) -> str:
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return digest(digests)
