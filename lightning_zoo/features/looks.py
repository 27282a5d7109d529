"""How much pain a video's calmest frames hold. Nothing within the video can say, so this goes by the face's looks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lightning_zoo.features.encoder import Arrays

PENALTY, FOLDS, MOST_STRETCH = 2.0, 5, 4
# Ramps, as shares of the highest level in training:
TELLING_RISE = (0.25, 0.45)
TELLING_GAP = (0.15, 0.35)
PLAIN_LOOKS = (0.5, 0.8)


class Rest(NamedTuple):
    """A video's calmest frames: the level that they look like, and how far other frames rise above them."""

    looks: float
    rise: float
    known_calm: bool


def fit_looks(faces: np.ndarray, levels: np.ndarray, people: np.ndarray, top: int) -> Arrays:
    """A linear scorer of single faces, and its usual error on people whom it has not seen."""
    mean, folds = faces.mean(axis=0), people % FOLDS
    spread = (faces - mean).std() or 1
    faces, centred = (faces - mean) / spread, (levels - levels.mean()).astype(np.float32)
    parts = [folds == fold for fold in np.unique(folds)]
    grams, moments = [faces[own].T @ faces[own] for own in parts], [centred[own] @ faces[own] for own in parts]
    gram, moment = sum(grams) + PENALTY * len(faces) * np.eye(faces.shape[1]), sum(moments)
    weights = np.linalg.solve(gram, moment)
    scores = faces @ weights
    if len(parts) > 1:
        for own, own_gram, own_moment in zip(parts, grams, moments, strict=True):
            scores[own] = faces[own] @ np.linalg.solve(gram - own_gram, moment - own_moment)
    # The strong penalty keeps identity out, but shrinks the scores too: stretch them back to levels.
    stretch = 1 / max(centred @ scores / (centred @ centred + 1e-9), 1 / MOST_STRETCH)
    offset = levels.mean() - stretch * scores.mean()
    error = np.sqrt(np.mean((stretch * scores + offset - levels) ** 2)) if len(parts) > 1 else top
    weights *= stretch / spread
    return {"looks": np.append(weights, offset - mean @ weights), "looks_error": np.array(error, float)}


def pain_at_rest(rests: Sequence[Rest], highest: float) -> tuple[np.ndarray, np.ndarray]:
    """For each of one person's videos, the level of its calmest frames, and from 0 to 1 how doubtful that is."""
    looks, rises, known = (np.array(values) for values in zip(*rests, strict=True))
    looks, rises = looks / highest, rises / highest
    # Without a known calm face to say otherwise, one that rises far is taken to have started calm.
    steady = np.maximum(np.interp(rises, TELLING_RISE, (1, 0)), known.any())
    calmest = known if known.any() else looks <= looks.min() + TELLING_GAP[0]
    calm_looks = looks[calmest].mean()
    gaps = looks - calm_looks
    # Light and pose alone open small gaps between videos.
    telling = np.interp(gaps, TELLING_GAP, (0, 1)) * np.maximum(steady, np.interp(gaps, PLAIN_LOOKS, (0, 1)))
    # Some faces look pained at rest. But one that never moves is taken at its looks, as missing pain is worse.
    by_looks = 0 if known.any() else max(steady.min(), np.interp(calm_looks, PLAIN_LOOKS, (0, 1)))
    held = telling * gaps + by_looks * max(calm_looks, 0)
    return highest * held.clip(0, 1), np.maximum(by_looks, telling / 2)
