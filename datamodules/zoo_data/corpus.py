"""What a corpus says about itself: recordings, people, labels and scale. It holds no pixels."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from zoo_data.errors import InputError
from zoo_data.scale import Scale

Part = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = ("train", "val", "test")


class Rendering(ABC):
    """Footage that is drawn on demand, already cropped and aligned. Its `repr` keys the crop store."""

    fps: float
    length: int

    @abstractmethod
    def crops(self, size: int) -> Iterator[np.ndarray]:
        """Yield `length` RGB images, each uint8 (size, size, 3)."""


@dataclass(frozen=True)
class Rating:
    """A coarse label for the stretch from `start` to `end` seconds, or given at the moment `time`.

    An open `start` or `end` reaches to that end of the recording. `origin` locates the rating in
    messages, as in "ratings.csv, row 4".
    """

    label: float | str
    origin: str
    start: float | None = None
    end: float | None = None
    time: float | None = None


@dataclass(frozen=True, eq=False)
class FrameTable:
    """Values for single frames, each row placed by frame number (from 0) or by time (seconds).

    `values` is (rows,) or (rows, ...), with NaN for "not coded". `overrun` is how far, in the unit of
    `at`, rows may lie past the video's end before that counts as a mismatch.
    """

    values: np.ndarray
    at: np.ndarray
    unit: Literal["frame", "time"]
    origin: str
    overrun: float = 0


@dataclass(frozen=True, eq=False)
class Recording:
    """One person in one video, folder of frames or image."""

    name: str
    subject: str
    footage: Path | Rendering
    face: str = "largest"
    split: Part | None = None
    ratings: tuple[Rating, ...] = ()
    frame_labels: FrameTable | None = None
    action_units: FrameTable | None = None  # (rows, len(Description.action_units))
    landmarks: FrameTable | None = None  # (rows, points, 2), in pixels
    fps: float | None = None  # for folders of frames, which hold no times
    timestamps: np.ndarray | None = None  # seconds per frame, where the corpus overrules the container
    task: str = ""  # the posed expression, as a manifest's column of this name gives it
    key_frames: tuple[int, ...] | None = None  # neutral, onset, apex, offset, neutral
    covariates: Mapping[str, float | str | None] = field(default_factory=dict)
    features: np.ndarray | None = None  # (len(Description.columns),), where `footage` is only their table
    row: int = 0  # its place in the table that lists it


@dataclass(frozen=True)
class Description:
    """A whole corpus. `measures` names what its labels mean, such as "pain" or "valence"."""

    name: str
    recordings: tuple[Recording, ...]
    scale: Scale | None = None
    measures: str | None = None
    action_units: tuple[int, ...] = ()
    unmatched: tuple[str, ...] = ()  # one line for each file or label that found no partner
    synthetic: bool = False
    expects_unusable: bool = False  # gathered from the web, so dead and faceless images are normal
    columns: tuple[str, ...] = ()  # of ready-made features, which stand in for pictures
    label_hint: str = ""  # where a table has no labels, a sentence on the columns that could hold them

    @property
    def subjects(self) -> list[str]:
        return sorted({recording.subject for recording in self.recordings})


class Corpus(ABC):
    """A reader for one layout on disk. Its constructor's arguments are its options in a recipe."""

    @abstractmethod
    def describe(self) -> Description:
        """Read names and labels. Raise `InputError` on a layout that makes no sense."""

    def describe_stills(self, covariates: Sequence[str]) -> Description:
        """The same, with what only classifiers and action units use: tasks, key frames and these covariates."""
        return self.describe()

    def labelled_by(self, column: str) -> "Corpus":
        """The same corpus with another column as its label."""
        raise InputError(
            f"--data.label_column is for manifests. See --data.target.help {type(self).__name__} "
            "for the labels that this reader offers."
        )
