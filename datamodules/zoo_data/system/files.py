"""Whole-or-nothing writes, and digests."""

import errno
import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFTS = f"*.{'[0-9a-f]' * 8}.part"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
