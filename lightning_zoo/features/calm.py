"""A person's calmest frames, and how much pain even those show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from lightning_zoo.features.encoder import Arrays
from lightning_zoo.solvers.bag_regression import BagRegression, linear_scores
from zoo_data.examples import Example, balancing_weights, stacked_bags
from zoo_data.labelled import Video
from zoo_data.task import Task

SHARPNESS, PENALTY = 2.0, 0.5
BALANCE, MOST_STRETCH = 0.5, 5
SMOOTHED_FRAMES = 5
LOWEST_SHARE, CALMEST_SHARE = 0.03, 0.2
# As shares of the highest level in training:
CALM_BAND = 0.15
TELLING_RISE = (0.25, 0.45)
TELLING_LOOKS = (0.3, 0.5)


@dataclass(frozen=True)
class Calm:
    """`frames` marks each video's calm rows, and `rises` says by how many levels each row scores above them.

    `pain` is the level that the calm frames themselves seem to show.
    """

    frames: list[np.ndarray]
    rises: list[np.ndarray]
    pain: float


def fit_calm(people: Sequence[Sequence[Example]], task: Task) -> Arrays:
    """A linear scorer of unreferenced rows, under which these people's usual calm face scores 0."""
    rows, bags, levels = stacked_bags([example for own in people for example in own])
    if not bags:
        return {"calm_scorer": np.zeros(rows.shape[1] + 1), "highest_level": np.array(1.0)}
    sharpness = 0 if task.labelling.label_means == "overall" else SHARPNESS
    regression = BagRegression(rows, bags, levels, balancing_weights(levels, BALANCE))
    scorer = regression.solve(sharpness, PENALTY)
    # The strong penalty keeps identity out, but shrinks the scores too: stretch them back to levels.
    covariance = np.cov(regression.pooled(scorer, sharpness), levels, ddof=0, aweights=regression.weights)
    scorer *= np.clip(covariance[0, 1] / (covariance[0, 0] + 1e-9), 1, MOST_STRETCH)
    highest = levels.max() or 1.0
    scorer[-1] -= np.median([calmest(scorer, [e.features for e in own], highest)[2] for own in people])
    return {"calm_scorer": scorer, "highest_level": np.array(highest)}


def find_calm(fitted: Arrays, videos: Sequence[Video], rows: Sequence[np.ndarray]) -> Calm:
    """From the unreferenced rows of one person's videos."""
    highest = float(fitted["highest_level"])
    rises, frames, level = calmest(fitted["calm_scorer"], rows, highest)
    if any(video.known_calm for video in videos):
        frames = [np.full(len(own), video.known_calm) for video, own in zip(videos, rows, strict=True)]
        rest = np.concatenate(rises)[np.concatenate(frames)].mean()
        return Calm(frames, [own - rest for own in rises], 0)
    rise = np.quantile(np.concatenate(rises), 0.99)
    # Some faces look pained at rest, so one that rises far is taken to have started calm, unless it began plainly
    # pained. A steady face is taken at its looks, since missing pain is the worse mistake.
    steady = np.interp(rise / highest, TELLING_RISE, (1, 0))
    pained = np.interp(level / highest, TELLING_LOOKS, (0, 1))
    return Calm(frames, rises, float(max(steady, pained) * max(min(level, highest - rise), 0)))


def calmest(
    scorer: np.ndarray, rows: Sequence[np.ndarray], highest: float
) -> tuple[list[np.ndarray], list[np.ndarray], float]:
    """Each video's rises and calm rows, and the calm rows' mean score."""
    scores = [uniform_filter1d(linear_scores(scorer, own), SMOOTHED_FRAMES) for own in rows]
    every, band = np.concatenate(scores), CALM_BAND * highest
    # Where only a moment is calm, the calmest fifth reaches into the pain.
    lowest, low = np.quantile(every, [LOWEST_SHARE, CALMEST_SHARE])
    limit = min(low, lowest + band) + band
    level = float(every[every <= limit].mean())
    return [own - level for own in scores], [own <= limit for own in scores], level
