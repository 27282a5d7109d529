"""A person's calm face, for every method that compares frames with one.

It starts from the median of all the person's frames, which a covered or odd stretch hardly moves. That face may be in
pain, so two kinds of evidence say how much: how it looks, and where the other frames lie from it, since faces rest at
calm far more often than at any other level. No label of the person is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from lightning_zoo.solvers.arrays import Arrays
from zoo_data.labels.videos import Video

SMOOTHED_SECONDS, LEAST_SMOOTHING = 0.08, 0.5
# Frames of one video are much alike, so a video of this length or more counts as only this many observations.
TELLING_SECONDS, OBSERVATIONS = 6.0, 1.5
ODD_SHARE = 0.02  # of frames that may score anything, such as those of a covered face
# Another camera or light shifts how every face looks. So beyond this distance from the training footage, the error of
# looks is taken to grow by this power of the distance, and a short video's own frames count for more.
FAMILIAR, DISTRUST = 0.9, 4
TAIL = 0.05
# As shares of the highest level in training:
LEVELS_TRIED = np.linspace(-0.5, 1.25, 176)
CALM_BAND = 0.15
QUANTILES = (np.arange(32) + 0.5) / 32
LOOKS_ALONE = "looks alone"


@dataclass(frozen=True)
class Calm:
    """`face` is the row of the calm face, and `doubt` says by how much all levels could be lower and higher.

    `levels` holds each video's rows on a simple linear scale from that face.
    """

    face: np.ndarray
    doubt: np.ndarray
    levels: list[np.ndarray]
    highest: float

    def compared_with(self, videos: Sequence[Video]) -> str:
        if any(video.known_calm for video in videos):
            return "the reference"
        if self.calmest()[1] > CALM_BAND * self.highest or sum(map(len, self.levels)) == 1:  # no frame is calm
            return LOOKS_ALONE
        return "the person's other videos" if len(videos) > 1 else "itself"

    def calmest(self) -> tuple[list[np.ndarray], float]:
        """A mark on each video's calmest rows, and the level that even those hold."""
        every = np.concatenate(self.levels)
        level = max(float(np.quantile(every, 0.1)), 0)
        distance = max(CALM_BAND * self.highest, np.abs(every - level).min())
        return [np.abs(own - level) <= distance for own in self.levels], level


def basis(compared_with: str) -> str:
    """As part of a sentence."""
    return f"by {compared_with}" if compared_with == LOOKS_ALONE else f"compared with {compared_with}"


def smoothed(rows: np.ndarray, fps: float) -> np.ndarray:
    return gaussian_filter1d(rows, max(SMOOTHED_SECONDS * fps, LEAST_SMOOTHING), axis=0)


def find_calm(fitted: Arrays, videos: Sequence[Video], rows: Sequence[np.ndarray], fps: float) -> Calm:
    """From the unreferenced rows of one person's videos, and the arrays of `fit_calm`."""
    known = [own for video, own in zip(videos, rows, strict=True) if video.known_calm]
    median = np.median(np.concatenate(known or rows), axis=0)
    rises = [smoothed(own @ fitted["rise"] - median @ fitted["rise"], fps) for own in rows]
    level, doubt = (0.0, np.zeros(2)) if known else _level_of(median, rises, fitted, fps, _distance_of(videos))
    face = median - np.float32(level) * fitted["change_per_level"]
    return Calm(face, doubt, [own + level for own in rises], float(fitted["highest"]))


def _distance_of(videos: Sequence[Video]) -> float:
    return float(np.median([video.distance for video in videos]))


def _level_of(
    median: np.ndarray, rises: list[np.ndarray], fitted: Arrays, fps: float, distance: float
) -> tuple[float, np.ndarray]:
    """The median of what the level of the median face could be, and how much lower and higher."""
    levels, distrust = LEVELS_TRIED * fitted["highest"], max(distance / FAMILIAR, 1) ** DISTRUST
    looks = median @ fitted["looks"][:-1] + fitted["looks"][-1]
    evidence = -0.5 * ((levels - looks) / (distrust * fitted["looks_error"])) ** 2
    for own in rises:
        weight = OBSERVATIONS * min(np.sqrt(distrust) * len(own) / fps / TELLING_SECONDS, 1)
        evidence += weight * np.log(_how_usual(levels[:, None] + np.quantile(own, QUANTILES), fitted)).mean(axis=1)
    chances = np.exp(evidence - evidence.max())
    lowest, level, highest = np.interp([TAIL, 0.5, 1 - TAIL], (chances.cumsum() - chances / 2) / chances.sum(), levels)
    # Part of this spread is the noise of single frames, which is no doubt about the calm face.
    return float(level), (np.array([level - lowest, highest - level]) - fitted["noise"] / 2).clip(0)


def _how_usual(levels: np.ndarray, fitted: Arrays) -> np.ndarray:
    """The density of a frame's level: a peak at 0 and a plateau up to the highest, both blurred by noise."""
    noise, share, highest = fitted["noise"], fitted["calm_share"], fitted["highest"]
    peak = np.exp(-0.5 * (levels / noise) ** 2) / (noise * np.sqrt(2 * np.pi))
    plateau = expit(1.7 * levels / noise) * expit(0.85 * (highest - levels) / noise) / highest
    return share * peak + (1 - share) * plateau + ODD_SHARE / highest
