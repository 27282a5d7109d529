"""The page of `measure`: every video's traces and notes. It holds no script and no picture of a face."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from scipy.ndimage import minimum_filter1d

from lightning_zoo.features.action_units.actions import VISIBLE, WORDS, by_part
from lightning_zoo.features.action_units.grimace import EPISODE_LEVEL, HIGHEST
from lightning_zoo.features.calm import basis
from lightning_zoo.reports.templates import environment
from lightning_zoo.reports.text import short_paths
from lightning_zoo.solvers.arrays import Arrays
from zoo_data.labels.alignment import duration
from zoo_data.movement.measures import MEASURES
from zoo_data.video.timeline import stretches

MOST_POINTS = 500
LEAST_TOP = 6  # of the grimace axis, so that a calm face's noise stays flat
HELD_SECONDS = 0.5  # for a part of the face to count as moved, which leaves out blinks
SHADE = np.array([194, 65, 12])


@dataclass(frozen=True)
class Drawing:
    """One video's traces, small whatever its length. Places run from 0 to 1 across the video."""

    top: int
    grimace: list[list[tuple[float, float]]]  # lines, broken where there is no face
    gaps: list[tuple[float, float]]
    blinks: list[float]
    units: str  # a PNG with a row of pixels for each unit, in base 64
    parts: dict[str, float]

    @classmethod
    def of(cls, times: np.ndarray, values: Arrays, blinks: np.ndarray) -> Self:
        seconds, count = duration(times), min(len(times), MOST_POINTS)
        # Each point is the highest of its frames, so that a brief episode shows in a long video too.
        firsts = np.searchsorted(times, np.arange(count) / count * seconds + 1e-9, "right") - 1
        highest = {name: np.fmax.reduceat(own, firsts) for name, own in values.items()}
        grimace, edges = highest["grimace"], np.arange(count + 1) / count
        lines = [
            list(
                zip(
                    np.r_[edges[own.start], edges[own] + 0.5 / count, edges[own.stop]],
                    np.pad(grimace[own], 1, "edge"),
                    strict=True,
                )
            )
            for own in stretches(np.isfinite(grimace))
        ]
        frames = max(round(HELD_SECONDS * len(times) / seconds), 1)
        held = {unit: float(minimum_filter1d(np.nan_to_num(values[unit]), frames).max()) for unit in WORDS}
        return cls(
            top=int(np.ceil(max(np.nanmax(grimace), LEAST_TOP))),
            grimace=lines,
            gaps=[(edges[own.start], edges[own.stop]) for own in stretches(np.isnan(grimace))],
            blinks=np.unique((times[blinks] / seconds).round(3)).tolist(),
            units=_shaded(np.array([highest[unit] for unit in WORDS])),
            parts=by_part(held),
        )


def _shaded(units: np.ndarray) -> str:
    opacity = np.nan_to_num(units / HIGHEST)[..., None]
    pixels = (255 + opacity * (SHADE[::-1] - 255)).round().astype(np.uint8)
    return base64.b64encode(cv2.imencode(".png", pixels)[1].tobytes()).decode()


def videos_page(summaries: Sequence[Any]) -> str:
    """From `measuring.summary.Summary`s."""
    names = short_paths(own.recording.name for own in summaries)
    return (
        environment()
        .get_template("videos.html")
        .render(
            summaries=summaries,
            basis=basis,
            names=names,
            words=WORDS,
            movement=MEASURES,
            episode_level=EPISODE_LEVEL,
            visible=VISIBLE,
            highest=HIGHEST,
        )
    )
