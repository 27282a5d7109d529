"""How far and how fast a face moves in one video, and how often it blinks, by optical flow."""

import math
from collections.abc import Iterable

from zoo_data.faces import FaceCrop
from zoo_data.movement import follow, strongest_episode
from zoo_data.movement.trace import is_long_enough
from zoo_data.store.crops import Crops, as_stored

# Each with its unit.
MEASURES = {
    "amplitude": "log of crop widths",
    "onset_speed": "log of amplitudes per second",
    "offset_speed": "log of amplitudes per second",
    "blink_rate": "per minute",
}
# In crop widths. Less is the flow's own noise, which says that the face is still but has no speed.
SMALLEST_MOVEMENT = 0.0005


def summarise(crops: Crops | Iterable[FaceCrop]) -> dict[str, float]:
    """Each of `MEASURES`, or NaN where the video does not show it. Hypomimia lowers them all.

    amplitude: log of how far the skin moves in the strongest expression, in crop widths.
    onset_speed, offset_speed: log of the share of that way which it covers in a second.
    blink_rate: blinks per minute, as they are: the log-odds of a count are linear in it.
    """
    with as_stored(crops) as stored:
        if not is_long_enough(stored.times[stored.has_face]):
            return dict.fromkeys(MEASURES, math.nan)
        trace = follow(stored)
    episode = strongest_episode(trace.expression)
    amplitude = max(episode.height, SMALLEST_MOVEMENT)
    speeds = (math.log(trace.rate(slope, max(amplitude / 2, SMALLEST_MOVEMENT))) for slope in episode)
    return dict(zip(MEASURES, (math.log(amplitude), *speeds, trace.blinks_per_minute), strict=True))
