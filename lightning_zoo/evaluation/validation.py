"""A run's validation score beside that of a constant."""

import math
from dataclasses import dataclass

from lightning_zoo.evaluation.metrics import defined
from lightning_zoo.evaluation.statistics import MEASURES

HEADINGS = {f"val/{name}": measure.heading for name, measure in MEASURES.items()} | {"val/loss": "loss"}
# Scores are logged in single precision, which must not break a tie.
TIE = 1e-6


def better(monitor: str) -> str:
    """Which way a score improves."""
    return "min" if monitor.endswith(("mae", "loss", "eer")) else "max"


@dataclass(frozen=True)
class Constant:
    """What always giving the same answer scores on the validation people, by the measure that a run watches."""

    monitor: str
    score: float

    def __post_init__(self) -> None:
        if self.monitor not in HEADINGS or not math.isfinite(self.score):
            raise ValueError("its constant's score is not valid")

    def is_beaten_by(self, score: float) -> bool:
        """An undefined score beats nothing."""
        lead = self.score - score if better(self.monitor) == "min" else score - self.score
        return lead > TIE * max(1, abs(self.score))

    def warning(self, score: float, name: str = "This run") -> str | None:
        if self.is_beaten_by(score):
            return None
        own = "undefined" if defined(score) is None else f"{score:z.3f}"
        return (
            f"{name} does not beat a constant answer on its validation people ({HEADINGS[self.monitor]} {own}, "
            f"against {self.score:z.3f} for the constant). Do not rely on its scores."
        )
