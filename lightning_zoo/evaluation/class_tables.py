"""Verdicts on stills, fused over a recording's frames, then over a task's recordings, then over a person's tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.evaluation.tables import DECIMALS
from zoo_data.takes import PRESENT, Take
from zoo_data.task import ClassTask, UnitTask


@dataclass(frozen=True)
class Verdict:
    """What a classifier makes of one recording.

    Attributes:
        scores: (stills, scored classes), as log-odds against all other classes.
        embedding: (dimensions,), for the PCA.
        drivers: Each measure's value, and its part of each scored class's score.
    """

    scores: np.ndarray
    embedding: np.ndarray
    drivers: Mapping[str, tuple[float, np.ndarray]] = field(default_factory=dict)


def identities(takes: Sequence[Take]) -> pd.DataFrame:
    rows = [(take.subject, take.recording.name, take.recording.task, take.label) for take in takes]
    return pd.DataFrame(rows, columns=["subject", "video", "task", "label"])


def decided(scores: np.ndarray, classes: Sequence[float]) -> pd.DataFrame:
    """The columns `prediction` and `score`, and with more than two classes each one's score."""
    winner = (scores[:, 0] > 0).astype(int) if len(classes) == 2 else scores.argmax(axis=1)
    columns = {"prediction": np.array(classes)[winner], "score": scores.max(axis=1)}
    return pd.DataFrame(columns | dict(zip(score_columns(classes).values(), scores.T, strict=True))).round(DECIMALS)


def fusion_weights(rows: pd.DataFrame) -> pd.Series:
    """Each recording's share in its person's score. Tasks count equally, however often they were recorded."""
    repeats = rows.groupby(["subject", "task"])["task"].transform("size")
    return 1 / (repeats * rows.groupby("subject")["task"].transform("nunique"))


def by_subject(rows: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """The scores of the recordings in `rows`, fused for each person in their order of appearance."""
    weighted = pd.DataFrame(scores * fusion_weights(rows).to_numpy()[:, None])
    return weighted.groupby(rows["subject"].to_numpy(), sort=False).sum().to_numpy()


def class_tables(takes: Sequence[Take], verdicts: Sequence[Verdict], task: ClassTask) -> dict[str, pd.DataFrame]:
    """By frame, by recording and by subject."""
    rows, scores = identities(takes), np.array([verdict.scores.mean(axis=0) for verdict in verdicts])
    stills = rows.loc[rows.index.repeat([len(verdict.scores) for verdict in verdicts])].reset_index(drop=True)
    people = rows.groupby("subject", sort=False)
    subjects = people["label"].first().where(people["label"].nunique() == 1).reset_index()
    done = [set(own) for _, own in people["task"]]
    missing = [" ".join(name for name in task.tasks if name and name not in own and any(own)) for own in done]
    return {
        "frames": stills.join(decided(np.concatenate([verdict.scores for verdict in verdicts]), task.classes)),
        "recordings": rows.join(decided(scores, task.classes)),
        "subjects": subjects.join(decided(by_subject(rows, scores), task.classes)).assign(missing_tasks=missing),
    }


def driver_table(
    takes: Sequence[Take], verdicts: Sequence[Verdict], subjects: pd.DataFrame, task: ClassTask
) -> pd.DataFrame:
    """Each person's contributions add up to their `score`."""
    scored = list(score_columns(task.classes))
    column = {
        name: scored.index(label) if label in scored else 0
        for name, label in subjects[["subject", "prediction"]].values
    }
    rows = [
        (take.subject, take.recording.task, measure, value, weight * parts[column[take.subject]])
        for take, verdict, weight in zip(takes, verdicts, fusion_weights(identities(takes)), strict=True)
        for measure, (value, parts) in verdict.drivers.items()
    ]
    table = pd.DataFrame(rows, columns=["subject", "task", "measure", "value", "contribution"])
    fused = table.groupby(["subject", "task", "measure"], sort=False).agg({"value": "mean", "contribution": "sum"})
    return fused.reset_index().round(DECIMALS)


def unit_table(takes: Sequence[Take], probabilities: np.ndarray, task: UnitTask) -> pd.DataFrame:
    """A row for each coded unit of each still. `probabilities` is (all takes' stills, units)."""
    codes = np.concatenate([take.units for take in takes if take.units is not None])
    stills, units = np.nonzero(~np.isnan(codes))
    owners = np.repeat(np.arange(len(takes)), [len(take.stills) for take in takes])[stills]
    return (
        identities(takes)
        .loc[owners, ["subject", "video"]]
        .reset_index(drop=True)
        .assign(
            frame=np.concatenate([take.stills[:, 0] for take in takes])[stills],
            unit=np.array(task.names, object)[units],
            label=(codes[stills, units] >= PRESENT).astype(int),
            score=probabilities[stills, units].astype(float).round(DECIMALS),
        )
    )
