"""A linear SVM on the shape and the warped appearance of an active appearance model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.warped import WarpedProjection
from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.samples import bag_centres, labelled_frames
from lightning_zoo.solvers.svm import Multiclass, decode, fit_svm, sides
from zoo_data.examples import Example
from zoo_data.system.options import OneOrMore, as_list


@register(
    "aam_svm",
    paper="Ashraf et al. 2009",
    supervision=("frame", "interval", "window"),
    departures="Landmarks replace AAM fitting; ordinal SVMs give levels in place of pain or no pain.",
)
class AAMSVM(SolvedMethod):
    """Faces are warped onto the training people's mean shape, and a linear SVM for each level reads shape and look.

    Args:
        c: Costs of a margin error, for rows of unit mean square length. Validation picks one.
        multiclass: Each level against the rest, or against all below it, which gives a graded score.
        centres: Without frame labels, a bag becomes this many k-means centres that inherit its label.
        samples: Most training frames or centres, shared evenly among levels.
    """

    def __init__(
        self,
        c: OneOrMore[PositiveFloat] = (0.1, 1.0, 10.0, 100.0),
        multiclass: Multiclass = "ordinal",
        centres: PositiveInt = 20,
        samples: PositiveInt = 3000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.c, self.multiclass, self.centres, self.samples = as_list(c), multiclass, centres, samples

    def make_encoder(self) -> Encoder:
        encoder = FrameEncoder(self.features, self.task)
        encoder.projection = WarpedProjection(self.features, self.task.crop.size)
        return encoder

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        if self.task.supervision == "frame":
            sample = labelled_frames(examples, self.samples)
        else:
            sample = bag_centres(examples, self.centres, self.samples)
        classes, levels = sample.classes()
        scaled = sample.rows / (np.mean(np.sum(sample.rows**2, axis=1)) or 1)
        gram = scaled @ sample.rows.T
        for c in self.c:
            duals, intercepts = zip(*(fit_svm(gram, side, c) for side in sides(classes, self.multiclass)), strict=True)
            weights = scaled.T @ np.column_stack(duals)
            yield {"C": c}, {"weights": weights, "intercepts": np.array(intercepts), "levels": levels}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        return decode(features @ solution["weights"] + solution["intercepts"], solution["levels"], self.multiclass)
