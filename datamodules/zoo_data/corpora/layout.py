"""Finds the parts of a distributed data set wherever they were unpacked, and notes what has no partner."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from zoo_data.errors import InputError
from zoo_data.video.stills import SUFFIXES

T = TypeVar("T")

IMAGE = f"(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})"
VIDEO = r"\.(?:mp4|avi|mov|mkv|wmv|mpe?g)"
ANY_FOLDER = "[^/]*"


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db")


class Layout:
    """The files below `root`, listed once.

    Parts are found by how their paths end, in any case, so extra levels of nesting do no harm. What a
    pattern's groups capture, joined by "/", is the key under which footage and labels meet.
    """

    def __init__(self, root: Path, skip: str | None = None) -> None:
        self.root = Path(root).expanduser().absolute()
        if not self.root.is_dir():
            raise InputError(f"{self.root} is not a folder. Set root to the folder that holds the data set.")
        self.unmatched: list[str] = []
        self.names = dict(self._walk(self.root, skip, frozenset()))

    def _walk(self, folder: Path, skip: str | None, above: frozenset[Path]) -> Iterator[tuple[Path, list[str]]]:
        real = folder.resolve()
        if real in above:  # a loop of symbolic links
            return
        files: list[str] = []
        folders: list[str] = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not _is_junk(entry.name):
                        (folders if entry.is_dir() else files).append(entry.name)
        except OSError as error:
            self.note(folder, f"cannot be listed ({error.strerror})")
        yield folder, sorted(files)
        for name in sorted(folders):
            if not (skip and re.fullmatch(skip, name, re.IGNORECASE)):
                yield from self._walk(folder / name, skip, above | {real})

    def folders(self, ending: str, holding: str) -> dict[str, Path]:
        """The folders whose path has this `ending` and that hold a file whose name ends in `holding`."""
        holds = re.compile(f"{holding}$", re.IGNORECASE).search
        return self._first_copies(
            (groups, folder) for groups, folder in self._ending(ending) if any(map(holds, self.names[folder]))
        )

    def files(self, folder_ending: str, name: str) -> dict[str, Path]:
        """The files that match `name`, in the folders whose path ends in `folder_ending`."""
        matches = re.compile(name, re.IGNORECASE).fullmatch
        return self._first_copies(
            (groups + match.groups(), folder / match.string)
            for groups, folder in self._ending(folder_ending)
            for match in map(matches, self.names[folder])
            if match
        )

    def _ending(self, ending: str) -> Iterator[tuple[tuple[str, ...], Path]]:
        ends = re.compile(f"/{ending}$", re.IGNORECASE).search
        return ((match.groups(), folder) for folder in self.names if (match := ends(folder.as_posix())))

    def _first_copies(self, found: Iterator[tuple[tuple[str, ...], Path]]) -> dict[str, Path]:
        paths: dict[str, Path] = {}
        for groups, path in found:
            first = paths.setdefault("/".join(groups), path)
            if first != path:
                self.note(path, f"left out as a second copy of {self.name(first)}")
        return paths

    def require(self, found: T, expected: str) -> T:
        """Return `found`, unless it is empty."""
        if not found:
            raise InputError(f"Expected {expected} somewhere below {self.root}, and found none.")
        return found

    def pair(self, footage: Mapping[str, Path], labels: Mapping[str, Path]) -> list[str]:
        """The keys that have both footage and labels. All others are noted."""
        self.note_strays(footage, labels, "has no labels")
        self.note_strays(labels, footage, "has no video or frames")
        return self.require(sorted(footage.keys() & labels.keys()), "footage and labels of the same name")

    def note_strays(self, paths: Mapping[str, Path], partners: Collection[str], problem: str) -> None:
        for key, path in paths.items():
            if key not in partners:
                self.note(path, problem)

    def note(self, path: Path, problem: str) -> None:
        self.unmatched.append(f"{self.name(path)}: {problem}")

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def parse(path: Path, parser: Callable[[Path], T], expected: str) -> T:
    """Run `parser` on a machine-written file, and name the file if it is not what was `expected`."""
    try:
        return parser(path)
    except (OSError, ValueError, LookupError) as error:
        raise InputError(f"{path} should hold {expected}, but cannot be read so: {error}") from error
