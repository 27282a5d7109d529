"""The cache folder, whole-or-nothing writes, and fingerprints of files' content."""

import errno
import hashlib
import io
import os
import uuid
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

REMEMBER_ABOVE_BYTES = 1 << 20
DRAFTS = f"*.{'[0-9a-f]' * 8}.part"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cache_folder(name: str) -> Path:
    """A folder in the cache that only its owner can enter, since it holds patients' faces."""
    root = Path(os.environ.get("LIGHTNING_ZOO_CACHE") or user_cache_path("lightning-zoo")).expanduser()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(mode=0o700, exist_ok=True)
    return (root / name).absolute()


@contextmanager
def replacing(path: Path, mode: int = 0o666, *, locked: bool = False) -> Iterator[Path]:
    """Yield a draft to write, which becomes `path` only once it is complete.

    A writer that has `path` `locked` takes over the draft of one that was killed, so none pile up.
    """
    draft = path.with_name(f"{path.name}.part" if locked else f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    draft.touch(mode)
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.errno in NO_ROOM and not error.filename:  # a failed write does not say which disk is full
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


def cached_array(folder: str, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Computed once for each `key`, and again if its file fails the archive's checksum."""
    path = cache_folder(folder) / f"{digest(key)}.npz"
    # Damaged bytes can make zipfile raise nearly anything. It checks only what is read to the end, as here.
    with suppress(Exception), zipfile.ZipFile(path) as stored:
        return np.load(io.BytesIO(stored.read("array.npy")))
    array = compute()
    with replacing(path, 0o600) as draft, draft.open("wb") as file:
        np.savez(file, array=array)
    return array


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
