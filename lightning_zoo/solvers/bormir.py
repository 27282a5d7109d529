"""Linear regression from the labels at the two ends of segments, through the relevance of each frame to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lightning_zoo.solvers.bag_regression import linear_scores
from lightning_zoo.solvers.box_qp import BoxProgrammes

VALLEY_WEIGHT = 0.5
FLAT_SMOOTHING = 5.0
TOLERANCE = 1e-3


class Segment(NamedTuple):
    """Frames in order from a valley to a peak."""

    features: np.ndarray
    valley: float
    peak: float

    @property
    def flat(self) -> bool:
        return self.peak == self.valley


@dataclass
class Problem:
    """A segment's relevance to its peak, a, sums to 1 and rises unless the segment is flat. That to its valley is
    c = 2/n - a. Neither is negative. The penalties are the paper's rho, gamma and eta.
    """

    segments: Sequence[Segment]
    score_smoothing: float
    relevance_smoothing: float
    increment_penalty: float

    def __post_init__(self) -> None:
        dimensions = self.segments[0].features.shape[1]
        self.roughness = np.zeros((dimensions + 1, dimensions + 1))
        for segment in self.segments:
            changes = np.diff(segment.features.astype(float), axis=0)
            self.roughness[:-1, :-1] += (FLAT_SMOOTHING if segment.flat else 1) * changes.T @ changes

    def uniform(self) -> list[np.ndarray]:
        return [np.full(len(segment.features), 1 / len(segment.features)) for segment in self.segments]

    def alternate(
        self, relevances: list[np.ndarray], penalty: float, rounds: int
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """The weights and relevances after each round, until the weights settle."""
        weights = self.best_weights(relevances, penalty)
        for _ in range(rounds):
            relevances = self.best_relevances(weights)
            before, weights = weights, self.best_weights(relevances, penalty)
            yield weights, relevances
            if np.linalg.norm(weights - before) <= TOLERANCE * np.linalg.norm(before):
                return

    def best_weights(self, relevances: Sequence[np.ndarray], penalty: float) -> np.ndarray:
        ends = [np.stack([a, 2 / len(a) - a]) @ own.features for own, a in zip(self.segments, relevances, strict=True)]
        rows = np.pad(np.concatenate(ends), ((0, 0), (0, 1)), constant_values=1)
        weighted = rows.T * np.tile([1, VALLEY_WEIGHT], len(ends))
        gram = weighted @ rows + self.score_smoothing * self.roughness + penalty * np.eye(rows.shape[1])
        return np.linalg.solve(gram, weighted @ np.ravel([(own.peak, own.valley) for own in self.segments]))

    def best_relevances(self, weights: np.ndarray) -> list[np.ndarray]:
        found = {}
        for flat in {segment.flat for segment in self.segments}:
            numbers = [number for number, segment in enumerate(self.segments) if segment.flat == flat]
            parts = [self._programme(self.segments[number], weights) for number in numbers]
            stiffness, links, forms, targets = map(np.hstack, zip(*parts, strict=True))
            sizes = np.array([len(part[0]) for part in parts])
            solved = BoxProgrammes(sizes, stiffness, flat / 2, links, 1 + VALLEY_WEIGHT, forms, targets).solve()
            for number, x in zip(numbers, np.split(solved, sizes.cumsum()[:-1]), strict=True):
                rise = x if flat else x.cumsum()[:-1]
                found[number] = 2 / len(rise) * rise
        return [found[number] for number in range(len(self.segments))]

    def _programme(self, segment: Segment, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        """The variables, as multiples of 2/n, are a itself if flat, and else its n + 1 steps from 0 up to 2/n."""
        scores = linear_scores(weights, segment.features)
        frames, mean = len(scores), scores.mean()
        scale = 2 / frames
        # As c follows from a, the errors at both ends make one square in a's mean score.
        aim = (segment.peak - mean + VALLEY_WEIGHT * (mean - segment.valley)) / (1 + VALLEY_WEIGHT)
        forms = scale * np.stack([scores - mean, np.ones(frames)])
        smoothing, increments = 2 * self.relevance_smoothing * scale**2, self.increment_penalty * scale**2
        if segment.flat:
            links = np.append(np.full(frames - 1, smoothing), 0)
            return np.full(frames, 2 * increments), links, forms, np.array([[aim], [1]])
        stiffness = np.full(frames + 1, smoothing + 2 * increments)
        stiffness[[0, -1]] = increments
        by_step = np.zeros((3, frames + 1))
        by_step[:2, :-1], by_step[2] = forms[:, ::-1].cumsum(axis=1)[:, ::-1], 1
        return stiffness, np.zeros(frames + 1), by_step, np.array([[aim], [1], [1]])
