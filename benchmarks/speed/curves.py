"""When two ways of training reach the same validation score."""

from statistics import mean
from typing import NamedTuple

HEAD = ("seed", "training", "seconds to both runs' score", "best validation macro-MAE", "test PCC", "ICC(3,1)", "MAE")


class Curve(NamedTuple):
    seed: int
    readings: list[tuple[float, float]]  # seconds and validation macro-MAE, after each epoch
    test: dict[str, float | None]

    @property
    def best(self) -> float:
        return min(error for _, error in self.readings)


def race(windows: list[Curve], spans: list[Curve]) -> tuple[float, float, list[str]]:
    """Each side's mean seconds to the best score that both runs of a seed reach, and a table of the seeds."""
    seconds: dict[str, list[float]] = {"windows": [], "spans": []}
    table = ["", f"| {' | '.join(HEAD)} |", "|---" * len(HEAD) + "|"]
    for pair in zip(windows, spans, strict=True):
        goal = max(curve.best for curve in pair)
        for (name, times), curve in zip(seconds.items(), pair, strict=True):
            times.append(next(time for time, error in curve.readings if error <= goal))
            scores = [curve.best, *(curve.test[key] for key in ("pcc", "icc31", "mae"))]
            cells = " | ".join("undefined" if score is None else f"{score:.2f}" for score in scores)
            table.append(f"| {curve.seed} | {name} | {times[-1]:.0f} | {cells} |")
    return mean(seconds["windows"]), mean(seconds["spans"]), table
