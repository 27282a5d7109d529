"""episodes.csv: when a score was high, and which facial actions rose then."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import pandas as pd

from lightning_zoo.features.action_units.actions import WORDS, risen
from lightning_zoo.features.action_units.grimace import Episode
from lightning_zoo.runs.files import csv_text
from lightning_zoo.solvers.arrays import Arrays
from zoo_data.labels.videos import Video


@dataclass(frozen=True)
class EpisodeRow:
    video: str
    subject: str
    start: float
    end: float
    peak: float
    actions: str

    def describe(self) -> str:
        return f"{self.start:.1f} to {self.end:.1f} s, peak {self.peak:.1f}{f': {self.actions}' * bool(self.actions)}"


def explained(video: Video, found: Sequence[Episode], units: Arrays | None) -> list[EpisodeRow]:
    """`units` are the video's measured ones, where they could be measured."""
    rows = []
    for own in found:
        during = pd.DataFrame({name: values[own.frames] for name, values in (units or {}).items()}).dropna()
        actions = (
            ", ".join(risen({name: during[name].mean() for name in WORDS})) or "no action unit rose"
            if len(during)
            else ""
        )
        rows.append(EpisodeRow(video.name, video.subject, own.start, own.end, own.peak, actions))
    return rows


def episodes_text(rows: Sequence[EpisodeRow]) -> str:
    return csv_text(pd.DataFrame(rows, columns=[field.name for field in fields(EpisodeRow)]).round(3))


def strongest(rows: Sequence[EpisodeRow]) -> str:
    """To end a video's line in the terminal."""
    if not rows:
        return ""
    which = f"Strongest of {len(rows)} episodes" if len(rows) > 1 else "One episode"
    return f". {which}: {max(rows, key=lambda row: row.peak).describe()}"
