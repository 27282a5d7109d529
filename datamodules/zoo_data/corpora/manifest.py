"""Your own recordings, listed in a spreadsheet. docs/your-videos.md describes its columns."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, count
from pathlib import Path

import numpy as np

from zoo_data.corpora.frame_tables import FrameFile, read_frame_file, unit_columns
from zoo_data.corpora.order import as_listed, in_order
from zoo_data.corpora.rating_columns import distinct_ratings, label_hint, require_true_repeats
from zoo_data.corpora.recording_columns import (
    filled,
    read_covariates,
    read_key_frames,
    read_splits,
    read_subjects,
    read_tasks,
)
from zoo_data.corpora.typed_paths import PathFinder, table_name
from zoo_data.corpus import Corpus, Description, FrameTable, Recording
from zoo_data.errors import InputError
from zoo_data.faces import check_face_choice
from zoo_data.scale import Scale
from zoo_data.tables.table import Table, is_missing, normalise, read_table
from zoo_data.video.frame import DEFAULT_FPS
from zoo_data.video.stills import is_image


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
        scale: The labels' scale, as LOW:HIGH. By default their span. A target may say --data.scale instead.
    """

    def __init__(
        self,
        path: Path,
        label_column: str = "label",
        fps: float = DEFAULT_FPS,
        synthetic: bool = False,
        scale: str | None = None,
    ) -> None:
        if not 0 < fps < math.inf:
            raise InputError(f"The manifest's fps is {fps:g}. Give the frames per second, such as 25.")
        self.path = Path(path)
        self.label_column = label_column
        self.fps = fps
        self.synthetic = synthetic
        self.scale = scale

    def labelled_by(self, column: str) -> "Manifest":
        return Manifest(self.path, column, self.fps, self.synthetic, self.scale)

    def footage(self, *, posed: bool = False, all_columns: bool = False) -> list[Recording]:
        """The recordings without their labels and splits, which scoring does not need.

        With `all_columns`, their covariates are the text of every other column. Several rows' cells are joined.
        """
        table = self._table()
        entries = _entries(table, read_subjects(table), PathFinder(self.path.parent))
        recordings = [Recording(entry.name, entry.subject, entry.footage, entry.face) for entry in entries]
        if all_columns:
            columns = _named_apart(table.other_columns(["video", "subject"]))
            for number, entry in enumerate(entries):
                own = {
                    name: dict.fromkeys(cells[row] for row in entry.rows if cells[row])
                    for name, cells in columns.items()
                }
                recordings[number] = replace(
                    recordings[number], covariates={name: "; ".join(own[name]) for name in own}
                )
        return _posed(table, entries, recordings, ()) if posed else recordings

    def _table(self) -> Table:
        if not (table := read_table(self.path, ["video", "subject"])):
            raise InputError(f"{self.path} has no rows below its header. Add one for each video.")
        return table

    def describe(self) -> Description:
        """Read the manifest and its frame tables. Videos are not opened, and need not exist."""
        table = self._table()
        paths = PathFinder(self.path.parent)
        subjects = read_subjects(table)
        splits = read_splits(table, subjects)
        entries = _entries(table, subjects, paths)
        ratings = distinct_ratings(table, self.label_column, [entry.rows for entry in entries])
        files = list(self._frame_files(table, entries, paths))
        self._check_label_column(table, files)
        units = tuple(sorted({unit for file in files if file for unit in file.units}))
        recordings = in_order(
            Recording(
                name=entry.name,
                subject=entry.subject,
                footage=entry.footage,
                face=entry.face,
                split=splits.get(entry.subject),
                ratings=own,
                frame_labels=self._frame_labels(table, file) if file else None,
                action_units=file.unit_table(units) if file else None,
                fps=self.fps if os.path.isdir(entry.footage) else None,  # noqa: PTH112 (Path's may raise)
                row=entry.rows[0],
            )
            for entry, own, file in zip(entries, ratings, files, strict=True)
        )
        return Description(
            table_name(self.path),
            recordings,
            Scale.parse(self.scale) if self.scale else None,
            action_units=units,
            synthetic=self.synthetic,
            label_hint="" if any(ratings) else label_hint(table),
        )

    def describe_stills(self, covariates: Sequence[str]) -> Description:
        corpus, table = self.describe(), self._table()
        entries = _entries(table, read_subjects(table), PathFinder(self.path.parent))
        recordings = _posed(table, entries, as_listed(corpus.recordings), covariates)
        if corpus.action_units or not (columns := unit_columns(table)):
            return replace(corpus, recordings=in_order(recordings))
        # An image is one frame, so its action units may stand in the manifest itself.
        require_true_repeats(table, self.label_column, [entry.rows for entry in entries if is_image(entry.footage)])
        codes = np.column_stack([table.numbers(column) for column in columns.values()])
        for number, entry in enumerate(entries):
            if is_image(entry.footage):
                units = FrameTable(codes[entry.rows[:1]], np.zeros(1, int), "frame", table.where(entry.rows[0]))
                recordings[number] = replace(recordings[number], action_units=units)
        return replace(corpus, recordings=in_order(recordings), action_units=tuple(columns))

    def _frame_files(self, table: Table, entries: list[_Entry], paths: PathFinder) -> Iterator[FrameFile | None]:
        named = [None if is_missing(cell) else paths.find(cell) for cell in table.text("frame_labels")]
        read = cache(read_frame_file)
        for entry in entries:
            row = _agreed_row(table, entry, named, "frame_labels")
            if (path := named[row]) and not os.path.lexists(path):
                problem = f"does not exist (looked for {path}). Write its path from the manifest's folder."
                raise table.error(row, "frame_labels", problem)
            yield read(path, self.label_column) if path else None

    def _frame_labels(self, table: Table, file: FrameFile) -> FrameTable | None:
        # Where the manifest has a `label` that was passed over, the frames' `label` is that measure too.
        return file.labels if file.label_column == self.label_column or "label" not in table else None

    def _check_label_column(self, table: Table, files: list[FrameFile | None]) -> None:
        column = self.label_column
        if normalise(column) == "label" or column in table:
            return
        if not any(file and file.label_column == column for file in files):
            raise InputError(
                f"{self.path} has no column '{column}'. Set --data.label_column to one of: {', '.join(table.headers)}."
            )


