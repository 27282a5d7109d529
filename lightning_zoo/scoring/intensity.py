"""Score people frame by frame and bag by bag."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import defined, group_sums, scored_rows, scores_from, summarise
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
    if "frames" in metrics:
        metrics["frames"]["sequences"] = _sequence_means(ordered, tables["frames"], scale)
    if scale and "lower" in columns and len(rows := scored_rows(tables["frames"])):
        metrics["intervals"] = {"all": _covered(rows), "painful": _covered(rows[rows["label"] > scale.low])}
    return metrics


def _sequence_means(videos: Sequence[Video], frames: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
    """Frames are scored within each video and within each bag, and the scores that are defined are averaged."""
    wholes = np.split(frames.index.to_numpy(), np.cumsum([len(video.times) for video in videos])[:-1])
    bags = [rows[bag.frames] for video, rows in zip(videos, wholes, strict=True) for bag in video.bags]

    def means(sequences: list[np.ndarray]) -> dict[str, Any]:
        rows = frames[["label", "prediction"]].iloc[np.concatenate(sequences)]
        rows = scored_rows(rows.assign(group=np.repeat(np.arange(len(sequences)), [len(own) for own in sequences])))
        sums = group_sums(rows["label"].to_numpy(), rows["prediction"].to_numpy(), scale, rows["group"].factorize()[0])
        scores = pd.DataFrame(scores_from(sums))
        return {
            "count": len(scores),
            "mean": {name: defined(mean) for name, mean in scores.mean().items()},
            "undefined": scores.isna().sum().to_dict(),
        }

    scored = frames[["label", "prediction"]].notna().all(axis=1).to_numpy()
    kinds = {"videos": wholes, "bags": bags}
    return {name: means(own) for name, own in kinds.items() if any(scored[rows].any() for rows in own)}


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
