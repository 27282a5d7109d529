"""Scores that are made of action units, and the episodes of grimace in a video."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from zoo_data.labels.alignment import duration
from zoo_data.video.timeline import stretches

HIGHEST = 5  # of every unit
SMILE_DISCOUNT = 1.0  # a smile raises the cheeks and the upper lip too
BLINK_SECONDS = 0.3
EPISODE_LEVEL, EPISODE_SECONDS = 3.0, 0.5


@dataclass(frozen=True)
class Episode:
    """`start` and `end` are in seconds, and `peak` is the highest score."""

    frames: range
    start: float
    end: float
    peak: float


def pspi(units: Mapping[str, np.ndarray]) -> np.ndarray:
    """The Prkachin and Solomon Pain Intensity, from 0 to 16. It counts closed eyes as 1 and open ones as 0."""
    return _pain_actions(units) + (units["AU43"] >= HIGHEST / 2)


def grimace(units: Mapping[str, np.ndarray], fps: float) -> np.ndarray:
    """From 0 to 15, for frames with no gap: PSPI without closed eyes, smiles and what is as brief as a blink."""
    level = (_pain_actions(units) - SMILE_DISCOUNT * units["AU12"]).clip(0)
    return median_filter(level, 2 * round(BLINK_SECONDS * fps) + 1, mode="mirror")


def episodes(scores: np.ndarray, times: np.ndarray, level: float = EPISODE_LEVEL) -> list[Episode]:
    """Where a video's grimace, or any score, stays high for long enough. A frame without a face ends an episode."""
    edges = np.append(times, duration(times)).tolist()
    return [
        Episode(range(own.start, own.stop), edges[own.start], edges[own.stop], float(scores[own].max()))
        for own in stretches(scores >= level)
        if edges[own.stop] - edges[own.start] >= EPISODE_SECONDS
    ]


def _pain_actions(units: Mapping[str, np.ndarray]) -> np.ndarray:
    return units["AU4"] + np.maximum(units["AU6"], units["AU7"]) + np.maximum(units["AU9"], units["AU10"])
