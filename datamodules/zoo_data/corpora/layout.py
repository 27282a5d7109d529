"""Finds a distributed data set's parts and numbered frames wherever they were unpacked, and notes any strays."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from string import digits
from typing import TypeVar

import numpy as np

from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.video.stills import SUFFIXES

T = TypeVar("T")

IMAGE = f"(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})"
VIDEO = r"\.(?:mp4|avi|mov|mkv|wmv|mpe?g)"
ANY_FOLDER = "[^/]*"


def _listed(names: list[str]) -> list[str]:
    """In order, without what operating systems leave behind."""
    return sorted(name for name in names if not name.startswith(".") and name.lower() not in ("__macosx", "thumbs.db"))


class Layout:
    """The files below `root`, listed once.

    Parts are found by how their paths end, in any case, so deeper nesting does no harm. What a
    pattern's groups capture, joined by "/", is the key under which footage and labels meet.
    """

    def __init__(self, root: Path, skip: str | None = None) -> None:
        self.root = Path(root).expanduser().absolute()
        if not self.root.is_dir():
            raise InputError(f"{self.root} is not a folder. Set root to the folder that holds the data set.")
        self.unmatched: list[str] = []
        self.names = dict(self._walk(skip))

    def _walk(self, skip: str | None) -> Iterator[tuple[Path, list[str]]]:
        def unlisted(error: OSError) -> None:
            self.note(Path(error.filename), f"cannot be listed ({error.strerror})")

        real: dict[Path, Path] = {}
        for top, folders, files in os.walk(self.root, onerror=unlisted, followlinks=True):
            folder = Path(top)
            real[folder] = folder.resolve()
            if real[folder] in map(real.get, folder.parents):  # a loop of symbolic links
                folders.clear()
                continue
            folders[:] = [name for name in _listed(folders) if not (skip and re.fullmatch(skip, name, re.IGNORECASE))]
            yield folder, _listed(files)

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


def _image_numbers(folder: Path, names: list[str]) -> np.ndarray:
    """The images' numbers, rising. In one series that is the order of `footage_files`, found much faster."""
    stems = [stem for stem, dot, end in (name.lower().rpartition(".") for name in names) if dot + end in SUFFIXES]
    series = stems[len(stems) // 2].rstrip(digits)
    numbers: set[int] = set()
    for stem in stems:
        number = stem.removeprefix(series)
        if not (stem.startswith(series) and number.isdecimal()) or int(number) in numbers:
            raise InputError(
                f"The image {stem} does not fit the numbered frames in {folder}. "
                "Leave only the data set's own frames there."
            )
        numbers.add(int(number))
    return np.array(sorted(numbers))


def _runs(numbers: np.ndarray) -> str:
    """Sorted numbers in short, as in "1-3, 7"."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


class NumberedFrames:
    """A folder of numbered images, some of which may be missing, or a video that counts from 1.

    `fps` is for folders. `overrun` is for videos, whose length is unknown until they are decoded.
    """

    def __init__(self, layout: Layout, footage: Path, fps: float, overrun: float = 0) -> None:
        if not fps > 0:
            raise InputError(f"fps must be above 0, not {fps:g}.")
        self._layout, self._overrun = layout, overrun
        self._numbers: np.ndarray | None = None
        self.fps: float | None = None
        self.timestamps: np.ndarray | None = None
        if footage.is_dir():
            self._numbers = _image_numbers(footage, layout.names[footage])
            self.fps = fps
            if (np.diff(self._numbers) > 1).any():
                self.timestamps = (self._numbers - self._numbers[0]) / fps

    def table(self, values: np.ndarray, numbers: np.ndarray, origin: Path) -> FrameTable:
        """Place `values`, which `origin` gives for the frames of these `numbers`, and note the strays."""
        name = self._layout.name(origin)
        if self._numbers is None:
            return FrameTable(values, numbers - 1, "frame", name, self._overrun)
        present = np.isin(numbers, self._numbers)
        coded = ~np.isnan(values).all(axis=tuple(range(1, values.ndim)))
        for strays, problem in (
            (np.unique(numbers[coded & ~present]), "no image for"),
            (np.setdiff1d(self._numbers, numbers), "nothing for"),
        ):
            if len(strays):
                self._layout.note(origin, f"{problem} frames {_runs(strays)}")
        return FrameTable(values[present], np.searchsorted(self._numbers, numbers[present]), "frame", name)
