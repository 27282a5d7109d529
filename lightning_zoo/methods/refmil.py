"""Referenced multiple-instance learning."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from jsonargparse.typing import PositiveFloat
from threadpoolctl import threadpool_limits

from lightning_zoo.features.change import CHANGE, DOUBT, HELD, ChangeEncoder
from lightning_zoo.features.encoder import Arrays, Encoder
from lightning_zoo.methods.solved import EncodedMethod, Setting
from lightning_zoo.registry import register
from lightning_zoo.solvers.bag_regression import BagRegression, linear_scores
from lightning_zoo.solvers.bounded_regression import BoundedRegression, sharpness_for
from lightning_zoo.solvers.intervals import level_interval, score_ranges
from zoo_data.examples import Example, stacked_bags
from zoo_data.labelled import Video

FOLDS = 3


@register("refmil", paper="this project", supervision=("window", "interval"))
class RefMIL(EncodedMethod):
    """A frame's level is linear in its change from the calm face, and comes with a 90 % interval.

    Args:
        penalty: Weights of the ridge penalty. Validation picks one.
        flow: Add the skin's optical flow to the change in edges.
        smooth: Average over neighbouring frames.
        bounds: No frame may score above a bag that holds it, and a bag at an end of the scale may overshoot it.
    """

    def __init__(
        self,
        penalty: Sequence[PositiveFloat] = (1.0,),
        flow: bool = True,
        smooth: bool = True,
        bounds: bool = True,
    ) -> None:
        super().__init__()
        self.penalty, self.flow, self.smooth, self.bounds = penalty, flow, smooth, bounds

    def make_encoder(self) -> Encoder:
        return ChangeEncoder(self.task, flow=self.flow, smooth=self.smooth)

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        changes, bags, levels = stacked_bags([replace(own, features=own.features[:, CHANGE]) for own in examples])
        sharpness, top = sharpness_for(bags, self.task), self.task.scale.levels - 1
        person = np.unique([example.video.subject for example in examples], return_inverse=True)[1]
        counts = [len(example.bags) for example in examples]
        folds = np.repeat(person % FOLDS, counts)
        # The change need only explain what the calm face does not hold already.
        added = (levels - np.repeat([example.features[0, HELD] for example in examples], counts)).clip(0)

        def solve(chosen: np.ndarray, penalty: float) -> Arrays:
            own = [bags[number] for number in np.flatnonzero(chosen)]
            if self.bounds:
                return {"coefficients": BoundedRegression(changes, own, added[chosen], top).solve(sharpness, penalty)}
            plain = BagRegression(changes, own, added[chosen], np.ones(len(own)))
            return {"coefficients": plain.solve(sharpness, penalty)}

        for penalty in self.penalty:
            unseen = np.full(len(bags), np.nan)
            for fold in np.unique(folds) if folds.any() else ():
                solution = solve(folds != fold, penalty)
                # Video by video, since scoring copies its rows in double precision.
                scores = np.concatenate([self.score(solution, example.features) for example in examples])[:, None]
                pooling = BagRegression(scores, bags, levels, np.ones(len(bags)))
                unseen[folds == fold] = pooling.pooled(np.array([1, 0]), sharpness)[folds == fold]
            ranges = score_ranges(levels[np.isfinite(unseen)], unseen[np.isfinite(unseen)], top)
            yield {"penalty": penalty}, solve(folds >= 0, penalty) | {"ranges": ranges}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        coefficients, held = solution["coefficients"], features[:, HELD]
        # The intercept sinks a calm face below 0, clear of the noise. A face that rests in pain must not sink.
        return linear_scores(coefficients, features[:, CHANGE]) + held + np.minimum(held, max(-coefficients[-1], 0))

    def estimate_videos(self, videos: Sequence[Video]) -> list[Arrays]:
        with threadpool_limits(1):
            encoded = {example.video: example.features for example in self._examples(videos)}
            return [self._estimate(video, encoded.get(video)) for video in videos]

    def _estimate(self, video: Video, rows: np.ndarray | None) -> Arrays:
        levels = np.full((3, len(video.timeline)), np.nan)
        if rows is not None:
            scores = self.score(self.solution, rows)
            interval = level_interval(self.solution["ranges"], scores, rows[:, DOUBT], self.task.scale.levels - 1)
            levels[:, video.timeline.has_face] = [scores, *interval]
        names = ("prediction", "lower", "upper")
        return {name: self.to_labels(video, own) for name, own in zip(names, levels, strict=True)}
