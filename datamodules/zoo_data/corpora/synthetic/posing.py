"""Expressions made on request, and how hypomimia changes them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from zoo_data.corpora.synthetic.face import INTENSITIES, STRENGTHS
from zoo_data.corpora.synthetic.motion import AU, UNITS, ease

POSED_FPS = 15
WINK = 46
CODED_UNITS = (*UNITS, WINK)
LEFT, RIGHT = 0, 1  # the person's own


class Expression(NamedTuple):
    strengths: dict[int, float]
    side: int | None = None


# A wink shuts the eye well before the cheek is at full strength.
WINKING = {4: 0.3, 6: 0.9, 7: 0.8, 43: 1.5}
TASKS = {
    "smile": Expression({6: 0.7, 12: 1, 25: 0.8}),
    "anger": Expression({4: 1, 7: 0.7, 9: 0.6, 10: 0.4}),
    "surprise": Expression({1: 1, 2: 1, 5: 0.9, 25: 0.6, 26: 0.9}),
    "wink_left": Expression(WINKING, LEFT),
    "wink_right": Expression(WINKING, RIGHT),
}


@dataclass(frozen=True)
class Manner:
    """How one person moves."""

    strength: float
    onset_seconds: float
    seconds_between_blinks: float

    @classmethod
    def random(cls, rng: np.random.Generator, severity: int) -> Self:
        """People differ by about one step of severity, so neighbouring grades overlap."""
        typical = np.array([0.8, 0.4, 2.5]) * np.array([0.8, 1.25, 1.35]) ** severity
        return cls(*(typical * rng.lognormal(0, [0.17, 0.22, 0.35])).tolist())


def course(rng: np.random.Generator, manner: Manner, length: int) -> np.ndarray:
    """Neutral, onset, a held apex, offset and neutral again: from 0 to exactly 1 and back."""
    onset, offset = manner.onset_seconds * rng.lognormal([0, 0.2], 0.15)
    phases = np.array([onset, rng.uniform(0.6, 1.2), offset]) * POSED_FPS
    onset, hold, offset = phases * min(1, 0.75 * length / phases.sum())
    since = np.arange(length) + 0.5 - rng.uniform(0.3, 0.7) * (length - onset - hold - offset)
    rising, falling = since / onset, (onset + hold + offset - since) / offset
    shape = ease(np.minimum(rising, falling))
    shape[np.minimum(rising, falling).argmax()] = 1
    return shape


def pose(rng: np.random.Generator, expression: Expression, strength: np.ndarray) -> np.ndarray:
    """Intensities (frames, 2 sides, len(UNITS)) for a strength in each frame."""
    mix = np.array([expression.strengths.get(unit, 0) for unit in UNITS]) * rng.uniform(0.8, 1.1, len(UNITS))
    pulls = np.outer(strength, mix)
    units = np.interp(pulls, STRENGTHS, INTENSITIES)
    units[:, AU[43]] = pulls[:, AU[43]].clip(0, 1)
    return np.stack([units * (expression.side in (side, None)) for side in (LEFT, RIGHT)], 1).astype(np.float32)


def grimaces(rng: np.random.Generator, length: int) -> np.ndarray:
    """Unrelated frames: neutral faces, the tasks at any strength, and units in any mix."""
    frames = []
    for kind in rng.choice(["neutral", "task", "mix"], length, p=[0.2, 0.4, 0.4]):
        if kind == "task":
            expression = list(TASKS.values())[rng.integers(len(TASKS))]
        else:
            chosen = rng.choice(UNITS, rng.integers(1, 5) if kind == "mix" else 0, replace=False)
            expression = Expression(dict.fromkeys(chosen.tolist(), 1))
        frames.append(pose(rng, expression, rng.uniform(0.35, 1.05, 1)))
    return np.concatenate(frames)


def coded(units: np.ndarray) -> np.ndarray:
    """Whole intensities from 0 to 5, (frames, len(CODED_UNITS)). The stronger side counts."""
    shut = 5 * units[..., AU[43]]
    codes = np.column_stack([units.max(1), np.ptp(shut, axis=1)])
    codes[:, AU[43]] = shut.min(1)
    return codes.round()
