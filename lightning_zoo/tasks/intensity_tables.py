"""Videos and their predictions as the rows of predictions.csv and bags.csv, and what is counted in those."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.metrics import defined, group_sums, scored_rows, scores_from
from lightning_zoo.measuring.traces import DECIMALS
from lightning_zoo.solvers.arrays import Arrays
from zoo_data.labels.labelling import LabelMeans
from zoo_data.labels.videos import Video
from zoo_data.scale import Scale

BAG_COLUMNS = ["subject", "video", "start", "end", "label", "prediction", "coverage"]


def frame_table(videos: Sequence[Video], estimates: Sequence[Arrays]) -> pd.DataFrame:
    lengths = [len(video.times) for video in videos]
    columns = {
        "subject": np.repeat(np.array([video.subject for video in videos], object), lengths),
        "video": np.repeat(np.array([video.name for video in videos], object), lengths),
        "frame": np.concatenate([np.arange(length) for length in lengths]),
        "time": np.concatenate([video.times for video in videos]),
        "face": np.concatenate([video.crops.has_face for video in videos]).astype(int),
        "label": np.concatenate([video.labels for video in videos]),
        **{name: np.concatenate([own[name] for own in estimates]) for name in estimates[0]},
    }
    return pd.DataFrame(columns).round(DECIMALS)


def bag_table(videos: Sequence[Video], estimates: Sequence[Arrays], label_means: LabelMeans) -> pd.DataFrame:
    rows = []
    for video, own in zip(videos, estimates, strict=True):
        for bag in video.bags:
            frames = slice(bag.frames.start, bag.frames.stop)
            prediction = bag_score(own["prediction"][frames], video.times[frames], label_means)
            seen = video.crops.has_face[frames].mean()
            rows.append((video.subject, video.name, bag.start, bag.end, bag.label, prediction, seen))
    return pd.DataFrame(rows, columns=BAG_COLUMNS).round(DECIMALS)


def sequence_means(videos: Sequence[Video], frames: pd.DataFrame, scale: Scale | None) -> dict[str, Any]:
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


def covered(frames: pd.DataFrame) -> dict[str, float | None]:
    """The share of the frames whose interval holds their label, and the intervals' mean width."""
    share, width = (
        frames["label"].between(frames["lower"], frames["upper"]).mean(),
        (frames["upper"] - frames["lower"]).mean(),
    )
    return {"count": len(frames), "covered": defined(share), "width": defined(width)}
