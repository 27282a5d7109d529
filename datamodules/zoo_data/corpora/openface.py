"""Action-unit intensities from the CSV files that OpenFace 2 writes."""

from pathlib import Path

import numpy as np

from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.tables.table import read_table

UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
COLUMNS = tuple(f"AU{unit:02}_r" for unit in UNITS)


def openface_places(footage: Path, folder: str | None) -> list[Path]:
    """Where a video's file may be, in order: in `folder`, then beside the video."""
    name = f"{footage.name if footage.is_dir() else footage.stem}.csv"
    return [Path(place, name) for place in (folder, footage.parent) if place]


def read_openface(path: Path) -> FrameTable:
    """(rows, len(UNITS)), for the frames in which OpenFace found the face. Failed rows hold plausible numbers too."""
    table = read_table(path, ["frame", "success", *COLUMNS])
    found = np.flatnonzero(table.numbers("success") == 1)
    frames = table.numbers("frame")[found] - 1
    if len(wrong := found[~(frames >= 0)]):
        raise table.error(wrong[0], "frame", "is not a frame number. OpenFace counts from 1.")
    if len(np.unique(frames)) < len(frames):
        raise InputError(f"{path} has several faces in one frame. Keep only the rows of the person's face_id.")
    values = np.column_stack([table.numbers(column)[found] for column in COLUMNS])
    return FrameTable(values, frames.astype(int), "frame", str(path), overrun=1)
