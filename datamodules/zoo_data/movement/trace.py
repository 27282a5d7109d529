"""One curve for a video: how far its main expression has come at each moment."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage

from zoo_data.errors import InputError
from zoo_data.movement.episode import Slope
from zoo_data.movement.flow import changes_in
from zoo_data.movement.head import eyelids, without_head_motion
from zoo_data.store.crops import Crops
from zoo_data.video.timeline import LONGEST_HOLD_SECONDS, stretches

TICKS_PER_SECOND = 30
# Spans in ticks. An expression changes much within CHANGE, and a swaying head little.
CHANGE, LONGEST_BLINK, LONGEST_TWITCH = 8, 15, 4
BLINK_DEPTH = 0.006  # in crop widths
LOOKS_AS_DEPTH = 0.02  # flow alone misses the lids of dark or narrow eyes, so their changed look counts too
START_WEIGHT = 1.2  # more recordings stop during an expression than start during one
LONGEST_UNSEEN_SECONDS = 0.25  # a longer step between two faces could hide a blink or an onset
SHORTEST_SECONDS = 1
LOW, HIGH = 0.2, 0.8  # a slope is timed between these shares of its height


@dataclass(frozen=True, eq=False)
class Trace:
    """All but `blinks` have a row for every tick of a steady clock, on which long gaps without a face are cut short."""

    skin: np.ndarray  # (ticks, places, x and y), with the blinks bridged
    expression: np.ndarray  # the skin's mean shift, from an arbitrary zero
    frames: np.ndarray  # the nearest frame that shows a face, and not in a blink
    seen: np.ndarray  # False where the curve only bridges a gap
    blinks: np.ndarray  # for each, the frame in which the lids are lowest

    @property
    def blinks_per_minute(self) -> float:
        return 60 * len(self.blinks) * TICKS_PER_SECOND / int(self.seen.sum())

    def rate(self, slope: Slope, least_height: float) -> float:
        """The share of a slope's height that is covered in a second. NaN if it is too low, or not wholly in view."""
        first, last = sorted((slope.crossing(LOW), slope.crossing(HIGH)))
        # Both ends of the slope must show too, or part of it could pass for a fast whole.
        margin = 1 + (last - first) / 2
        start, stop = math.floor(first - margin), math.ceil(last + margin)
        if start < 0 or stop >= len(self.seen) or not self.seen[start:stop].all() or slope.height < least_height:
            return math.nan
        return (HIGH - LOW) * TICKS_PER_SECOND / (last - first)


def follow(crops: Crops) -> Trace:
    """By optical flow, in crop widths."""
    frames = np.flatnonzero(crops.has_face)
    if not len(frames):
        raise InputError("A recording with no face has no movement to follow. Leave it out.")
    flow, eyes = changes_in(crops)
    skin = without_head_motion(flow)
    return trace_of(crops.times, frames, skin, (eyelids(skin) + LOOKS_AS_DEPTH * eyes) / BLINK_DEPTH, eyelids)


def trace_of(
    times: np.ndarray,
    frames: np.ndarray,
    skin: np.ndarray,
    lids: np.ndarray,
    lowering: Callable[[np.ndarray], np.ndarray],
) -> Trace:
    """From any way of following the skin.

    Args:
        times: Of all the video's frames.
        frames: Those with a face. `skin` and `lids` have a row for each.
        skin: (frames, places, x and y).
        lids: (frames, 2): how far each lid is down, on a scale on which the faintest blink adds 1.
        lowering: How far a shift of the places lowers each lid.
    """
    times, ticks, seen = _clock(times[frames])
    closing = _closing(_resample(lids, times, ticks))
    blinking = ndimage.binary_propagation(closing > 1, mask=closing > 1 / 2)
    lowest = [run.start + closing[run].argmax() for run in stretches(blinking)]
    clear = np.interp(times, ticks, blinking) < 0.5
    clear |= not clear.any()
    steady = _resample(skin[clear], times[clear], ticks)
    return Trace(
        skin=steady.reshape(len(ticks), -1, 2),
        expression=_main_movement(steady, lowering),
        frames=frames[clear][_positions(times[clear], ticks).round().astype(int)],
        seen=seen,
        blinks=frames[_positions(times, ticks[lowest]).round().astype(int)],
    )


def is_long_enough(times: np.ndarray) -> bool:
    """Whether faces at these times show enough to measure movement."""
    return len(times) > 0 and _clock(times)[2].sum() >= SHORTEST_SECONDS * TICKS_PER_SECOND


def _clock(times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times with long gaps cut short, the ticks, and which of those are seen."""
    steps = np.minimum(np.diff(times), LONGEST_HOLD_SECONDS)
    times = np.concatenate([[0], np.cumsum(steps)])
    ticks = np.arange(round(times[-1] * TICKS_PER_SECOND) + 1) / TICKS_PER_SECOND
    return times, ticks, np.append(steps, 0)[np.searchsorted(times, ticks, "right") - 1] <= LONGEST_UNSEEN_SECONDS


def _positions(times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    return np.interp(ticks, times, np.arange(len(times)))


def _resample(values: np.ndarray, times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    rows, positions = values.reshape(len(values), -1), _positions(times, ticks)
    before, after = rows[np.floor(positions).astype(int)], rows[np.ceil(positions).astype(int)]
    return before + (positions % 1).astype(np.float32)[:, None] * (after - before)


def _closing(lids: np.ndarray) -> np.ndarray:
    """How far both lids are down, briefly. A wink leaves one of them up."""
    both = lids.min(1)
    return ndimage.white_tophat(both, LONGEST_BLINK, mode="constant", cval=both.min())


def _main_movement(skin: np.ndarray, lowering: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The course of the pattern of movement that changes most, signed so that the face at rest is low."""
    lag = min(CHANGE, len(skin) // 2)
    changes = skin[lag:] - skin[: len(skin) - lag]
    if not changes.any():
        return np.zeros(len(skin))
    # Flow jumps about on bare skin, along straight edges and in an opening mouth, so such places count less.
    roughness = (skin - ndimage.uniform_filter1d(skin, 5, axis=0)).std(0) + np.finfo(np.float32).eps
    trust = 1 / (1 + roughness / np.median(roughness))
    weighted = changes * trust
    reading = trust * linalg.eigh(weighted.T @ weighted, subset_by_index=[len(trust) - 1] * 2)[1][:, 0]
    steps = changes @ reading
    pattern = (steps @ changes / (steps @ steps)).reshape(-1, 2)
    size = np.hypot(*pattern.T).mean()
    curve = size * ndimage.median_filter(skin @ reading, 2 * LONGEST_TWITCH + 1, mode="nearest")
    return curve if _rests_low(curve, lowering(pattern / size)) else -curve


def _rests_low(curve: np.ndarray, lids: np.ndarray) -> bool:
    """A vote, since any one sign can mislead.

    A face tends to rest at the start, at the end and for most of the time. And most expressions lower the lids
    against the skin around them: winks directly, smiles by lifting the cheeks, surprise by lifting the brows.
    """
    lowness = np.interp(curve, [curve.min(), curve.max()], [1, -1])
    return START_WEIGHT * lowness[0] + lowness[-1] + lowness.mean() + lids.mean().clip(-1, 1) >= 0
