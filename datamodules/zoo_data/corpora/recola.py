"""RECOLA, in its original release and as packed for the AVEC challenges."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from zoo_data.corpora.labels import Affect, AffectLabel, highest
from zoo_data.corpora.layout import ANY_FOLDER, VIDEO, Layout, parse
from zoo_data.corpus import Corpus, Description, FrameTable, Part, Recording
from zoo_data.errors import InputError

NAMES = {"avec": r"((?:train|dev|test)_\d+)", "original": r"(P\d+)"}
GOLD = "(?:ratings_gold_standard|gs_1)"
RATERS = "(?:(?:ratings_)?individual|emotional_behaviour|ratings_affective_behaviour[^/]*)"

PEAK_VALENCE = 0.711746  # of the gold standard; WSDA-OR maps it to level 5
DROPPED_SECONDS = 3.0  # a video that dropped frames ends this much early, if it is played at a fixed rate

PARTICIPANTS = {
    "train_1": "P39", "train_2": "P23", "train_3": "P41", "train_5": "P37", "train_6": "P16",
    "train_7": "P21", "train_8": "P25", "dev_2": "P26", "dev_4": "P34", "dev_5": "P42",
    "dev_7": "P30", "dev_8": "P19", "dev_9": "P28",
}  # fmt: skip


def _csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, sep=";" if b";" in path.read_bytes() else ",")
    return table.rename(columns=lambda name: name.strip().lower())


def _ratings(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the gold standard or the mean of the raters."""
    if path.suffix.lower() == ".arff":
        rows = path.read_text().lower().split("@data")[1].split()
        table = np.loadtxt(rows, delimiter=",", usecols=(1, 2), ndmin=2)
    else:
        table = _csv(path).dropna(axis=1, how="all").to_numpy(float)
    if table.shape[1] < 2:
        raise ValueError("it has one column")
    return table[:, 0], table[:, 1:].mean(axis=1)


def _timestamps(layout: Layout, path: Path | None) -> np.ndarray | None:
    if path is None:
        return None
    try:
        times = _csv(path)["time in seconds"].to_numpy(float)
        if len(times) > 1 and (np.diff(times) >= 0).all():
            return times
    except (ValueError, KeyError):
        pass
    layout.note(path, "has no column of rising 'time in seconds', so the video's own times are used")
    return None


class RECOLA(Corpus):
    """RECOLA: five-minute conversations, rated for valence and arousal 25 times a second.

    Args:
        root: The folder that holds the videos and their ratings, at any depth.
        label: valence_strength is the source label of WSDA-OR: absolute valence, smoothed, on 0 to 5.
            valence and arousal are as rated, on -1 to 1.
        delay: The seconds by which the raters lag behind the face.
        release: Which release to read; auto takes AVEC's where root holds both.
        holdout: Test on AVEC's dev recordings, in place of a split by seed.
    """

    def __init__(
        self,
        root: Path,
        label: Affect = "valence_strength",
        delay: float = 2.0,
        release: Literal["auto", "avec", "original"] = "auto",
        holdout: bool = False,
    ) -> None:
        self.root, self.label, self.delay, self.release, self.holdout = root, label, delay, release, holdout

    def describe(self) -> Description:
        layout, label = Layout(self.root), AffectLabel(self.label, PEAK_VALENCE)
        for release in NAMES if self.release == "auto" else [self.release]:
            names = NAMES[release]
            if videos := layout.files(ANY_FOLDER, names + VIDEO):
                break
        layout.require(
            videos,
            "RECOLA's RECOLA-Video-recordings/P16.mp4 (original) or recordings_video/train_1.mp4 (avec)",
        )
        if self.holdout and release != "avec":
            raise InputError("RECOLA's original release has no published split. Set holdout to false.")
        gold, raters = (
            layout.files(f"{folder}/{label.dimension}", rf"{names}\.(?:arff|csv)") for folder in (GOLD, RATERS)
        )
        ratings = layout.require(
            raters | gold, f"ratings_gold_standard/{label.dimension} or emotional_behaviour/{label.dimension}"
        )
        timings = layout.files("[^/]*timings", rf"{names}\.csv")
        layout.note_strays(timings, videos, "has no video")

        recordings = []
        for name in layout.pair(videos, ratings):
            times, rated = parse(ratings[name], _ratings, "rows of a time and its ratings")
            timestamps = _timestamps(layout, timings.get(name))
            start = 0 if timestamps is None else timestamps[0]
            shown = np.round(times - self.delay - start, 6)
            labels = FrameTable(
                label.of(rated)[shown >= 0],
                shown[shown >= 0],
                "time",
                layout.name(ratings[name]),
                overrun=DROPPED_SECONDS + max(0, -self.delay),
            )
            part: Part = "train" if name.lower().startswith("train") else "test"
            recordings.append(
                Recording(
                    name=name,
                    subject=f"RECOLA-{PARTICIPANTS.get(name.lower(), name)}",
                    footage=videos[name],
                    split=part if self.holdout else None,
                    ratings=highest(labels) if label.is_strength else (),
                    frame_labels=labels,
                    timestamps=None if timestamps is None else timestamps - start,
                )
            )
        return Description("RECOLA", tuple(recordings), label.scale, label.measures, unmatched=tuple(layout.unmatched))
