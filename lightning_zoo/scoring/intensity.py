"""Score people frame by frame and bag by bag."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import defined, scored_rows, summarise
from lightning_zoo.evaluation.tables import DECIMALS, bag_table, frame_table
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.runs.folder import write_csv
from lightning_zoo.scoring.unfamiliar import with_distances
from zoo_data.labelled import Video
from zoo_data.labels import LabelMeans
from zoo_data.scale import Scale
from zoo_data.steps import by_person
from zoo_data.terminal import progress_bar


def score_levels(
    method: IntensityMethod,
    videos: Sequence[Video],
    constants: dict[str, float],
    scale: Scale | None,
    means: LabelMeans,
    out: Path,
) -> dict[str, Any]:
    """Write predictions.csv and bags.csv, and return the scores. `scale` is None across different scales."""
    task = method.task
    people = by_person([video.for_testing(task.supervision, task.window) for video in with_distances(method, videos)])
    with progress_bar() as bar:
        estimates = [each for own in bar.track(people, description="Scoring") for each in method.estimate_videos(own)]
    ordered = [video for own in people for video in own]
    traces = [estimate["prediction"] for estimate in estimates]
    columns = {name: np.concatenate([own[name] for own in estimates]).round(DECIMALS) for name in estimates[0]}
    tables = {"frames": frame_table(ordered, traces).assign(**columns), "bags": bag_table(ordered, traces, means)}
    out.mkdir(parents=True, exist_ok=True)
    write_csv(tables["frames"], out / "predictions.csv")
    write_csv(tables["bags"], out / "bags.csv")

    metrics: dict[str, Any] = {"people": len(people), "coverage": _coverage(tables["frames"], scale)}
    for unit, table in tables.items():
        if len(rows := scored_rows(table)):
            constant = constants[unit]
            baseline = summarise(table.assign(prediction=table["prediction"] * 0 + constant), scale)
            metrics[unit] = {"count": len(rows), **summarise(table, scale), "baseline": {"value": constant, **baseline}}
    if scale and "lower" in columns and len(rows := scored_rows(tables["frames"])):
        metrics["intervals"] = {"all": _covered(rows), "painful": _covered(rows[rows["label"] > scale.low])}
    return metrics


def _covered(frames: pd.DataFrame) -> dict[str, float | None]:
    """The share of the frames whose interval holds their label, and the intervals' mean width."""
    covered = frames["label"].between(frames["lower"], frames["upper"]).mean()
    width = (frames["upper"] - frames["lower"]).mean()
    return {"count": len(frames), "covered": defined(covered), "width": defined(width)}


def _coverage(frames: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """People in pain turn away, so faceless frames are counted by level."""

    def counts(rows: pd.DataFrame) -> dict[str, int]:
        return {"frames": len(rows), "faceless": int((rows["face"] == 0).sum())}

    labelled = frames.dropna(subset="label")
    levels = scale.to_labels(scale.nearest_level(labelled["label"])) if scale else labelled["label"].round(1)
    return counts(frames) | {"by_level": {f"{level:g}": counts(rows) for level, rows in labelled.groupby(levels)}}
