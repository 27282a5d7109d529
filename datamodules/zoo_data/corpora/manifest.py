"""Your own recordings, listed in a spreadsheet. docs/your-videos.md describes its columns."""

import math
import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from zoo_data.corpora.frame_tables import FrameFile, read_frame_file
from zoo_data.corpora.typed_paths import PathFinder
from zoo_data.corpus import Corpus, Description, FrameTable, Part, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.faces import check_face_choice
from zoo_data.tables import Table, is_missing, normalise, read_table
from zoo_data.video.frame import DEFAULT_FPS

SPLIT_WORDS: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


@dataclass
class _Entry:
    """The rows about one person in one video."""

    name: str
    subject: str
    footage: Path
    rows: list[int] = field(default_factory=list)
    face: str = "largest"


class Manifest(Corpus):
    """Recordings listed in a CSV or xlsx file, with one row for each video or rating.

    Args:
        path: The manifest. Paths in it are relative to its folder.
        label_column: The column that holds the label.
        fps: The frame rate of folders of frames. Video files carry their own.
        synthetic: The faces or their expressions are simulated, which every score should say.
    """

    def __init__(
        self, path: Path, label_column: str = "label", fps: float = DEFAULT_FPS, synthetic: bool = False
    ) -> None:
        if not 0 < fps < math.inf:
            raise InputError(f"The manifest's fps is {fps:g}. Give the frames per second, such as 25.")
        self.path = Path(path)
        self.label_column = label_column
        self.fps = fps
        self.synthetic = synthetic

    def labelled_by(self, column: str) -> "Manifest":
        return Manifest(self.path, column, self.fps, self.synthetic)

    def footage(self) -> list[Recording]:
        """The recordings without their labels and splits, which scoring does not need."""
        table = self._table()
        entries = _entries(table, _subjects(table), PathFinder(self.path.parent))
        return [Recording(entry.name, entry.subject, entry.footage, entry.face) for entry in entries]

    def _table(self) -> Table:
        if not (table := read_table(self.path, ["video", "subject"])):
            raise InputError(f"{self.path} has no rows below its header. Add one for each video.")
        return table

    def describe(self) -> Description:
        """Read the manifest and its frame tables. Videos are not opened, and need not exist."""
        table = self._table()
        paths = PathFinder(self.path.parent)
        subjects = _subjects(table)
        splits = _splits(table, subjects)
        entries = _entries(table, subjects, paths)
        ratings = _ratings(table, self.label_column)
        files = self._frame_files(table, entries, paths)
        self._check_label_column(table, files)
        units = tuple(sorted({unit for file in files if file for unit in file.units}))
        recordings = tuple(
            Recording(
                name=entry.name,
                subject=entry.subject,
                footage=entry.footage,
                face=entry.face,
                split=splits.get(entry.subject),
                ratings=_distinct_ratings(table, entry, ratings),
                frame_labels=self._frame_labels(table, file) if file else None,
                action_units=file.unit_table(units) if file else None,
                fps=self.fps if os.path.isdir(entry.footage) else None,  # noqa: PTH112 (Path's may raise)
            )
            for entry, file in zip(entries, files, strict=True)
        )
        name = Path(self.path.parent.resolve().name, self.path.name).as_posix()
        return Description(name, recordings, action_units=units, synthetic=self.synthetic)

    def _frame_files(self, table: Table, entries: list[_Entry], paths: PathFinder) -> list[FrameFile | None]:
        named = [None if is_missing(cell) else paths.find(cell) for cell in table.text("frame_labels")]
        files: dict[Path, FrameFile] = {}
        chosen: list[FrameFile | None] = []
        for entry in entries:
            row = _agreed_row(table, entry, named, "frame_labels")
            if row is None or (path := named[row]) is None:
                chosen.append(None)
                continue
            if not os.path.lexists(path):
                problem = f"does not exist (looked for {path}). Write its path from the manifest's folder."
                raise table.error(row, "frame_labels", problem)
            if path not in files:
                files[path] = read_frame_file(path, self.label_column)
            chosen.append(files[path])
        return chosen

    def _frame_labels(self, table: Table, file: FrameFile) -> FrameTable | None:
        if self.label_column in file.labels:
            return file.label_table(self.label_column)
        # Where the manifest has a `label` that was passed over, the frames' `label` is that measure too.
        return file.label_table("label") if "label" in file.labels and "label" not in table else None

    def _check_label_column(self, table: Table, files: list[FrameFile | None]) -> None:
        column = self.label_column
        if normalise(column) == "label" or column in table:
            return
        if not any(file and column in file.labels for file in files):
            raise InputError(
                f"{self.path} has no column '{column}'. Set --data.label_column to one of: {', '.join(table.headers)}."
            )


def _filled(table: Table, column: str) -> list[str]:
    cells = table.text(column)
    if "" in cells:
        raise table.error(cells.index(""), column, f"is empty. Name the {column} in every row, or remove the row.")
    return cells


def _subjects(table: Table) -> list[str]:
    """Each row's person. Two spellings of one name would put that person on both sides of a split."""
    subjects = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in _filled(table, "subject")]
    first_rows: dict[tuple[str, ...], int] = {}
    for row, subject in enumerate(subjects):
        words = re.findall(r"\d+|[^\d\s_-]+", re.sub(r"^(\d+)\.0$", r"\1", subject.casefold()))
        first = first_rows.setdefault(tuple(word.lstrip("0") for word in words), row)
        if subjects[first] != subject:
            raise InputError(
                f"{table.where(first, row)}: the subjects '{subjects[first]}' and '{subject}' differ only in "
                "case, spacing or leading zeros. Spell one person one way, or name two people more clearly."
            )
    return subjects


