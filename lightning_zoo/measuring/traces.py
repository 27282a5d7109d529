"""A table with a row for every frame, for each video, and the other files of the same folder."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.runs.files import csv_text, write_text
from zoo_data.corpus import Recording
from zoo_data.store.crops import Crops

DECIMALS = 6
OWN_FILES = ("summary.csv", "episodes.csv")  # names that no video's table may take
PICTURES = OVERLAY, PLOT = ".overlay.mp4", ".trace.png"  # beside a table


class Traces:
    """Collects each video's table, and writes it to `out` if there is one."""

    def __init__(self, out: Path | None) -> None:
        self.out, self.tables, self.lines, self.written = out, list[pd.DataFrame](), list[str](), set[Path]()

    def add(
        self,
        recording: Recording,
        crops: Crops,
        scores: Mapping[str, np.ndarray],
        remark: str = "",
        seen: np.ndarray | None = None,
    ) -> tuple[pd.DataFrame, Path | None]:
        """`seen` marks the frames that count as having a face, if those are fewer than the tracker's."""
        seen = crops.has_face if seen is None else seen
        boxes = dict(
            zip(
                ["x", "y", "width", "height"], np.where(seen, crops.boxes.astype(float).round(1).T, np.nan), strict=True
            )
        )
        columns = {"frame": np.arange(len(crops)), "time": crops.times, "face": seen.astype(int)}
        table = pd.DataFrame({**columns, **boxes, **scores}).round(DECIMALS)
        self.tables.append(pd.DataFrame({"video": recording.name, **dict(table.items())}))
        if not self.out:
            return table, None
        footage = recording.footage
        assert isinstance(footage, Path)
        name = f"{footage.resolve().name if footage.is_dir() else footage.stem}.csv"
        (path,) = self.write({name: csv_text(table)}, OWN_FILES)
        self.lines.append(f"{recording.name} -> {path.name}: {seen.mean():.1%} of {len(crops):,} frames scored{remark}")
        return table, path

    def write(self, texts: Mapping[str, str], reserved: Sequence[str] = ()) -> list[Path]:
        """All under the first number that is free, as in `name-2.csv`. Only a copy of the same text is replaced."""

        def is_free(path: Path, text: str) -> bool:
            if path in self.written or path.name.casefold() in reserved:
                return False
            return (
                path.read_bytes() == text.encode()
                if path.is_file()
                else not any(path.with_suffix(own).exists() for own in (path.suffix, *PICTURES))
            )

        assert self.out
        first = [self.out / name for name in texts]
        numbered = ([path.with_stem(f"{path.stem}-{number}") for path in first] for number in count(2))
        paths = next(own for own in chain([first], numbered) if all(map(is_free, own, texts.values())))
        for path, text in zip(paths, texts.values(), strict=True):
            self.written.add(path)
            write_text(path, text)
        return paths

    def rows(self) -> pd.DataFrame:
        return pd.concat(self.tables, ignore_index=True) if self.tables else pd.DataFrame()
