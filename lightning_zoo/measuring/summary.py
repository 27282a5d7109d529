"""What `measure` says of each whole video."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from lightning_zoo.features.action_units.grimace import episodes
from lightning_zoo.features.action_units.model import Measured
from lightning_zoo.features.calm import LOOKS_ALONE, basis
from lightning_zoo.measuring.episodes import EpisodeRow, explained, strongest
from lightning_zoo.reports.videos import Drawing
from lightning_zoo.runs.files import csv_text
from zoo_data.corpus import Recording
from zoo_data.labels.alignment import duration
from zoo_data.labels.videos import Video
from zoo_data.movement.measures import MEASURES, measure_movement

MOVEMENT = ["blinks_per_minute", *(name for name in MEASURES if name != "blinks_per_minute")]
COLUMNS = ["seconds", "coverage", "grimace_mean", "grimace_peak", *MOVEMENT]


@dataclass(frozen=True)
class Summary:
    """All that is kept of a video once its table is written. One that could not be read has only its notes."""

    recording: Recording
    notes: list[str]
    numbers: dict[str, float] = field(default_factory=dict)
    calm_face: str = ""
    episodes: list[EpisodeRow] = field(default_factory=list)
    drawing: Drawing | None = None
    file: str = ""

    @classmethod
    def of(cls, recording: Recording, video: Video, measured: Measured, notes: list[str]) -> Self:
        grimace, seconds = measured.values["grimace"], duration(video.times)
        seen = np.isfinite(grimace)
        numbers = {"seconds": seconds, "coverage": float(seen.mean())}
        if not seen.any():
            return cls(recording, notes, numbers)
        if (lost := video.crops.has_face & ~seen).any():
            notes = [*notes, f"no landmarks were found on the face in {lost.sum():,} frame(s)"]
        if measured.calm_face == LOOKS_ALONE:
            notes = [*notes, "no calm frames were found to compare with, so the units are less certain"]
        movement = measure_movement(video.crops)
        numbers |= {"grimace_mean": float(grimace[seen].mean()), "grimace_peak": float(grimace[seen].max())}
        found = explained(video, episodes(grimace, video.times), measured.values)
        drawing = Drawing.of(video.times, measured.values, movement.blinks)
        return cls(recording, notes, numbers | movement.measures, measured.calm_face, found, drawing)

    @property
    def remark(self) -> str:
        """For the terminal."""
        if not self.drawing:
            return ""
        mean, peak = self.numbers["grimace_mean"], self.numbers["grimace_peak"]
        return f", grimace mean {mean:.1f}, peak {peak:.1f}, {basis(self.calm_face)}{strongest(self.episodes)}"


def summary_text(summaries: Sequence[Summary]) -> str:
    """summary.csv. A manifest's column that has one of our names gets `manifest_` in front."""
    ours = ["video", "subject", *COLUMNS, "note"]
    names = pd.DataFrame([[own.recording.name, own.recording.subject] for own in summaries], columns=ours[:2])
    theirs = pd.DataFrame([dict(own.recording.covariates) for own in summaries])
    theirs = theirs.rename(
        columns=lambda name: f"manifest_{name}" if re.sub("^(manifest_)*", "", name.casefold()) in ours else name
    )
    numbers = pd.DataFrame([own.numbers for own in summaries], columns=COLUMNS, dtype=float).round(3)
    notes = pd.Series(["; ".join(own.notes) for own in summaries], name="note")
    return csv_text(pd.concat([names, theirs, numbers, notes], axis=1))
