"""The five frames that stand for a posed expression."""

import numpy as np

from zoo_data.movement import follow, strongest_episode
from zoo_data.store import Crops


def find_key_frames(crops: Crops) -> np.ndarray:
    """Frame numbers in order, each with a face: neutral, onset, apex, offset and neutral.

    Every task is treated alike, as whatever the face does most. Frames repeat where a phase is missing.
    """
    trace = follow(crops)
    onset, offset = episode = strongest_episode(trace.expression)
    ticks = [onset.rest(), onset.crossing(0.5), episode.apex(), offset.crossing(0.5), offset.rest()]
    return trace.frames[np.sort(np.round(ticks).astype(int))]
