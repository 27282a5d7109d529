"""Videos and their predictions as the rows of predictions.csv and bags.csv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.bag_score import bag_score
from zoo_data.labelled import Video
from zoo_data.labels import LabelMeans
from zoo_data.task import Task

DECIMALS = 6
BAG_COLUMNS = ["subject", "video", "start", "end", "label", "prediction", "coverage"]


def frame_table(videos: Sequence[Video], traces: Sequence[np.ndarray]) -> pd.DataFrame:
    lengths = [len(video.times) for video in videos]
    columns = {
        "subject": np.repeat(np.array([video.subject for video in videos], object), lengths),
        "video": np.repeat(np.array([video.name for video in videos], object), lengths),
        "frame": np.concatenate([np.arange(length) for length in lengths]),
        "time": np.concatenate([video.times for video in videos]),
        "face": np.concatenate([video.crops.has_face for video in videos]).astype(int),
        "label": np.concatenate([video.labels for video in videos]),
        "prediction": np.concatenate(traces),
    }
    return pd.DataFrame(columns).round(DECIMALS)


def bag_table(videos: Sequence[Video], traces: Sequence[np.ndarray], label_means: LabelMeans) -> pd.DataFrame:
    rows = []
    for video, trace in zip(videos, traces, strict=True):
        for bag in video.bags:
            frames = slice(bag.frames.start, bag.frames.stop)
            prediction = bag_score(trace[frames], video.times[frames], label_means)
            coverage = video.crops.has_face[frames].mean()
            rows.append((video.subject, video.name, bag.start, bag.end, bag.label, prediction, coverage))
    return pd.DataFrame(rows, columns=BAG_COLUMNS).round(DECIMALS)


def validation_table(videos: Sequence[Video], traces: Sequence[np.ndarray], task: Task) -> pd.DataFrame:
    """Labels and predictions by bag under weak supervision, else by frame."""
    weak = task.supervision in ("window", "interval")
    table = bag_table(videos, traces, task.labelling.label_means) if weak else frame_table(videos, traces)
    return table[["label", "prediction"]]