def _splits(table: Table, subjects: list[str]) -> dict[str, Part]:
    parts: dict[str, Part] = {}
    first_rows: dict[str, int] = {}
    for row, (subject, word) in enumerate(zip(subjects, table.text("split"), strict=True)):
        if is_missing(word):
            continue
        if (part := SPLIT_WORDS.get(word.casefold())) is None:
            raise table.error(row, "split", "is not a split. Write train, val or test.")
        first = first_rows.setdefault(subject, row)
        if parts.setdefault(subject, part) != part:
            raise InputError(
                f"{table.where(first, row)}: the subject '{subject}' is in two splits, {parts[subject]} and "
                f"{part}. Put all of a person's videos in one."
            )
    for row, subject in enumerate(subjects):
        if parts and subject not in parts:
            raise InputError(
                f"{table.where(row)}: the subject '{subject}' has no split, but others do. "
                "Give everyone one, or remove the column to split by seed."
            )
    return parts


def _entries(table: Table, subjects: list[str], paths: PathFinder) -> list[_Entry]:
    videos = _filled(table, "video")
    footage = {video: paths.find(video) for video in set(videos)}
    real = {video: os.path.realpath(path) for video, path in footage.items()}
    entries: dict[tuple[str, str], _Entry] = {}
    for row, (video, subject) in enumerate(zip(videos, subjects, strict=True)):
        entries.setdefault((real[video], subject), _Entry(video, subject, footage[video])).rows.append(row)
    faces = _faces(table)
    owners: dict[tuple[str, str], _Entry] = {}
    for (file, _), entry in entries.items():
        if (face_row := _agreed_row(table, entry, faces, "face")) is not None:
            entry.face = faces[face_row]
        if (owner := owners.setdefault((file, entry.face), entry)) is not entry:
            raise InputError(
                f"{table.where(owner.rows[0], entry.rows[0])}: {entry.name} is listed under two people, "
                f"'{owner.subject}' and '{entry.subject}'. Correct one, or, if it shows both, say whose face "
                "is which in a 'face' column (left, right or X,Y@TIME)."
            )
    return list(entries.values())


def _faces(table: Table) -> list[str]:
    faces = []
    for row, cell in enumerate(table.text("face")):
        try:
            faces.append("" if is_missing(cell) else check_face_choice(cell))
        except InputError as error:
            raise InputError(f"{table.where(row)}, column 'face': {error}") from None
    return faces


def _agreed_row(table: Table, entry: _Entry, values: Sequence[object], column: str) -> int | None:
    """The row that fills a column which holds for a whole recording. The others repeat it or are empty."""
    rows = [row for row in entry.rows if values[row]]
    for row in rows:
        if values[row] != values[rows[0]]:
            raise InputError(
                f"{table.where(rows[0], row)} differ in '{column}' for '{entry.subject}' in {entry.name}. "
                "It holds for the whole video, so give one."
            )
    return rows[0] if rows else None


def _ratings(table: Table, label_column: str) -> list[Rating | None]:
    """Each row's rating, or None where its label is empty."""
    columns = ("start", "end", "time")
    labels = table.labels(label_column)
    if all(label is None for label in labels):
        return [None] * len(table)
    ratings: list[Rating | None] = []
    for row, (label, *moments) in enumerate(
        zip(labels, *(table.seconds(name).tolist() for name in columns), strict=True)
    ):
        if label is None:
            ratings.append(None)
            continue
        for column, moment in zip(columns, moments, strict=True):
            if moment < 0:
                raise table.error(row, column, "is negative. Count from 0 at the video's first frame.")
        start, end, time = (None if math.isnan(moment) else moment for moment in moments)
        if time is not None and (start is not None or end is not None):
            raise InputError(
                f"{table.where(row)} has both a 'time' and a 'start' or 'end'. Use 'time' for a spot rating, "
                "or 'start' and 'end' for an interval."
            )
        if (start is None) != (end is None):
            given, absent = ("start", "end") if end is None else ("end", "start")
            raise table.error(row, given, f"has no '{absent}' beside it. Give both, or for a spot rating 'time' alone.")
        if start is not None and end is not None and end <= start:
            raise table.error(row, "end", f"is not after the start, {table.text('start')[row]}. Correct one of them.")
        ratings.append(Rating(label, table.where(row), start, end, time))
    return ratings


def _distinct_ratings(table: Table, entry: _Entry, ratings: list[Rating | None]) -> tuple[Rating, ...]:
    """A recording's ratings in order of time, without exact repeats. No two may claim the same frames."""
    distinct: dict[tuple[object, ...], tuple[int, Rating]] = {}
    for row in entry.rows:
        if rating := ratings[row]:
            distinct.setdefault((rating.label, rating.start, rating.end, rating.time), (row, rating))
    ordered = sorted(distinct.values(), key=lambda item: item[1].time or item[1].start or 0)
    for (row, rating), (next_row, following) in pairwise(ordered):
        if clash := _clash(rating, following):
            raise InputError(f"{table.where(row, next_row)}: {entry.name} {clash}")
    return tuple(rating for _, rating in ordered)


def _clash(first: Rating, second: Rating) -> str | None:
    if (first.start, first.end, first.time) == (second.start, second.end, second.time):
        return (
            "has two different labels for the same stretch. Keep one, or say when each holds in the "
            "columns 'start' and 'end', or 'time'."
        )
    if (first.time is None) != (second.time is None):
        return "has a spot rating beside one of an interval or the whole video. Use one kind for each video."
    if first.time is not None:
        return None
    if first.end is None or second.start is None:
        return "is rated as a whole and by interval, which overlap. Give every row a 'start' and an 'end'."
    if second.start < first.end:
        return "has overlapping intervals. Let each start where the one before ends, or later."
    return None
