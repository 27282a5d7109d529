"""How a command fails."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from zoo_data.errors import InputError
from zoo_data.system.files import NO_ROOM

if TYPE_CHECKING:
    import pandas as pd


class SomeFailed(InputError):
    """Some videos got no score. `frames` holds the rows of all that could be read."""

    def __init__(self, message: str, frames: "pd.DataFrame") -> None:
        super().__init__(message)
        self.frames = frames


def exit_status(work: Callable[[], object]) -> int:
    """What a user can mend is printed as one message, without a traceback."""
    try:
        work()
    except (InputError, OSError) as error:
        print(f"Error: {_message(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 0


def _message(error: Exception) -> str:
    from zoo_data.system.cache import cache_root, is_lost_from_cache  # which imports NumPy

    if is_lost_from_cache(error):
        return f"The cache, {cache_root()}, was deleted while in use. Repeat the command with the same --out."
    if not (isinstance(error, OSError) and error.errno in NO_ROOM):
        return str(error)
    what = error.filename or "the command's files"
    return f"There is no room for {what} ({error.strerror}). Make room, and repeat the command with the same --out."
