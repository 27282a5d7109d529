"""Aff-Wild2, as packed for the ABAW challenges."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from zoo_data.corpora.labels import AffectLabel, UnitLabel, highest
from zoo_data.corpora.layout import ANY_FOLDER, IMAGE, VIDEO, Layout, NumberedFrames, parse
from zoo_data.corpus import Corpus, Description, Part, Recording

AFFECT = "VA_(?:Estimation_Challenge|Set)"
UNITS = "AU_(?:Detection_Challenge|Set)"
AFFECT_NOT_CODED, UNIT_NOT_CODED = -5, -1
OTHER_SIDE = {"left": "right", "right": "left"}
OVERRUNS = {"10-60-1280x720_right": np.inf}  # all others may count one frame more than their video


def _affect(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, header=0, names=["valence", "arousal"], dtype=float)
    table.loc[(table == AFFECT_NOT_CODED).any(axis=1)] = np.nan
    return table


def _units(path: Path) -> pd.DataFrame:
    """Editions code different units, so the header says which."""
    table = pd.read_csv(path, dtype=np.float32).replace(UNIT_NOT_CODED, np.nan)
    return table.rename(columns=lambda name: int(name.strip().upper().removeprefix("AU")))


def _in_videos(videos: dict[str, Path], names: set[str]) -> dict[str, tuple[Path, str]]:
    """Each annotated name's video and face. `x_left` and `x_right` are two people in the video `x`."""
    found: dict[str, tuple[Path, str]] = {}
    for video, path in videos.items():
        sides = [side for side in OTHER_SIDE if f"{video}_{side}" in names]
        found |= {f"{video}_{side}": (path, side) for side in sides}
        if video in names or not sides:
            found[video] = (path, OTHER_SIDE[sides[0]] if len(sides) == 1 else "largest")
    return found


class AffWild2(Corpus):
    """Aff-Wild2: videos from the web, with valence, arousal and action units for every frame.

    Args:
        root: The folder that holds the annotations, and cropped_aligned or the videos, at any depth.
        label: valence_strength (absolute valence, smoothed, on 0 to 5); valence or arousal (-1 to 1);
            pspi, which counts the pain-related action units that are present; or the number of one unit.
        footage: The shipped face crops or the videos; auto takes the crops where root holds both.
        fps: The frame rate of the crops, which their folders do not record.
        holdout: Test on the published validation set. Otherwise split by seed, which may part
            two videos of one person.
    """

    def __init__(
        self,
        root: Path,
        label: Literal["valence_strength", "valence", "arousal", "pspi"] | int = "valence_strength",
        footage: Literal["auto", "crops", "videos"] = "auto",
        fps: float = 30.0,
        holdout: bool = True,
    ) -> None:
        self.root, self.label, self.footage, self.fps, self.holdout = root, label, footage, fps, holdout

    def describe(self) -> Description:
        layout = Layout(self.root, skip="cropped.*" if self.footage == "videos" else None)
        affect_files, unit_files = (
            layout.files(f"{folder}/(?:Train|Training|Validation)_Set", r"(.+)\.txt") for folder in (AFFECT, UNITS)
        )
        coded = {name: parse(path, _units, "a row of action units per frame") for name, path in unit_files.items()}
        units = sorted({int(unit) for table in coded.values() for unit in table.columns})
        label: UnitLabel | AffectLabel
        if isinstance(self.label, int) or self.label == "pspi":
            files = layout.require(unit_files, "Aff-Wild2's AU_Detection_Challenge/Train_Set/*.txt")
            label = UnitLabel(self.label, units, top=1)
        else:
            files = layout.require(affect_files, "Aff-Wild2's VA_Estimation_Challenge/Train_Set/*.txt")
            label = AffectLabel(self.label)
        footage = self._find_footage(layout, {*affect_files, *unit_files})

        recordings = []
        for name in layout.pair({name: path for name, (path, _) in footage.items()}, files):
            path, face = footage[name]
            frames = NumberedFrames(layout, path, self.fps, OVERRUNS.get(name, 1))
            codes = None
            if name in coded:
                rows = coded[name].reindex(columns=units).to_numpy(np.float32)
                codes = frames.table(rows, np.arange(1, len(rows) + 1), unit_files[name])
            if isinstance(label, AffectLabel):
                rated = parse(files[name], _affect, "valence and arousal per frame")[label.dimension]
                labels = frames.table(label.of(rated.to_numpy()), np.arange(1, len(rated) + 1), files[name])
            else:
                assert codes
                labels = replace(codes, values=label.of(codes.values))
            part: Part = "train" if files[name].parent.name.lower().startswith("train") else "test"
            recordings.append(
                Recording(
                    name=name,
                    subject=f"AffWild2-{name}",
                    footage=path,
                    face=face,
                    split=part if self.holdout else None,
                    ratings=highest(labels) if label.scale.low == 0 else (),
                    frame_labels=labels,
                    action_units=codes,
                    fps=frames.fps,
                    timestamps=frames.timestamps,
                )
            )
        return Description(
            "Aff-Wild2", tuple(recordings), label.scale, label.measures, tuple(units), tuple(layout.unmatched)
        )

    def _find_footage(self, layout: Layout, names: set[str]) -> dict[str, tuple[Path, str]]:
        crops = layout.folders("cropped_aligned[^/]*/([^/]+)", IMAGE)
        if crops or self.footage == "crops":
            layout.require(crops, "cropped_aligned/<name>/00001.jpg")
            return {name: (folder, "cropped") for name, folder in crops.items()}
        videos = layout.files(ANY_FOLDER, f"(.+){VIDEO}")
        return _in_videos(layout.require(videos, "the videos or cropped_aligned/<name>/00001.jpg"), names)
