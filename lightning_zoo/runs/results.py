"""Score people once, write the tables and print the outcome."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.table import Table

from lightning_zoo.evaluation.metrics import scored_rows, summarise
from lightning_zoo.evaluation.tables import bag_table, frame_table
from lightning_zoo.methods.base import Method
from lightning_zoo.runs.checkpoint import FORMAT, Record
from lightning_zoo.runs.folder import write_json
from zoo_data.corpus import Description
from zoo_data.files import replacing
from zoo_data.labelled import Video
from zoo_data.labels import LabelMeans
from zoo_data.scale import Scale
from zoo_data.steps import by_person
from zoo_data.terminal import console, progress_bar

HEADINGS = {"pcc": "PCC", "icc31": "ICC(3,1)", "mae": "MAE", "macro_mae": "macro-MAE"}


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A name that a spreadsheet would run as a formula gets an apostrophe in front."""
    names = {
        column: table[column].replace({name: f"'{name}" for name in table[column].unique() if name[:1] in "=+-@\t\r"})
        for column in ("subject", "video")
    }
    with replacing(path) as draft:
        table.assign(**names).to_csv(draft, index=False, lineterminator="\n")


def about(record: Record, method: Method, tested_on: Description) -> dict[str, Any]:
    task = record.task
    return {
        "format": FORMAT,
        "method": record.method,
        "variant": method.describe(),
        "supervision": task.supervision,
        "trained_on": task.target,
        "source": task.source,
        "scale": str(task.scale),
        "tested_on": tested_on.name,
        "synthetic": tested_on.synthetic,
    }


def evaluate(
    record: Record, method: Method, videos: Sequence[Video], scale: Scale | None, means: LabelMeans, out: Path
) -> dict[str, Any]:
    """Write predictions.csv and bags.csv, and return the scores. `scale` is None across different scales."""
    task = record.task
    people = by_person([video.for_testing(task.supervision, task.window) for video in videos])
    with progress_bar() as bar:
        traces = [trace for own in bar.track(people, description="Scoring") for trace in method.predict_videos(own)]
    ordered = [video for own in people for video in own]
    tables = {"frames": frame_table(ordered, traces), "bags": bag_table(ordered, traces, means)}
    out.mkdir(parents=True, exist_ok=True)
    write_csv(tables["frames"], out / "predictions.csv")
    write_csv(tables["bags"], out / "bags.csv")

    metrics: dict[str, Any] = {"people": len(people), "coverage": _coverage(tables["frames"], scale)}
    for unit, table in tables.items():
        if len(rows := scored_rows(table)):
            constant = record.baseline[unit]
            baseline = summarise(table.assign(prediction=table["prediction"] * 0 + constant), scale)
            metrics[unit] = {"count": len(rows), **summarise(table, scale), "baseline": {"value": constant, **baseline}}
    return metrics


def _coverage(frames: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """People in pain turn away, so faceless frames are counted by level."""

    def counts(rows: pd.DataFrame) -> dict[str, int]:
        return {"frames": len(rows), "faceless": int((rows["face"] == 0).sum())}

    labelled = frames.dropna(subset="label")
    levels = scale.to_labels(scale.nearest_level(labelled["label"])) if scale else labelled["label"].round(1)
    return counts(frames) | {"by_level": {f"{level:g}": counts(rows) for level, rows in labelled.groupby(levels)}}


def publish(metrics: dict[str, Any], out: Path) -> None:
    """Write metrics.json, which marks the folder as finished, and print the short table."""
    write_json(out / "metrics.json", metrics)
    terminal = console()
    source = f"source {metrics['source']}" if metrics["source"] else "no source"
    terminal.print(f"\n{metrics['method']}: {metrics['variant']}, {metrics['supervision']} supervision, {source}")
    if "people" not in metrics:
        terminal.print("Nobody was held out, so there is no test score.")
        return
    kind = " (synthetic: no evidence about real faces)" if metrics["synthetic"] else ""
    terminal.print(f"Scored on unseen people ({metrics['people']}) of {metrics['tested_on']}{kind}")
    if units := [unit for unit in ("frames", "bags") if unit in metrics]:
        terminal.print(_score_table(metrics, units))
    else:
        terminal.print("They have no labels, so there are predictions but no scores.")
    coverage = metrics["coverage"]
    by_level = ", ".join(f"{level}: {n['faceless']}/{n['frames']}" for level, n in coverage["by_level"].items())
    detail = f" (by level, {by_level})" if coverage["faceless"] and by_level else ""
    terminal.print(f"{coverage['faceless']:,} of {coverage['frames']:,} frames have no face and no score{detail}.")


def _score_table(metrics: dict[str, Any], units: Sequence[str]) -> Table:
    names = [name for name in HEADINGS if name in metrics[units[0]]["pooled"]]
    table = Table("", "", box=None, pad_edge=False)
    for name in names:
        table.add_column(HEADINGS[name], justify="right")
    notes = []
    for unit in units:
        own, baseline = metrics[unit], metrics[unit]["baseline"]
        rows = [
            (f"{own['count']:,} {unit}", "pooled", own["pooled"]),
            ("", "subject mean", own["subject_mean"]),
            ("", f"always {baseline['value']:g}", baseline["pooled"]),
        ]
        for *heading, scores in rows:
            table.add_row(
                *heading, *("undefined" if scores[name] is None else f"{scores[name]:z.3f}" for name in names)
            )
        if undefined := own["undefined_subjects"]["pcc"]:
            notes.append(f"PCC by {unit[:-1]} is undefined for {undefined} of {metrics['people']} people.")
    table.caption, table.caption_justify = "\n".join(notes), "left"
    return table
