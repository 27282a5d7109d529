"""Joins labels to frames by the numbers that a data set gives its frames."""

from pathlib import Path
from string import digits

import numpy as np

from zoo_data.corpora.layout import Layout
from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.video.stills import SUFFIXES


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
        self._layout, self._footage, self._overrun = layout, footage, overrun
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
