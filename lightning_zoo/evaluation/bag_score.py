"""One score for a stretch of frames."""

import numpy as np
from scipy.ndimage import median_filter

from zoo_data.labels.labelling import LabelMeans
from zoo_data.video.timeline import frame_rate

SHORT_SECONDS = 10.0
HELD_SECONDS_PER_PIECE, LONGEST_HELD_SECONDS = 0.1, 1.0


def bag_score(trace: np.ndarray, times: np.ndarray, label_means: LabelMeans = "highest") -> float:
    """The level of a stretch, from predictions that are NaN without a face.

    Up to ten seconds, the highest level is the plain maximum. Over a longer stretch that would grow with the
    noise, so it is the greater of the usual ten-second maximum and the highest level held for a while:
    a hundredth of the stretch, up to a second.
    """
    seen = ~np.isnan(trace)
    if not seen.any():
        return np.nan
    if label_means == "overall":
        return float(trace[seen].mean())
    trace, fps = trace[seen], frame_rate(times) or 1
    pieces = np.array_split(trace, min(len(trace), max(1, round(len(trace) / fps / SHORT_SECONDS))))
    held_seconds = min(len(pieces) * HELD_SECONDS_PER_PIECE, LONGEST_HELD_SECONDS)
    held = median_filter(trace, round(held_seconds * fps) | 1, mode="mirror")
    return float(max(np.median([piece.max() for piece in pieces]), held.max()))
