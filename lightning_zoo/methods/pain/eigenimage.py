"""Eigenimages: the nearest training face in the space of principal components."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import PositiveInt
from sklearn.metrics.pairwise import euclidean_distances

from lightning_zoo.features.raw import chunks
from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.samples import labelled_frames
from zoo_data.examples import Example
from zoo_data.system.options import OneOrMore, Share, as_list


@register(
    "eigenimage",
    paper="Monwar, Rezaei and Prkachin 2006",
    supervision=("frame",),
    departures="An oval replaces skin detection, and validation may average neighbours; unverified against the paper.",
)
class Eigenimage(SolvedMethod):
    """A frame takes the level of the training frames that lie nearest, among the leading eigenimages.

    Args:
        variance: Share of the features' variance that the eigenimages keep.
        neighbours: Training frames whose mean level a frame takes. The paper has 1. Validation picks one.
        face_weight: Weight of the face itself beside its change from the calm reference. Validation picks one.
        samples: Most training frames to keep, shared evenly among levels.
    """

    def __init__(
        self,
        variance: Share = 0.95,
        neighbours: OneOrMore[PositiveInt] = (1, 30),
        face_weight: OneOrMore[Share] = (0.0, 0.3),
        samples: PositiveInt = 1200,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.variance, self.samples = variance, samples
        self.neighbours, self.face_weight = as_list(neighbours), as_list(face_weight)

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        sample = labelled_frames(examples, self.samples)
        for face_weight in self.face_weight if self.features.reference else [1.0]:
            axes = sample.principal_axes(self.variance, face_weight)
            gallery = {"axes": axes, "gallery": (sample.rows @ axes).astype(np.float32), "levels": sample.levels}
            for count in np.unique(np.minimum(self.neighbours, len(sample.levels))).tolist():
                yield {"face weight": face_weight, "neighbours": count}, gallery | {"neighbours": np.array(count)}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        gallery, count, levels = solution["gallery"].astype(float), int(solution["neighbours"]), []
        for rows in chunks(features):
            distances = euclidean_distances(rows @ solution["axes"], gallery, squared=True)
            nearest = distances.argpartition(count - 1, axis=1)[:, :count]
            levels.append(solution["levels"][nearest].mean(axis=1))
        return np.concatenate(levels)
