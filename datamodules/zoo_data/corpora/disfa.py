"""DISFA and its posed extension, DISFA+."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from zoo_data.corpora.labels import UnitLabel, highest
from zoo_data.corpora.layout import ANY_FOLDER, IMAGE, VIDEO, Layout, NumberedFrames, parse
from zoo_data.corpus import Corpus, Description, Part, Recording

SUBJECT = r"(SN\d{3})"
UNITS = (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26)
FPS = 20.0
FOLDS = {
    1: (1, 2, 9, 10, 16, 26, 27, 30, 32),
    2: (6, 11, 12, 13, 18, 21, 24, 28, 31),
    3: (3, 4, 5, 7, 8, 17, 23, 25, 29),
}

Label = Literal["pspi_levels", "pspi"] | int


def _by_number(path: Path) -> pd.Series:
    rows = np.loadtxt(path.read_text().split(), delimiter=",", ndmin=2)
    return pd.Series(rows[:, 1], rows[:, 0].astype(int))


def _by_image(path: Path) -> pd.Series:
    rows = np.loadtxt(path, dtype=object, ndmin=2)
    return pd.Series(rows[:, 1].astype(float), [int(Path(name).stem) for name in rows[:, 0]])


def _describe(
    name: str,
    layout: Layout,
    footage: dict[str, Path],
    unit_files: dict[str, Path],
    read: Callable[[Path], pd.Series],
    label: UnitLabel,
    fold: int | None = None,
) -> Description:
    """`unit_files` are keyed by their footage's key, then "/" and the unit's number."""
    files: dict[str, dict[int, Path]] = defaultdict(dict)
    for unit_key, path in unit_files.items():
        key, _, number = unit_key.rpartition("/")
        files[key][int(number)] = path
    folders = {key: next(iter(paths.values())).parent for key, paths in files.items()}

    recordings = []
    for key in layout.pair(footage, folders):
        if absent := [f"AU{unit}" for unit in UNITS if unit not in files[key]]:
            layout.note(folders[key], f"has no file for {', '.join(absent)}")
        columns = {
            unit: parse(path, read, "rows of a frame and its intensity").groupby(level=0).last()
            for unit, path in files[key].items()
        }
        table = pd.DataFrame(columns).reindex(columns=UNITS)
        frames = NumberedFrames(layout, footage[key], FPS, overrun=1)
        units = frames.table(table.to_numpy(np.float32), table.index.to_numpy(), folders[key])
        labels = replace(units, values=label.of(units.values))
        person = key.split("/")[0].upper()
        part: Part | None = None
        if fold:
            part = "test" if int(person.removeprefix("SN")) in FOLDS[fold] else "train"
        recordings.append(
            Recording(
                name=key,
                subject=f"DISFA-{person}",  # DISFA+ films the same people under the same codes
                footage=footage[key],
                split=part,
                ratings=highest(labels),
                frame_labels=labels,
                action_units=units,
                fps=frames.fps,
                timestamps=frames.timestamps,
            )
        )
    return Description(name, tuple(recordings), label.scale, label.measures, UNITS, tuple(layout.unmatched))


class DISFA(Corpus):
    """DISFA: 27 people watching film clips, with the intensities of 12 action units in every frame.

    Args:
        root: The folder that holds ActionUnit_Labels and the videos, at any depth.
        label: Partial PSPI (AU4 + AU6 + AU9), in six levels or raw; or the number of one action unit.
        camera: Which of the two views to read.
        fold: Test on this one of the three usual folds, in place of a split by seed.
    """

    def __init__(
        self,
        root: Path,
        label: Label = "pspi_levels",
        camera: Literal["left", "right"] = "left",
        fold: Literal[1, 2, 3] | None = None,
    ) -> None:
        self.root, self.label, self.camera, self.fold = root, label, camera, fold

    def describe(self) -> Description:
        layout, label = Layout(self.root), UnitLabel(self.label, UNITS, top=5)
        videos = layout.files(ANY_FOLDER, f"{self.camera}_?Video_?{SUBJECT}.*{VIDEO}")
        layout.require(videos, f"DISFA's videos, such as {self.camera.title()}VideoSN001_comp.avi,")
        files = layout.files(ANY_FOLDER, rf"{SUBJECT}_au(\d+)\.txt")
        layout.require(files, "ActionUnit_Labels/SN001/SN001_au1.txt and the like")
        return _describe("DISFA", layout, videos, files, _by_number, label, self.fold)


class DISFAPlus(Corpus):
    """DISFA+: nine of DISFA's people posing expressions, coded in the same way.

    Args:
        root: The folder that holds Images and Labels, at any depth.
        label: Partial PSPI (AU4 + AU6 + AU9), in six levels or raw; or the number of one action unit.
    """

    def __init__(self, root: Path, label: Label = "pspi_levels") -> None:
        self.root, self.label = root, label

    def describe(self) -> Description:
        layout, label = Layout(self.root), UnitLabel(self.label, UNITS, top=5)
        trial = f"(?:/SN...)?/{SUBJECT}/([^/]+)"
        images = layout.require(layout.folders(f"Images{trial}", IMAGE), "DISFA+'s Images/SN001/<trial>/*.jpg")
        files = layout.require(layout.files(f"Labels{trial}", r"AU(\d+)\.txt"), "Labels/SN001/<trial>/AU1.txt")
        return _describe("DISFA+", layout, images, files, _by_image, label)
