"""EmotioNet: still images from the web, coded for the presence of action units."""

import csv
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from zoo_data.corpora.labels import UnitLabel, highest
from zoo_data.corpora.layout import ANY_FOLDER, IMAGE, Layout, parse
from zoo_data.corpus import Corpus, Description, FrameTable, Recording
from zoo_data.tables.table import read_table

UNITS = range(1, 61)
NOT_CODED = -1  # the files write 999, which would need twice the memory


def _codes(urls: Iterable[str], values: np.ndarray) -> pd.DataFrame:
    """One column per unit, indexed by the image's file name."""
    names = [url.strip("'\" ").rpartition("/")[2] for url in urls]
    codes = np.where((values == 0) | (values == 1), values, NOT_CODED).astype(np.int8)
    return pd.DataFrame(codes, names, UNITS)


def _manual(path: Path) -> pd.DataFrame:
    table = read_table(path, [("url", "name")])
    values = np.column_stack([table.numbers(f"AU{unit}") for unit in UNITS])
    return _codes(table.text("url" if "url" in table else "name"), values)


def _automatic(path: Path) -> pd.DataFrame:
    columns = [unit + 1 for unit in UNITS]
    table = pd.read_csv(
        path,
        sep="\t",
        header=None,
        usecols=[0, *columns],
        dtype={0: str} | dict.fromkeys(columns, np.float32),
        quoting=csv.QUOTE_NONE,
        encoding_errors="replace",
    ).dropna(subset=[0])
    return _codes(table[0].tolist(), table[columns].to_numpy())


def _is_automatic(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1 << 16).lstrip().partition(b"\n")[0].count(b"\t") > len(UNITS)


class EmotioNet(Corpus):
    """EmotioNet: lists of image URLs with action units. Download the images first, under their URLs' names.

    Args:
        root: The folder that holds the lists and the images, at any depth.
        label: pspi counts the pain-related action units that are present; or the number of one unit.
        coding: The 24,600 images coded by people, or the 950,000 coded by a program.
    """

    def __init__(
        self,
        root: Path,
        label: Literal["pspi"] | int = "pspi",
        coding: Literal["manual", "automatic"] = "manual",
    ) -> None:
        self.root, self.label, self.coding = root, label, coding

    def describe(self) -> Description:
        layout = Layout(self.root)
        table = self._read_lists(layout)
        table = table.loc[:, (table != NOT_CODED).any()]
        units = tuple(map(int, table.columns))
        label = UnitLabel(self.label, units, top=1)

        # Few patterns of units occur, so images share their tables.
        pattern_of = table.groupby(list(units), sort=False).ngroup()
        patterns = table.drop_duplicates().replace(NOT_CODED, np.nan).to_numpy(np.float32)
        origin, first = f"EmotioNet's {self.coding} labels", np.zeros(1, int)
        codes = [FrameTable(pattern[None], first, "frame", origin) for pattern in patterns]
        labels = [replace(coded, values=label.of(coded.values)) for coded in codes]
        ratings = [highest(labelled) for labelled in labels]

        listed = dict(zip(table.index.tolist(), pattern_of.tolist(), strict=True))
        is_image = re.compile(f"{IMAGE}$", re.IGNORECASE).search
        recordings = []
        for folder, names in layout.names.items():
            for name in filter(is_image, names):
                pattern = listed.pop(name, None)
                if pattern is None:
                    layout.note(folder / name, "has no labels, or is a second copy")
                    continue
                recordings.append(
                    Recording(
                        name=name,
                        subject=f"EmotioNet-{name}",  # nobody is identified
                        footage=folder / name,
                        ratings=ratings[pattern],
                        frame_labels=labels[pattern],
                        action_units=codes[pattern],
                    )
                )
        layout.require(recordings, "images named as in EmotioNet's URLs")
        return Description(
            "EmotioNet",
            tuple(sorted(recordings, key=lambda recording: recording.name)),
            label.scale,
            label.measures,
            units,
            (*layout.unmatched, *(f"{name}: has no image" for name in listed)),
            expects_unusable=True,
        )

    def _read_lists(self, layout: Layout) -> pd.DataFrame:
        if self.coding == "manual":
            found = layout.files(ANY_FOLDER, r"emotionet.*\.(?:csv|xlsx)")  # editions of one list
            layout.require(found, "EmotioNet_FACS_aws_2020_24600.csv (or set coding to automatic)")
            table = _manual(found[""])
        else:
            lists = list(filter(_is_automatic, layout.files(ANY_FOLDER, r"(.+)\.txt").values()))
            layout.require(lists, "EmotioNet's lists with 62 fields a line, such as dataFile_1001.txt,")
            table = pd.concat([parse(path, _automatic, "two URLs and 60 units a line") for path in lists])
        repeated = table.index.duplicated()
        layout.unmatched += [f"{name}: is listed again; its first row counts" for name in table.index[repeated]]
        return table[~repeated]
