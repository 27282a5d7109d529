"""What a face does over time, as action units, and the pain labels that follow from them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

FPS = 25
# Intensities run from 0 to 5, except AU43 (eyes closed), which runs from 0 to 1.
UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 20, 25, 26, 43)
AU = {unit: column for column, unit in enumerate(UNITS)}
PSPI_OF_LEVEL = {1: (1, 1), 2: (2, 2), 3: (3, 3), 4: (4, 5), 5: (6, 12)}
EPISODE_SECONDS = 2.0
# The faint ends of an episode round to no pain, so it is drawn this much longer than it is coded.
EPISODE_STRETCH = 1.25


def pspi(units: np.ndarray) -> np.ndarray:
    """The Prkachin and Solomon Pain Intensity of (frames, len(UNITS)) intensities."""
    au = dict(zip(UNITS, units.T, strict=True))
    return au[4] + np.maximum(au[6], au[7]) + np.maximum(au[9], au[10]) + au[43]


def pain_levels(units: np.ndarray) -> np.ndarray:
    """The six levels used with UNBC, from the units as a coder would write them: in whole numbers."""
    return np.digitize(pspi(units.round()), [low for low, _ in PSPI_OF_LEVEL.values()]).astype(np.float32)


def pain_intensity(units: np.ndarray) -> np.ndarray:
    """A smooth counterpart of the levels, from 0 to 1."""
    return np.interp(pspi(units), [0, 3, 4.5, 8], [0, 0.6, 0.8, 1]).astype(np.float32)


def act(rng: np.random.Generator, edges: tuple[int, ...], peaks: tuple[int, ...], pain_share: float) -> np.ndarray:
    """Units for every frame. Between neighbouring `edges`, pain reaches that stretch's level in `peaks`.

    `pain_share` is the share of frames with pain in the stretches that have any.
    """
    units = _distractors(rng, edges[-1])
    for (start, end), peak in zip(pairwise(edges), peaks, strict=True):
        if not peak or not pain_share:
            continue
        painful = pain_share * (end - start)
        count = max(1, round(painful / (EPISODE_SECONDS * FPS)))
        levels = rng.integers(1, peak + 1, count)
        levels[rng.integers(count)] = peak
        for slot, level in zip(np.array_split(units[start:end], count), levels, strict=True):
            frames = min(len(slot), max(8, round(painful / count * EPISODE_STRETCH * rng.uniform(0.8, 1.2))))
            first = rng.integers(len(slot) - frames + 1)
            _add_episode(rng, slot[first : first + frames], level)
    return units


def blinks(rng: np.random.Generator, length: int, every: float, fps: float) -> np.ndarray:
    """How far the lids are shut in each frame. A blink is too brief to count as AU43."""
    shut = np.zeros(length, np.float32)
    for span in _now_and_then(rng, length, lasting=(0.18, 0.26), every=every, fps=fps):
        shut[span] = _envelope(span.stop - span.start, 0.35, 0.6)
    return shut


def wander(rng: np.random.Generator, length: int, seconds: float, fps: float = FPS) -> np.ndarray:
    """Smooth noise within -1 to 1 that finds a new value every so many seconds."""
    knot, between = np.divmod(np.arange(length) / (seconds * fps) + rng.random(), 1)
    index = knot.astype(int)
    values = rng.uniform(-1, 1, index[-1] + 2)
    return (values[index] + np.diff(values)[index] * ease(between)).astype(np.float32)


def _add_episode(rng: np.random.Generator, units: np.ndarray, level: int) -> None:
    frames = len(units)
    onset, offset = rng.uniform(0.18, 0.35), rng.uniform(0.25, 0.45)
    units *= 1 - _envelope(frames, onset / 2, offset / 2)[:, None]  # pain interrupts talk and smiles
    for unit, apex in _pain_apex(rng, level).items():
        shape = _envelope(frames, onset * rng.uniform(0.8, 1.2), offset * rng.uniform(0.8, 1.2))
        # Eyes shut only round the apex, and quickly.
        course = ease(4 * shape - 3) if unit == 43 else shape * (apex + rng.uniform(-0.1, 0.25))
        units[:, AU[unit]] = np.clip(course, units[:, AU[unit]], 5)


def _pain_apex(rng: np.random.Generator, level: int) -> dict[int, float]:
    """One of the many mixes of units whose PSPI lies on this level."""
    low, high = PSPI_OF_LEVEL[level]
    score = int(rng.integers(low, high + 1))
    apex: dict[int, float] = {43: 1} if score >= 4 and rng.random() < 0.06 * score else {}
    # Drawing from five tokens for each term of the sum keeps every unit within its scale.
    brow, orbit, levator = rng.multivariate_hypergeometric([5, 5, 5], score - len(apex))
    if brow:
        apex[4] = brow
    for pair, strength in (((6, 7), orbit), ((9, 10), levator)):
        if strength:
            leader, follower = rng.permutation(pair)
            apex |= {leader: strength, follower: strength * rng.uniform(0.3, 0.9)}
    if score >= 3 and rng.random() < 0.6:
        apex |= {unit: min(score / 2, 4) * rng.uniform(0.3, 1) for unit in (20, 25)}
    return apex


def _distractors(rng: np.random.Generator, length: int) -> np.ndarray:
    """Speech, smiles and raised brows. None of them moves a unit that PSPI counts."""
    units = np.zeros((length, len(UNITS)), np.float32)
    for span in _now_and_then(rng, length, lasting=(1, 2.5), every=7):
        frames = span.stop - span.start
        syllables = _envelope(frames, 0.15, 0.15) * (1 + wander(rng, frames, 0.12)) / 2
        units[span, AU[25]] = 3 * syllables
        units[span, AU[26]] = rng.uniform(1.5, 3.5) * syllables**2
    for span in _now_and_then(rng, length, lasting=(1.2, 2.8), every=9):
        smile = rng.uniform(1.5, 5) * _envelope(span.stop - span.start, 0.25, 0.35)
        units[span, AU[12]] = smile
        units[span, AU[25]] = np.maximum(units[span, AU[25]], rng.uniform(0, 1) * (smile - 1))
    for span in _now_and_then(rng, length, lasting=(0.6, 1.5), every=14):
        surprise = rng.uniform(1, 4) * _envelope(span.stop - span.start, 0.3, 0.4)
        units[span, [AU[1], AU[2], AU[5]]] = np.outer(surprise, rng.uniform([0.7, 0.5, 0], 1))
    return units


def _now_and_then(
    rng: np.random.Generator, length: int, lasting: tuple[float, float], every: float, fps: float = FPS
) -> Iterator[slice]:
    """Spans that do not overlap, with pauses of `every` seconds on average."""
    start = round(rng.exponential(every) * fps)
    while (end := start + round(rng.uniform(*lasting) * fps)) <= length:
        yield slice(start, end)
        start = end + round(rng.uniform(0.2, 1.8) * every * fps)


def _envelope(frames: int, onset: float, offset: float) -> np.ndarray:
    """Rise over the first share `onset` of the frames, hold at 1, and fall over the last share `offset`."""
    progress = (np.arange(frames) + 0.5) / frames
    return ease(np.minimum(progress / onset, (1 - progress) / offset))


def ease(progress: np.ndarray) -> np.ndarray:
    progress = progress.clip(0, 1)
    return progress * progress * (3 - 2 * progress)
