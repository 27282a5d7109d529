"""Score a constant on the very items that a run is validated on."""

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import class_scores, score_columns
from lightning_zoo.evaluation.class_tables import identities, unit_table
from lightning_zoo.evaluation.metrics import Scores, table_scores
from lightning_zoo.evaluation.tables import validation_table
from lightning_zoo.evaluation.validation import Constant
from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.triplet import Triplet
from zoo_data.bags import BagDataModule
from zoo_data.module import PeopleDataModule
from zoo_data.stills import StillsDataModule
from zoo_data.takes import Take

# A constant neither ranks nor correlates, so on these measures chance stands in for it.
CHANCE = {"auc": 0.5, "eer": 0.5, "pcc": 0.0, "icc31": 0.0, "icc11": 0.0}


def validation_constant(method: Method, data: PeopleDataModule, monitor: str) -> Constant | None:
    """None where a plug-in watches a measure of its own."""
    name = monitor.removeprefix("val/")
    score = CHANCE[name] if name in CHANCE else _scores(method, data).get(name)
    return None if score is None else Constant(monitor, float(score))


def _scores(method: Method, data: PeopleDataModule) -> Scores:
    if isinstance(method, IntensityMethod) and isinstance(data, BagDataModule):
        return _of_median(method, data)
    if isinstance(method, Triplet):
        return {"loss": method.margin}  # where all faces have one embedding, no distance is left
    if isinstance(method, ActionUnits) and isinstance(data, StillsDataModule):
        return _of_prevalence(method, data)
    if isinstance(method, Classifier) and isinstance(data, StillsDataModule):
        return _of_majority(method, data)
    return {}


def _of_median(method: IntensityMethod, data: BagDataModule) -> Scores:
    task, videos = method.task, data.validation_videos
    level = task.scale.to_levels(np.array(data.validation_baseline))
    traces = [method.to_labels(video, np.where(video.timeline.has_face, level, np.nan)) for video in videos]
    return table_scores(validation_table(videos, traces, task), task.scale)


def _of_majority(method: Classifier, data: StillsDataModule) -> Scores:
    classes = method.task.classes
    undecided = dict.fromkeys(score_columns(classes).values(), 0.0)
    return class_scores(identities(data.val_takes).assign(prediction=data.baseline["recordings"], **undecided), classes)


def _of_prevalence(method: ActionUnits, data: StillsDataModule) -> Scores:
    """The loss would punish a flat "absent" without end, so each unit gets its share of the training frames."""

    def always(takes: list[Take], chances: np.ndarray) -> pd.DataFrame:
        return unit_table(takes, np.tile(chances, (sum(len(take.stills) for take in takes), 1)), method.task)

    names = method.task.names
    shares = always(data.train_takes, np.zeros(len(names))).groupby("unit")["label"].mean()
    return method.validation_scores([always(data.val_takes, shares.reindex(names, fill_value=0).to_numpy())])
