"""One curve for a video: how far its main expression has come at each moment."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage

from zoo_data.errors import InputError
from zoo_data.movement.flow import skin_flow
from zoo_data.movement.head import eyelids, without_head_motion
from zoo_data.store import Crops
from zoo_data.timeline import LONGEST_HOLD_SECONDS

TICKS_PER_SECOND = 30
# Spans in ticks. An expression changes much within CHANGE, and a swaying head little.
CHANGE, LONGEST_BLINK, LONGEST_TWITCH = 8, 15, 4
BLINK_DEPTH = 0.005  # in crop widths
LONGEST_UNSEEN_SECONDS = 0.25  # a longer step between two faces could hide a blink or an onset


@dataclass(frozen=True, eq=False)
class Trace:
    """Each array has a value for every tick of a steady clock, on which long gaps without a face are cut short."""

    expression: np.ndarray  # the skin's root-mean-square shift in crop widths, from an arbitrary zero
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

    skin = without_head_motion(skin_flow(crops))
    blinking = _blinking(_resample(eyelids(skin), times, ticks))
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
    values = skin.shape[1]
    pattern = linalg.eigh(changes.T @ changes, subset_by_index=[values - 1] * 2)[1][:, 0]
    curve = ndimage.median_filter(skin @ pattern, 2 * LONGEST_TWITCH + 1, mode="nearest") / np.sqrt(values / 2)
    # The start, the end and the bulk of the video vote on where rest is, since any one can be mid-expression.
    rest = np.median([curve[0], curve[-1], np.median(curve)])
    return curve if rest <= (curve.min() + curve.max()) / 2 else -curve
