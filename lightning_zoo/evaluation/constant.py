"""The baseline that gives everyone the same answer, and whether a run beats it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import FiniteFloat

from lightning_zoo.evaluation.measures import MONITORS
from lightning_zoo.evaluation.metrics import Scores

# Scores are logged in single precision, which must not break a tie.
TIE = 1e-6


def with_constant(table: pd.DataFrame, prediction: float, score: Any = 0.0) -> pd.DataFrame:
    """A table of predictions, as the constant would fill the same rows."""
    scores = {column: score for column in table.columns if column.startswith("score")}
    return table.assign(
        **scores, **({"prediction": table["prediction"] * 0 + prediction} if "prediction" in table else {})
    )


@dataclass(frozen=True)
class Validation:
    """A run's score on its validation people by the measure that it watches, and the constant's, where known."""

    monitor: str = ""
    score: FiniteFloat | None = None
    constant: FiniteFloat | None = None
    scores: Scores = field(default_factory=dict)  # by all measures

    def __post_init__(self) -> None:
        if self.constant is not None and self.monitor not in MONITORS:
            raise ValueError("its constant's score is not valid")

    @classmethod
    def of(cls, monitor: str, scores: Scores, constant: Scores) -> Self:
        name = monitor.removeprefix("val/")
        if monitor not in MONITORS:  # a plug-in's own
            return cls(monitor, scores[name], None, scores)
        # A constant does not correlate, so there chance stands in for it.
        return cls(monitor, scores[name], 0.0 if MONITORS[monitor].shape == "correlation" else constant[name], scores)

    def warning(self, name: str = "This run") -> str | None:
        """If it is known not to beat the constant. An undefined score beats nothing."""
        if self.constant is None:
            return None
        measure, score = MONITORS[self.monitor], np.nan if self.score is None else self.score
        if (self.constant - score if measure.lower_is_better else score - self.constant) > TIE * max(
            1, abs(self.constant)
        ):
            return None
        own = "undefined" if self.score is None else f"{score:z.3f}"
        return (
            f"{name} does not beat a constant answer on its validation people ({measure.heading} {own}, "
            f"against {self.constant:z.3f} for the constant). Do not rely on its scores."
        )
