"""One curve for a video: how far its main expression has come at each moment."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage

from zoo_data.errors import InputError
from zoo_data.movement.flow import changes_in
from zoo_data.movement.head import eyelids, without_head_motion
from zoo_data.store.crops import Crops
from zoo_data.video.timeline import LONGEST_HOLD_SECONDS

TICKS_PER_SECOND = 30
# Spans in ticks. An expression changes much within CHANGE, and a swaying head little.
CHANGE, LONGEST_BLINK, LONGEST_TWITCH = 8, 15, 4
BLINK_DEPTH = 0.006  # in crop widths
LOOKS_AS_DEPTH = 0.02  # flow alone misses the lids of dark or narrow eyes, so their changed look counts too
START_WEIGHT = 1.2  # more recordings stop during an expression than start during one
LONGEST_UNSEEN_SECONDS = 0.25  # a longer step between two faces could hide a blink or an onset


@dataclass(frozen=True, eq=False)
class Trace:
    """Each array has a value for every tick of a steady clock, on which long gaps without a face are cut short."""

    expression: np.ndarray  # the skin's mean shift in crop widths, from an arbitrary zero
    frames: np.ndarray  # the nearest frame that shows a face, and not in a blink
    seen: np.ndarray  # False where the curve only bridges a gap
    blinks: int


def follow(crops: Crops) -> Trace:
    frames = np.flatnonzero(crops.has_face)
    if not len(frames):
        raise InputError("A recording with no face has no movement to follow. Leave it out.")
    steps = np.minimum(np.diff(crops.times[frames]), LONGEST_HOLD_SECONDS)
    times = np.concatenate([[0], np.cumsum(steps)])
    ticks = np.arange(round(times[-1] * TICKS_PER_SECOND) + 1) / TICKS_PER_SECOND
    seen = np.append(steps, 0)[np.searchsorted(times, ticks, "right") - 1] <= LONGEST_UNSEEN_SECONDS

    flow, eyes = changes_in(crops)
    skin = without_head_motion(flow)
    blinking = _blinking(_resample(eyelids(skin) + LOOKS_AS_DEPTH * eyes, times, ticks))
    clear = np.interp(times, ticks, blinking) < 0.5
    clear |= not clear.any()
    return Trace(
        expression=_main_movement(_resample(skin[clear], times[clear], ticks)),
        frames=frames[clear][_positions(times[clear], ticks).round().astype(int)],
        seen=seen,
        blinks=ndimage.label(blinking)[1],
    )


def _positions(times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    return np.interp(ticks, times, np.arange(len(times)))


def _resample(values: np.ndarray, times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    rows, positions = values.reshape(len(values), -1), _positions(times, ticks)
    before, after = rows[np.floor(positions).astype(int)], rows[np.ceil(positions).astype(int)]
    return before + (positions % 1).astype(np.float32)[:, None] * (after - before)


def _blinking(lids: np.ndarray) -> np.ndarray:
    """The ticks in which both lids are down, briefly. A wink leaves one of them up."""
    both = lids.min(1)
    brief = ndimage.white_tophat(both, LONGEST_BLINK, mode="constant", cval=both.min())
    return ndimage.binary_propagation(brief > BLINK_DEPTH, mask=brief > BLINK_DEPTH / 2)


def _main_movement(skin: np.ndarray) -> np.ndarray:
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
    return curve if _rests_low(curve, pattern / size) else -curve


def _rests_low(curve: np.ndarray, pattern: np.ndarray) -> bool:
    """A vote, since any one sign can mislead.

    A face tends to rest at the start, at the end and for most of the time. And most expressions lower the lids
    against the skin around them: winks directly, smiles by lifting the cheeks, surprise by lifting the brows.
    """
    lowness = np.interp(curve, [curve.min(), curve.max()], [1, -1])
    return START_WEIGHT * lowness[0] + lowness[-1] + lowness.mean() + eyelids(pattern).mean().clip(-1, 1) >= 0
