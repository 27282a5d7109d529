"""BORMIR: bilateral ordinal relevance multi-instance regression."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.bag_regression import linear_scores
from lightning_zoo.solvers.bormir import Problem, Segment
from zoo_data.errors import InputError
from zoo_data.examples import Example
from zoo_data.system.options import OneOrMore, as_list


@register(
    "bormir",
    paper="Zhang, Zhao, Dong, Hu and Ji 2018",
    supervision=("peaks",),
    departures="Shared features in place of landmarks; any segment with equal ends counts as flat.",
)
class BORMIR(SolvedMethod):
    """A linear score, learnt from the labels at peaks and valleys and from the order of the frames between them.

    Args:
        penalty: Weights of the squared parameters (the paper's lambda), for validation to choose among.
        score_smoothing: Weights of the change in score from frame to frame (rho), likewise.
        relevance_smoothing: Weight of the change in relevance from frame to frame (gamma).
        increment_penalty: Weight of the squared steps that make up the relevances (eta).
        rounds: The most alternations between weights and relevances for each setting.
    """

    def __init__(
        self,
        penalty: OneOrMore[PositiveFloat] = (500.0, 50.0, 5.0),
        score_smoothing: OneOrMore[NonNegativeFloat] = (0.3, 0.03),
        relevance_smoothing: NonNegativeFloat = 1.0,
        increment_penalty: PositiveFloat = 1.0,
        rounds: PositiveInt = 20,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.penalty, self.score_smoothing, self.rounds = (
            sorted(as_list(penalty), reverse=True),
            as_list(score_smoothing),
            rounds,
        )
        self.relevance_smoothing, self.increment_penalty = relevance_smoothing, increment_penalty

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        segments = [segment for example in examples for segment in segments_of(example)]
        if not segments:
            raise InputError("bormir needs labelled peaks and valleys, but none in the training videos shows a face.")
        for smoothing in self.score_smoothing:
            problem = Problem(segments, smoothing, self.relevance_smoothing, self.increment_penalty)
            relevances = problem.uniform()
            for penalty in self.penalty:
                for latest in problem.alternate(relevances, penalty, self.rounds):
                    weights, relevances = latest
                yield {"penalty": penalty, "smoothing": smoothing}, {"weights": weights}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        return linear_scores(solution["weights"], features)


def segments_of(example: Example) -> Iterator[Segment]:
    """From each labelled frame to the next, lower end first. One that has no neighbour is a segment by itself."""
    levels, timeline = example.levels, example.video.timeline
    # A turn made without a face, as when someone in pain looks away, breaks the order of the frames around it.
    turns = np.flatnonzero(~np.isnan(example.video.labels))
    ticks = np.array([timeline.ticks_of(range(frame, frame + 1)).start for frame in turns], int)
    breaks = timeline.has_face.cumsum()[ticks[~timeline.has_face[ticks]]]
    labelled = np.flatnonzero(~np.isnan(levels))
    for run in np.split(labelled, np.searchsorted(labelled, breaks)):
        for first, last in pairwise(run if len(run) > 1 else run.repeat(2)):
            frames = example.features[first : last + 1]
            valley, peak = sorted(levels[[first, last]])
            yield Segment(frames if levels[first] <= levels[last] else frames[::-1], valley, peak)
