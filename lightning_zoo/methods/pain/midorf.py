"""MI-DORF: multi-instance dynamic ordinal random fields."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from lightning_zoo.methods.solved import Setting, SolvedMethod
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.midorf import LONGEST_CHAIN, Field, fields, marginals
from zoo_data.examples import Example
from zoo_data.system.options import OneOrMore, as_list


@register(
    "midorf",
    paper="Ruiz, Rudovic, Binefa and Pantic 2016",
    supervision=("window", "interval"),
    departures="Starts from a MIR fit; thins windows; cuts long bags to their peak; scores videos in pieces.",
)
class MIDORF(SolvedMethod):
    """Frames have hidden ordinal levels that form a chain, and the highest of them is the bag's label.

    Args:
        penalty: Weights of the squared parameters, for validation to choose among.
        iterations: The most L-BFGS iterations for each penalty.
    """

    models_maximum = True

    def __init__(
        self,
        penalty: OneOrMore[PositiveFloat] = (30.0, 10.0, 1.0),
        iterations: PositiveInt = 150,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.penalty, self.iterations = sorted(as_list(penalty), reverse=True), iterations

    def solutions(self, examples: Sequence[Example]) -> Iterator[tuple[Setting, Arrays]]:
        chosen = [(example.features[rows], level) for example in examples for rows, level in thinned(example.bags)]
        bags, labels = [bag for bag, _ in chosen], np.array([level for _, level in chosen])
        path = fields(bags, labels, self.task.scale.levels, self.penalty, self.iterations)
        longest = min(max(map(len, bags)), LONGEST_CHAIN)
        for penalty, field in zip(self.penalty, path, strict=True):
            yield {"penalty": penalty}, field._asdict() | {"longest_bag": np.array(longest)}

    def score(self, solution: Arrays, features: np.ndarray) -> np.ndarray:
        # A bag's level draws all of its frames towards it, which was only learnt for bags up to this length.
        pieces = np.array_split(features, ceil(len(features) / solution["longest_bag"]))
        field = Field(*(solution[name] for name in Field._fields))
        return np.concatenate(marginals(field, pieces)).argmax(axis=1)


def thinned(bags: Sequence[tuple[slice, float]]) -> list[tuple[slice, float]]:
    """Without bags that mostly repeat the last one kept: each costs a pass of its own, and says little that is new."""
    kept: list[tuple[slice, float]] = []
    for rows, level in bags:
        last = kept[-1][0] if kept else slice(0, 0)
        shared = min(rows.stop, last.stop) - max(rows.start, last.start)
        if 2 * shared <= max(rows.stop - rows.start, last.stop - last.start) or level != kept[-1][1]:
            kept.append((rows, level))
    return kept
