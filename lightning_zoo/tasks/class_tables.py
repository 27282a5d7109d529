"""Scores of stills, fused over a recording's frames, then over a posed task's recordings, then over a person's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.measuring.traces import DECIMALS
from lightning_zoo.tasks.base import Tables
from zoo_data.labels.spec import ClassSpec
from zoo_data.labels.stills import Stills


@dataclass(frozen=True)
class Classification:
    """What a classifier makes of one recording.

    Attributes:
        scores: (stills, scored classes), as log-odds against all other classes.
        embedding: (dimensions,), for the PCA.
        drivers: Each measure's value, and its part of each scored class's score.
        units: Of those values.
    """

    scores: np.ndarray
    embedding: np.ndarray
    drivers: Mapping[str, tuple[float, np.ndarray]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)


def identities(recordings: Sequence[Stills]) -> pd.DataFrame:
    rows = [(own.subject, own.recording.name, own.posed_task, own.label) for own in recordings]
    return pd.DataFrame(rows, columns=["subject", "video", "task", "label"])


def decided(scores: np.ndarray, classes: Sequence[float]) -> pd.DataFrame:
    """The columns `prediction` and `score`, and with more than two classes each one's score."""
    winner = (scores[:, 0] > 0).astype(int) if len(classes) == 2 else scores.argmax(axis=1)
    columns = {"prediction": np.array(classes)[winner], "score": scores.max(axis=1)}
    return pd.DataFrame(columns | dict(zip(score_columns(classes).values(), scores.T, strict=True))).round(DECIMALS)


def fusion_weights(rows: pd.DataFrame) -> pd.Series:
    """Each recording's share in its person's score. Posed tasks count equally, however often they were recorded."""
    repeats = rows.groupby(["subject", "task"])["task"].transform("size")
    return 1 / (repeats * rows.groupby("subject")["task"].transform("nunique"))


def by_subject(rows: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """The scores of the recordings in `rows`, fused for each person in their order of appearance."""
    weighted = pd.DataFrame(scores * fusion_weights(rows).to_numpy()[:, None])
    return weighted.groupby(rows["subject"].to_numpy(), sort=False).sum().to_numpy()


def class_tables(recordings: Sequence[Stills], found: Sequence[Classification], spec: ClassSpec) -> Tables:
    """By frame, by recording and by subject, and the drivers if there are any."""
    rows, scores = identities(recordings), np.array([own.scores.mean(axis=0) for own in found])
    stills = rows.loc[rows.index.repeat([len(own.scores) for own in found])].reset_index(drop=True)
    people = rows.groupby("subject", sort=False)
    subjects = people["label"].first().where(people["label"].nunique() == 1).reset_index()
    done = [set(own) for _, own in people["task"]]
    missing = [" ".join(name for name in spec.posed_tasks if name and name not in own and any(own)) for own in done]
    tables = {
        "frames": stills.join(decided(np.concatenate([own.scores for own in found]), spec.classes)),
        "recordings": rows.join(decided(scores, spec.classes)),
        "subjects": subjects.join(decided(by_subject(rows, scores), spec.classes)).assign(missing_tasks=missing),
    }
    return tables | ({"drivers": _drivers(rows, found, tables["subjects"], spec.classes)} if found[0].drivers else {})


def _drivers(
    rows: pd.DataFrame, found: Sequence[Classification], subjects: pd.DataFrame, classes: Sequence[float]
) -> pd.DataFrame:
    """Each person's contributions add up to their `score`."""
    scored = list(score_columns(classes))
    column = {
        name: scored.index(label) if label in scored else 0
        for name, label in subjects[["subject", "prediction"]].values
    }
    parts = [
        (subject, posed, measure, value, weight * by_class[column[subject]])
        for subject, posed, own, weight in zip(rows["subject"], rows["task"], found, fusion_weights(rows), strict=True)
        for measure, (value, by_class) in own.drivers.items()
    ]
    table = pd.DataFrame(parts, columns=["subject", "task", "measure", "value", "contribution"])
    fused = table.groupby(["subject", "task", "measure"], sort=False).agg({"value": "mean", "contribution": "sum"})
    return fused.reset_index().round(DECIMALS).assign(unit=lambda own: own["measure"].map(found[0].units))