def _entries(table: Table, subjects: list[str], paths: PathFinder) -> list[_Entry]:
    videos = filled(table, "video")
    footage = {video: paths.find(video) for video in set(videos)}
    real = {video: os.path.realpath(path) for video, path in footage.items()}
    entries: dict[tuple[str, str], _Entry] = {}
    for row, (video, subject) in enumerate(zip(videos, subjects, strict=True)):
        entry = entries.setdefault((real[video], subject), _Entry(video, subject, footage[video]))
        entry.rows.append(row)
        if (len(video), video) < (len(entry.name), entry.name):  # of several spellings, not just the first
            entry.name, entry.footage = video, footage[video]
    faces = _faces(table)
    owners: dict[tuple[str, str], _Entry] = {}
    for (file, _), entry in entries.items():
        entry.face = faces[_agreed_row(table, entry, faces, "face")] or entry.face
        if (owner := owners.setdefault((file, entry.face), entry)) is not entry:
            raise InputError(
                f"{table.where(owner.rows[0], entry.rows[0])}: {entry.name} is listed under two people, "
                f"'{owner.subject}' and '{entry.subject}'. Correct one, or, if it shows both, say whose face "
                "is which in a 'face' column (left, right or X,Y@TIME)."
            )
    return list(entries.values())


def _named_apart(columns: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for header, cells in columns:
        if not any(cells) and re.fullmatch(r"column \d+", header):  # as spreadsheets leave at the end
            continue
        name = next(
            name for name in chain([header], (f"{header}_{number}" for number in count(2))) if name not in named
        )
        named[name] = cells
    return named


def _posed(
    table: Table, entries: list[_Entry], recordings: Sequence[Recording], covariates: Sequence[str]
) -> list[Recording]:
    tasks, key_frames, others = read_tasks(table), read_key_frames(table), read_covariates(table, covariates)
    given = {name: [[] if own[name] is None else [own[name]] for own in others] for name in covariates}  # 0 counts
    posed = []
    for entry, recording in zip(entries, recordings, strict=True):
        task = _agreed_row(table, entry, tasks, "task")
        keys = _agreed_row(table, entry, key_frames, "key_frames")
        own = {name: others[_agreed_row(table, entry, given[name], name)][name] for name in given}
        posed.append(replace(recording, task=tasks[task], key_frames=key_frames[keys], covariates=own))
    return posed


def _faces(table: Table) -> list[str]:
    faces = []
    for row, cell in enumerate(table.text("face")):
        try:
            faces.append("" if is_missing(cell) else check_face_choice(cell))
        except InputError as error:
            raise InputError(f"{table.where(row)}, column 'face': {error}") from None
    return faces


def _agreed_row(table: Table, entry: _Entry, values: Sequence[object], column: str) -> int:
    """The row that fills a column which holds for a whole recording, or else its first. No other row may differ."""
    rows = [row for row in entry.rows if values[row]]
    for row in rows:
        if values[row] != values[rows[0]]:
            raise InputError(
                f"{table.where(rows[0], row)} differ in '{column}' for '{entry.subject}' in {entry.name}. "
                "It holds for the whole video, so give one."
            )
    return (rows or entry.rows)[0]
