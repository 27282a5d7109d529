"""The strongest rise and fall of an expression's curve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

HELD, RESTING = 0.85, 0.1  # shares of a slope's height
SETTLING = 9  # ticks in which a face that is nearly at rest may relax further


@dataclass(frozen=True, eq=False)
class Slope:
    """One side of an episode, read outwards from its peak: `direction` is -1 for the onset and 1 for the offset."""

    peak: int
    direction: int
    values: np.ndarray

    @property
    def height(self) -> float:
        return float(self.values[0] - self.values.min())

    def crossing(self, share: float) -> float:
        """When the curve is first down to this share of the height, in ticks and their fractions."""
        level = self.values.min() + share * self.height
        below = int(np.argmax(self.values <= level))
        steps = np.interp(level, self.values[[below, below - 1]], [below, below - 1]) if below else 0
        return self.peak + self.direction * float(steps)

    def rest(self) -> int:
        """A tick at rest, near the expression so that the head has had little time to move."""
        first = round(abs(self.crossing(RESTING) - self.peak))
        return self.peak + self.direction * (first + int(self.values[first : first + SETTLING].argmin()))


class Episode(NamedTuple):
    onset: Slope
    offset: Slope

    @property
    def height(self) -> float:
        return max(self.onset.height, self.offset.height)

    def apex(self) -> float:
        """The middle of the hold, where the curve's very highest point could lie anywhere in it."""
        return (self.onset.crossing(HELD) + self.offset.crossing(HELD)) / 2


def strongest_episode(curve: np.ndarray) -> Episode:
    """Of repeated expressions, one that both rises and falls beats one that the video cuts short."""
    lowest_before, lowest_after = np.minimum.accumulate(curve), np.minimum.accumulate(curve[::-1])[::-1]
    peak = int(np.argmax(2 * curve - lowest_before - lowest_after))
    return Episode(_slope(curve, peak, -1), _slope(curve, peak, 1))


def _slope(curve: np.ndarray, peak: int, direction: int) -> Slope:
    """It ends where the curve has climbed half-way back, to another episode."""
    values = curve[peak::direction]
    lowest = np.minimum.accumulate(values)
    fallen = values[0] - lowest
    again = (fallen > fallen[-1] / 2) & (values - lowest > fallen / 2)
    return Slope(peak, direction, values[: again.argmax()] if again.any() else values)
