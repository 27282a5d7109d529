"""metrics.json, and the few lines of it that the terminal shows."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.methods.base import Method
from lightning_zoo.reports.files import write_run_report
from lightning_zoo.runs.files import FORMAT, write_json
from lightning_zoo.tasks.base import Task
from zoo_data.corpus import Description
from zoo_data.system.terminal import console, some_of

Row = tuple[str, str, Scores]


def about(method: Method, tested_on: Description) -> dict[str, Any]:
    task = method.task
    return {
        "format": FORMAT,
        "kind": task.kind,
        "method": method.entry.name,
        "variant": method.describe(),
        "supervision": task.supervision,
        "trained_on": task.target,
        "source": task.source,
        **task.about(),
        "tested_on": tested_on.name,
        "synthetic": tested_on.synthetic,
    }


def publish(task: Task, metrics: dict[str, Any], out: Path) -> None:
    """Write metrics.json, which marks the folder as finished, and the report. Then print the short table."""
    write_json(out / "metrics.json", metrics)
    write_run_report(out)
    for line in _summary(task, metrics):
        console().print(line)


def _summary(task: Task, metrics: dict[str, Any]) -> Iterator[RenderableType]:
    source = f"source {metrics['source']}" if metrics["source"] else "no source"
    yield f"\n{metrics['method']}: {metrics['variant']}, {metrics['supervision']} supervision, {source}"
    if "people" not in metrics:
        yield "Nobody was held out, so there is no test score."
        return
    kind = " (synthetic: no evidence about real faces)" if metrics["synthetic"] else ""
    yield f"Scored on unseen people ({metrics['people']}) of {metrics['tested_on']}{kind}"
    scored = [granularity for granularity in task.granularities if granularity in metrics]
    rows = [row for granularity in scored for row in _rows(metrics, granularity)]
    yield (_table(task.shown, rows) if rows else "They have no labels, so there are predictions but no scores.")
    if intervals := metrics.get("intervals"):
        yield _intervals(intervals)
    for granularity in scored:
        if undefined := metrics[granularity].get("undefined_subjects", {}).get("pcc"):
            yield f"PCC by {granularity[:-1]} is undefined for {undefined} of {metrics['people']} people."
    for column, groups in metrics.get("covariates", {}).get("balance", {}).items():
        yield f"{column}: " + "; ".join(f"class {label}, {summary}" for label, summary in groups.items())
    if notes := metrics.get("notes"):
        yield f"Notes:{some_of(notes, 10)}"
    if coverage := metrics.get("coverage"):
        by_level = ", ".join(f"{level}: {n['faceless']}/{n['frames']}" for level, n in coverage["by_level"].items())
        detail = f" (by level, {by_level})" if coverage["faceless"] and by_level else ""
        yield f"{coverage['faceless']:,} of {coverage['frames']:,} frames have no face and no score{detail}."


def _intervals(groups: dict[str, dict[str, float]]) -> str:
    shares = [f"{own['covered']:.0%} of {name} frames" for name, own in groups.items() if own["count"]]
    return f"90% intervals cover {' and '.join(shares)} (mean width {groups['all']['width']:.2f})."


def _rows(metrics: dict[str, Any], granularity: str) -> Iterator[Row]:
    own, baseline = metrics[granularity], metrics[granularity]["baseline"]
    yield f"{own['count']:,} {granularity}", "mean of units" if "units" in own else "pooled", own["pooled"]
    if "subject_mean" in own:
        yield "", "subject mean", own["subject_mean"]
    yield from (("", name, scores) for name, scores in own.get("units", {}).items())
    if scores := metrics.get("covariates", {}).get(granularity):
        yield "", "covariates only", scores
    yield "", f"always {baseline['value']:g}", baseline["pooled"]


def _table(shown: Sequence[str], rows: Sequence[Row]) -> Table:
    names = [name for name in shown if name in rows[0][2]]
    table = Table("", "", box=None, pad_edge=False)
    for name in names:
        table.add_column(MEASURES[name].heading, justify="right")
    for *heading, scores in rows:
        table.add_row(*heading, *("undefined" if scores[name] is None else f"{scores[name]:z.3f}" for name in names))
    return table
