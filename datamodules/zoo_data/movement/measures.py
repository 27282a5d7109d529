"""A video's movement measures, from dense landmarks."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from zoo_data.faces.mesh import TWINS
from zoo_data.movement.episode import strongest_episode
from zoo_data.movement.trace import LONGEST_TWITCH, TICKS_PER_SECOND, Trace, is_long_enough, trace_of
from zoo_data.store.crops import Crops
from zoo_data.store.meshes import meshes_in_chunks


class Measure(NamedTuple):
    name: str
    unit: str


SHARE = "% of eye distance"
MEASURES = {
    "mouth_excursion": Measure("Excursion of the mouth corners", SHARE),
    "brow_excursion": Measure("Excursion of the brows", SHARE),
    "lid_excursion": Measure("Excursion of the lids", SHARE),
    "time_to_peak": Measure("Time to peak", "seconds"),
    "peak_speed": Measure("Peak speed", f"{SHARE} per second"),
    "asymmetry": Measure("Left-right asymmetry", "larger side / smaller side"),
    "blinks_per_minute": Measure("Blinks", "per minute"),
    "lips_parted": Measure("Lips parted at rest", SHARE),
    "mouth_variation": Measure("Variation of the mouth corners", SHARE),
    "brow_variation": Measure("Variation of the brows", SHARE),
    "lid_variation": Measure("Variation of the lids", SHARE),
    "lip_variation": Measure("Variation of the lips' opening", SHARE),
}

# Points of the face's right half. Each region is followed on both sides.
MOUTH_CORNER, BROW, EYE_CORNERS = [61, 76, 62], [107, 66, 105], [33, 133]
UPPER_LID, LOWER_LID, UPPER_LIP, LOWER_LIP = [160, 159, 158], [144, 145, 153], [13, 82], [14, 87]
REGIONS = ("mouth", "brow", "lid", "lip")
LIDS, LIPS = REGIONS.index("lid"), REGIONS.index("lip")
SMOOTHING = 2.5  # ticks: it takes out the landmarks' jitter, and what 15 frames a second could not show
# A blink narrows the eye by a share of its opening, so narrow eyes count alike. The margin quiets eyes that are shut.
BLINK_DEPTH, LID_MARGIN = 0.2, 5
SMALLEST_MOVEMENT = 0.5  # less is the landmarks' own noise, which has no time to peak
RESTING = 0.1  # the share of the time in which the lips are closest


class Movement(NamedTuple):
    measures: dict[str, float]  # each of `MEASURES`, or NaN where the video does not show it
    blinks: np.ndarray  # for each, the frame in which the lids are lowest


def measure_movement(crops: Crops) -> Movement:
    """Frames without landmarks count for nothing."""
    return movement_of(crops.times, (meshes["shape"] for meshes in meshes_in_chunks(crops)))


def movement_of(times: np.ndarray, shapes: Iterable[np.ndarray]) -> Movement:
    """From each frame's time and frontal landmarks (frames, 478, 3), which come some frames at a time."""
    places = np.concatenate([_places(chunk) for chunk in shapes])
    frames = np.flatnonzero(np.isfinite(places).all((1, 2)))
    if not is_long_enough(times[frames]):
        return Movement(dict.fromkeys(MEASURES, math.nan), frames[:0])
    places = places[frames]
    lids = -np.log(_gaps(places, LIDS).clip(0) + LID_MARGIN) / BLINK_DEPTH
    trace = trace_of(times, frames, places, lids, lambda shift: -_gaps(shift, LIDS))
    found = _measures(trace)
    return Movement({name: float(found[name]) for name in MEASURES}, trace.blinks)


def _places(shapes: np.ndarray) -> np.ndarray:
    """(frames, both sides of each region in turn, x and y), in percent of the distance between the eyes."""

    def at(points: list[int]) -> np.ndarray:
        return shapes[:, np.array([points, TWINS[points]]), :2].mean(2, np.float32)

    eyes, upright = at(EYE_CORNERS), np.array([0, 1], np.float32)
    lids, lips = (at(LOWER_LID) - at(UPPER_LID)) * upright, (at(LOWER_LIP) - at(UPPER_LIP)) * upright
    distance = np.linalg.norm(eyes[:, :1] - eyes[:, 1:], axis=2, keepdims=True)
    return 100 * np.hstack([at(MOUTH_CORNER), at(BROW) - eyes, lids, lips]) / distance


def _gaps(places: np.ndarray, region: int) -> np.ndarray:
    return places[..., 2 * region : 2 * region + 2, 1]


def _measures(trace: Trace) -> dict[str, float]:
    skin = _smooth(ndimage.median_filter(trace.skin, (LONGEST_TWITCH + 1, 1, 1), mode="nearest"))
    speeds = TICKS_PER_SECOND * np.linalg.norm(np.gradient(skin, axis=0), axis=2)[trace.seen]
    skin = skin[trace.seen]
    shifts = skin - skin.mean(0, np.float64).astype(np.float32)
    variances, directions = np.linalg.eigh(np.einsum("tpi,tpj->pij", shifts, shifts) / len(shifts))
    excursions = np.ptp(np.einsum("tpi,pi->tp", shifts, directions[..., -1]), axis=0).reshape(-1, 2)
    variations = np.sqrt(variances.sum(1)).reshape(-1, 2)
    smaller, larger = np.sort(excursions[:LIPS]).sum(0)
    episode = strongest_episode(_smooth(trace.expression))
    return {
        **{f"{region}_excursion": sides.mean() for region, sides in zip(REGIONS, excursions, strict=True)},
        **{f"{region}_variation": sides.mean() for region, sides in zip(REGIONS, variations, strict=True)},
        "time_to_peak": 1 / trace.rate(episode.onset, max(episode.height / 2, SMALLEST_MOVEMENT)),
        "peak_speed": speeds.reshape(len(speeds), -1, 2).mean(2).max(),
        "asymmetry": larger / smaller if smaller else math.nan,
        "blinks_per_minute": trace.blinks_per_minute,
        "lips_parted": max(np.quantile(_gaps(skin, LIPS).mean(1), RESTING), 0),
    }


def _smooth(values: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter1d(values, SMOOTHING, axis=0, mode="nearest")
