"""Multiple-instance regression."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.bag_regression import BagRegression, linear_scores
from zoo_data.examples import Example, balancing_weights, stacked_bags
from zoo_data.system.options import OneOrMore, Share, as_list


@register(
    "mir",
    paper="Hsu, Lin and Chuang 2014",
    supervision=("window", "interval"),
    departures="A linear scorer under a smooth maximum, as later pain papers use it; unverified against the original.",
)
class MIR(SolvedMethod):
    """A frame's score is linear in its features, and a bag's smooth maximum must match its label.

    Args:
        sharpness: How close the smooth maximum is to the plain one, for each level. Validation picks one.
        penalty: Weights of the ridge penalty. Validation picks one.
        balance: 1 gives all levels the same weight in the loss, and 0 all bags.
    """

    def __init__(
        self,
        sharpness: OneOrMore[PositiveFloat] = (1.0, 5.0, 20.0),
        penalty: OneOrMore[PositiveFloat] = (0.01, 0.1, 1.0),
        balance: Share = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sharpness, self.penalty, self.balance = as_list(sharpness), as_list(penalty), balance

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        rows, bags, levels = stacked_bags(examples)
        regression = BagRegression(rows, bags, levels, balancing_weights(levels, self.balance))
        by_mean = self.task.labelling.label_means == "overall"
        for sharpness, penalty in product([0.0] if by_mean else self.sharpness, self.penalty):
            yield {"sharpness": sharpness, "penalty": penalty}, {"coefficients": regression.solve(sharpness, penalty)}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        return linear_scores(solution["coefficients"], features)
