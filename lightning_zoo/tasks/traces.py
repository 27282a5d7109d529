"""For `predict`: a table with a row for every frame, for each video."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.runs.files import write_text
from lightning_zoo.tasks.base import DECIMALS, Predicted
from zoo_data.corpus import Recording
from zoo_data.store.crops import Crops


class Traces:
    """Collects each video's table, and writes it to `out` if there is one."""

    def __init__(self, out: Path | None) -> None:
        self.out, self.tables, self.summary, self.written = out, list[pd.DataFrame](), list[str](), set[Path]()

    def add(
        self, recording: Recording, crops: Crops, scores: Mapping[str, np.ndarray], remark: str = ""
    ) -> tuple[pd.DataFrame, Path | None]:
        boxes = dict(zip(["x", "y", "width", "height"], crops.boxes.astype(float).round(1).T, strict=True))
        columns = {"frame": np.arange(len(crops)), "time": crops.times, "face": crops.has_face.astype(int)}
        table = pd.DataFrame({**columns, **boxes, **scores}).round(DECIMALS)
        self.tables.append(pd.DataFrame({"video": recording.name, **dict(table.items())}))
        if not self.out:
            return table, None
        path = self._write(recording, table.to_csv(index=False, lineterminator="\n"))
        scored = f"{crops.has_face.mean():.1%} of {len(crops):,} frames scored"
        self.summary.append(f"{recording.name} -> {path.name}: {scored}{remark}")
        return table, path

    def _write(self, recording: Recording, text: str) -> Path:
        footage = recording.footage
        assert isinstance(footage, Path) and self.out
        stem = footage.resolve().name if footage.is_dir() else footage.stem
        for number in count(1):
            path = self.out / (f"{stem}.csv" if number == 1 else f"{stem}-{number}.csv")
            # Only an earlier copy of this very result is replaced.
            if path not in self.written and (not path.exists() or path.read_bytes() == text.encode()):
                break
        self.written.add(path)
        write_text(path, text)
        return path

    def outcome(self) -> Predicted:
        return Predicted(pd.concat(self.tables, ignore_index=True) if self.tables else pd.DataFrame(), self.summary)
