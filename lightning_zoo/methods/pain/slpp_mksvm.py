"""Supervised locality preserving projections, then an SVM that learns its mix of kernels."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from lightning_zoo.features.raw import chunks
from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.samples import labelled_frames
from lightning_zoo.solvers.slpp import locality_preserving_directions, same_class_affinity
from lightning_zoo.solvers.svm import Multiclass, decode, fit_multiple_kernels, kernel_bank, median_distance, sides
from zoo_data.examples import Example
from zoo_data.system.options import OneOrMore, Share, as_list


@register(
    "slpp_mksvm",
    paper="Zhang and Xia 2011",
    supervision=("frame",),
    departures="Textbook SLPP and multiple-kernel SVMs, ordinal by default; unverified against the original.",
)
class SLPPMKSVM(SolvedMethod):
    """Frames are projected so that neighbours of one level stay close, and each level's SVM weighs five kernels.

    Args:
        variance: Share of the features' variance that principal components keep, ahead of the projection.
        neighbours: Frames of its own level that each frame is kept close to. Validation picks one.
        dimensions: Most dimensions after the projection. Validation picks one.
        c: Costs of a margin error. Validation picks one.
        multiclass: Each level against the rest, or against all below it, which gives a graded score.
        samples: Most training frames, shared evenly among levels. Memory grows with its square.
    """

    def __init__(
        self,
        variance: Share = 0.98,
        neighbours: OneOrMore[PositiveInt] = (5, 200),
        dimensions: OneOrMore[PositiveInt] = (5, 30),
        c: OneOrMore[PositiveFloat] = (1.0, 10.0),
        multiclass: Multiclass = "ordinal",
        samples: PositiveInt = 1200,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.variance, self.neighbours, self.dimensions = variance, as_list(neighbours), as_list(dimensions)
        self.c, self.multiclass, self.samples = as_list(c), multiclass, samples

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        sample = labelled_frames(examples, self.samples)
        classes, levels = sample.classes()
        mean, axes = sample.rows.mean(axis=0), sample.principal_axes(self.variance)
        reduced = (sample.rows - mean) @ axes
        for neighbours, dimensions in product(self.neighbours, self.dimensions):
            affinity = same_class_affinity(reduced, classes, neighbours)
            directions = locality_preserving_directions(reduced, affinity)[:, :dimensions]
            directions /= median_distance(reduced @ directions)
            projection = {"mean": mean, "axes": axes @ directions, "levels": levels}
            for c, machines in zip(self.c, self._machines(reduced @ directions, classes), strict=True):
                yield {"neighbours": neighbours, "dimensions": directions.shape[1], "C": c}, projection | machines

    def _machines(self, points: np.ndarray, classes: np.ndarray) -> Iterator[Arrays]:
        grams = kernel_bank(points, points)
        sizes = np.array([gram.diagonal().mean() or 1 for gram in grams])
        grams /= sizes[:, None, None]
        for c in self.c:
            fits = [fit_multiple_kernels(grams, side, c) for side in sides(classes, self.multiclass)]
            duals = np.column_stack([machine.dual for _, machine in fits])
            support = duals.any(axis=1)
            yield {
                "support": points[support],
                "duals": duals[support],
                "kernel_weights": np.column_stack([weights / sizes for weights, _ in fits]),
                "intercepts": np.array([machine.intercept for _, machine in fits]),
            }

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        decisions = []
        for rows in chunks(features):
            kernels = kernel_bank((rows - solution["mean"]) @ solution["axes"], solution["support"])
            decisions.append((kernels @ solution["duals"] * solution["kernel_weights"][:, None]).sum(axis=0))
        return decode(np.concatenate(decisions) + solution["intercepts"], solution["levels"], self.multiclass)
