"""How far and how fast a face moves in one video, and how often it blinks."""

import math
from collections.abc import Iterable

from zoo_data.faces import FaceCrop
from zoo_data.labels.stills import SHORTEST_SECONDS
from zoo_data.movement import TICKS_PER_SECOND, Slope, Trace, follow, strongest_episode
from zoo_data.store.crops import Crops, as_stored

MEASURES = ("amplitude", "onset_speed", "offset_speed", "blink_rate")
# In crop widths. Less is the flow's own noise, which says that the face is still but has no speed.
SMALLEST_MOVEMENT = 0.0005
LOW, HIGH = 0.2, 0.8  # a slope is timed between these shares of its height


def summarise(crops: Crops | Iterable[FaceCrop]) -> dict[str, float]:
    """Each of `MEASURES`, or NaN where the video does not show it. Hypomimia lowers them all.

    amplitude: log of how far the skin moves in the strongest expression, in crop widths.
    onset_speed, offset_speed: log of the share of that way which it covers in a second.
    blink_rate: blinks per minute, as they are: the log-odds of a count are linear in it.
    """
    with as_stored(crops) as stored:
        trace = follow(stored) if stored.has_face.any() else None
    if trace is None or (seconds := int(trace.seen.sum()) / TICKS_PER_SECOND) < SHORTEST_SECONDS:
        return dict.fromkeys(MEASURES, math.nan)
    episode = strongest_episode(trace.expression)
    amplitude = max(episode.height, SMALLEST_MOVEMENT)
    speeds = (_speed(trace, slope, amplitude) for slope in episode)
    return dict(zip(MEASURES, (math.log(amplitude), *speeds, 60 * trace.blinks / seconds), strict=True))


def _speed(trace: Trace, slope: Slope, amplitude: float) -> float:
    first, last = sorted((slope.crossing(LOW), slope.crossing(HIGH)))
    # Both ends of the slope must show too, or part of it could pass for a fast whole.
    margin = 1 + (last - first) / 2
    start, stop = math.floor(first - margin), math.ceil(last + margin)
    in_view = start >= 0 and stop < len(trace.seen) and trace.seen[start:stop].all()
    if not in_view or slope.height < max(amplitude / 2, SMALLEST_MOVEMENT):
        return math.nan
    return math.log((HIGH - LOW) * TICKS_PER_SECOND / (last - first))
