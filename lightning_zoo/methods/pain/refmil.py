"""Referenced multiple-instance learning."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import PositiveFloat
from threadpoolctl import threadpool_limits

from lightning_zoo.features.calm import smoothed
from lightning_zoo.features.calm_fit import stack_labelled
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.options import Features
from lightning_zoo.features.projection import FaceProjection
from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.bag_regression import linear_scores
from lightning_zoo.solvers.intervals import level_interval, score_ranges
from lightning_zoo.solvers.ridge import Ridge
from zoo_data.errors import InputError
from zoo_data.examples import Example
from zoo_data.labels.videos import Video
from zoo_data.system.options import OneOrMore, as_list

FACE = Features("face")
FOLDS = 3
PENALTY_SCALE = 0.1
# In spreads of calm frames' scores: up to the first a score reads as 0, and from the second as itself.
CALM_SCORES, CLEAR_SCORES = 1.1, 2.75


@register("refmil", paper="this project", supervision=("window", "interval"))
class RefMIL(SolvedMethod):
    """A frame's level is linear in how it looks and how it differs from the calm face, and has a 90 % interval.

    Args:
        penalty: Weights of the ridge penalty, in tenths of a feature's variance. Validation picks one.
        flow: Add the skin's optical flow to the features `face`.
        smooth: Average over neighbouring frames.
        bounds: In training, no frame may score above a bag that holds it.
        features: What describes a frame.
    """

    encoder: FrameEncoder

    def __init__(
        self,
        penalty: OneOrMore[PositiveFloat] = (1.0,),
        flow: bool = False,
        smooth: bool = True,
        bounds: bool = True,
        features: Features = FACE,
    ) -> None:
        super().__init__(features)
        if not self.features.reference or (flow and self.features.kind != "face"):
            raise InputError("refmil needs --model.features.reference true and, with --model.flow, the kind face.")
        self.penalty, self.flow, self.smooth, self.bounds = as_list(penalty), flow, smooth, bounds

    def make_encoder(self) -> FrameEncoder:
        encoder = FrameEncoder(self.features, self.task)
        if self.flow:
            encoder.projection = FaceProjection(self.features, self.task.crop.size, flow=True)
        return encoder

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        rows, owners, guess = stack_labelled(examples, self.task, self.smooth)
        folds = np.unique([example.video.subject for example in examples], return_inverse=True)[1][owners] % FOLDS
        rise, top = self.encoding["calm.rise"], self.task.scale.levels - 1
        ridge, calm = Ridge(rows, folds), guess.inherited() <= 0
        for penalty in self.penalty:
            levels = guess.shaped_by(rows[:, : len(rise)] @ rise, self.bounds)
            levels = guess.shaped_by(linear_scores(ridge.solve(levels, PENALTY_SCALE * penalty), rows), self.bounds)
            coefficients, unseen = ridge.calibrated(levels, PENALTY_SCALE * penalty)
            noise = np.sqrt(2 * np.mean(unseen[calm].clip(0) ** 2)) if calm.any() else 0
            clear = min(CLEAR_SCORES * noise, top / 2)
            readout = np.array([[clear * CALM_SCORES / CLEAR_SCORES, clear, top], [0, clear, top]])
            ranges = score_ranges(guess.labels, guess.peaks(unseen), unseen[calm], top)
            ranges = ranges if len(np.unique(folds)) == FOLDS else np.empty((2, 0))  # fewer people tell too little
            yield {"penalty": penalty}, {"coefficients": coefficients, "readout": readout, "ranges": ranges}

    def _linear(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        scores = linear_scores(solution["coefficients"], features)
        return smoothed(scores, self.task.fps) if self.smooth else scores

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        return np.interp(self._linear(solution, features), *solution["readout"])

    def score_videos(self, videos: Sequence[Video]) -> list[np.ndarray]:
        levels = {video: np.full((3, len(video.timeline)), np.nan) for video in videos}
        if shown := [video for video in videos if video.timeline.has_face.any()]:
            with threadpool_limits(1):
                encoded, calm = self.encoder.encode_with_calm(self.encoding, shown)
                for video, rows in zip(shown, encoded, strict=True):
                    levels[video][:, video.timeline.has_face] = self._with_interval(rows, calm.doubt)
        return [levels[video] for video in videos]

    def _with_interval(self, rows: np.ndarray, doubt: np.ndarray) -> list[np.ndarray]:
        solution, top = self.solution, self.task.scale.levels - 1
        lower, upper = level_interval(solution["ranges"], self._linear(solution, rows), doubt, top)
        scores = self.score(solution, rows)
        return [scores, np.minimum(lower, scores), np.maximum(upper, scores)]
