"""Find the files that a table names, though it was typed on another system."""

import os
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath


class PathFinder:
    """Makes paths absolute from `folder`. It lists each folder at most once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._listing = cache(_listing)

    def find(self, text: str) -> Path:
        """The file that `text` names, or where it would be if it existed."""
        text = text.strip('"').replace("\\", "/")  # Windows' "Copy as path" adds the quotes
        if PureWindowsPath(text).drive and not Path(text).is_absolute():
            return Path("/", text)  # a drive of another machine: not below the table's folder
        path = self._respell(self._folder / os.path.expanduser(text))  # noqa: PTH111 (Path's raises on ~x)
        # The last part keeps its name: what a link points to may have no extension.
        return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts else path

    def _respell(self, path: Path) -> Path:
        """macOS and Windows ignore case, and macOS how an accent is composed. Linux does neither."""
        if os.path.lexists(path) or path.parent == path:
            return path
        parent = self._respell(path.parent)
        if os.path.lexists(parent / path.name):
            return parent / path.name
        names = self._listing(parent).get(_folded(path.name), [])
        return parent / (names[0] if len(names) == 1 else path.name)


def table_name(path: Path) -> str:
    """With its folder's name, since many tables are called manifest.csv."""
    return Path(path.parent.resolve().name, path.name).as_posix()


def _listing(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError):  # whoever opens the file reports it
        for entry in folder.iterdir():
            names.setdefault(_folded(entry.name), []).append(entry.name)
    return names


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
