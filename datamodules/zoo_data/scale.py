"""The ordinal scale that labels lie on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from zoo_data.errors import InputError

# Past this, neighbouring levels cannot be told apart, so a 0-100 scale is learnt in tenths.
MOST_WHOLE_LEVELS = 21
FINE_SCALE_LEVELS = 11


@dataclass(frozen=True)
class Scale:
    """`levels` evenly spaced values from `low` to `high`. Methods work in level numbers, from 0."""

    low: float
    high: float
    levels: int

    @classmethod
    def between(cls, low: float, high: float, *, whole: bool = True) -> Self:
        """One level per whole number where that is sensible, else eleven levels."""
        whole = whole and float(low).is_integer() and float(high).is_integer()
        count = round(high - low) + 1
        return cls(float(low), float(high), count if whole and count <= MOST_WHOLE_LEVELS else FINE_SCALE_LEVELS)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `LOW:HIGH` or `LOW:HIGH:STEP`."""
        try:
            low, high, *step = numbers = [float(part) for part in text.split(":")]
            if len(step) > 1 or not np.isfinite(numbers).all() or low >= high:
                raise ValueError
            if not step:
                return cls.between(low, high)
            steps = (high - low) / step[0]
            if not 1 <= round(steps) <= 100 or not np.isclose(steps, round(steps)):
                raise ValueError
        except (ValueError, ZeroDivisionError):
            raise InputError(
                f"--data.scale {text} is not a scale. Write LOW:HIGH, such as 0:10, or LOW:HIGH:STEP "
                "with at most 100 equal steps, such as 0:10:2."
            ) from None
        return cls(low, high, round(steps) + 1)

    @property
    def step(self) -> float:
        return (self.high - self.low) / (self.levels - 1)

    def to_levels(self, labels: ArrayLike) -> np.ndarray:
        return (np.asarray(labels, float) - self.low) / self.step

    def to_labels(self, levels: ArrayLike) -> np.ndarray:
        return self.low + np.asarray(levels, float) * self.step

    def nearest_level(self, labels: ArrayLike) -> np.ndarray:
        return np.floor(self.to_levels(labels) + 0.5).astype(int)

    def __str__(self) -> str:
        """As `parse` reads it."""
        step = "" if self == self.between(self.low, self.high) else f":{self.step:g}"
        return f"{self.low:g}:{self.high:g}{step}"
