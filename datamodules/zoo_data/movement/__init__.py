"""How a face moves through a video, with the head's motion and the blinks set apart."""

from zoo_data.movement.episode import Episode, Slope, strongest_episode
from zoo_data.movement.trace import TICKS_PER_SECOND, Trace, follow

__all__ = ["TICKS_PER_SECOND", "Episode", "Slope", "Trace", "follow", "strongest_episode"]
