"""Score the action units of coded stills."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lightning_zoo.evaluation.class_metrics import unit_scores
from lightning_zoo.evaluation.class_tables import unit_table
from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.runs.folder import write_csv
from zoo_data.takes import Take
from zoo_data.terminal import progress_bar


def score_units(method: ActionUnits, takes: Sequence[Take], out: Path) -> dict[str, Any]:
    with progress_bar() as bar:
        probabilities = method.probabilities(bar.track(takes, description="Scoring"))
    table = unit_table(takes, probabilities, method.task)
    out.mkdir(parents=True, exist_ok=True)
    write_csv(table, out / "predictions.csv")
    baseline = {"value": 0, "pooled": unit_scores(table.assign(score=0))["pooled"]}
    frames = {"count": len(probabilities), **unit_scores(table), "baseline": baseline}
    return {"people": table["subject"].nunique(), "frames": frames}
