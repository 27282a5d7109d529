"""The five frames that stand for a posed expression."""

from collections.abc import Iterable

import numpy as np

from zoo_data.faces import FaceCrop
from zoo_data.movement import follow, strongest_episode
from zoo_data.store.crops import Crops, as_stored


def find_key_frames(crops: Crops | Iterable[FaceCrop]) -> np.ndarray:
    """Frame numbers in order, each with a face: neutral, onset, apex, offset and neutral.

    Every expression is treated alike, as whatever the face does most. Frames repeat where a phase is missing.
    """
    with as_stored(crops) as stored:
        trace = follow(stored)
    onset, offset = episode = strongest_episode(trace.expression)
    ticks = [onset.rest(), onset.crossing(0.5), episode.apex(), offset.crossing(0.5), offset.rest()]
    return trace.frames[np.sort(np.round(ticks).astype(int))]
