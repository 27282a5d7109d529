"""MILBoost: multiple-instance boosting of decision stumps, with frames as instances."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.milboost import Booster, margins_of, probabilities
from zoo_data.examples import Example, stacked_bags

STAGES = 4


@register(
    "milboost",
    paper="Sikka, Dhall and Bartlett 2014",
    supervision=("window", "interval"),
    departures="Instances are frames, not segments; no bagging; by default one classifier for each step of the scale.",
)
class MILBoost(SolvedMethod):
    """Boosted stumps give each frame a probability, and a bag's is a soft maximum of its frames'.

    Args:
        rounds: The most stumps in a classifier. Validation chooses among this, its half, quarter and eighth.
        labels: One classifier for each step of the scale, whose probabilities add up to the level; or the
            published single one for any pain at all, whose probability is stretched over the scale.
    """

    models_maximum = True

    def __init__(
        self, rounds: PositiveInt = 200, labels: Literal["ordinal", "binary"] = "ordinal", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.rounds, self.labels = rounds, labels

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        rows, bags, levels = stacked_bags(examples)
        booster = Booster(rows, bags)
        stumps = np.array([list(islice(booster.stumps(own), self.rounds)) for own in self.targets(levels)])
        for rounds in sorted({max(1, self.rounds >> halvings) for halvings in range(STAGES)}):
            yield {"rounds": rounds}, {"stumps": stumps[:, :rounds]}

    def targets(self, levels: np.ndarray) -> np.ndarray:
        """(classifier, bag). A level between two whole ones has climbed that share of the step."""
        if self.labels == "binary":
            return (levels[None] > 0).astype(float)
        return (levels - np.arange(self.task.scale.levels - 1)[:, None]).clip(0, 1)

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        chances = [probabilities(margins_of(stumps, features)) for stumps in solution["stumps"]]
        return np.mean(chances, axis=0) * (self.task.scale.levels - 1)
