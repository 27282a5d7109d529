"""Classify recordings and people, and save what explains the outcome."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import class_scores, score_columns
from lightning_zoo.evaluation.class_tables import Verdict, by_subject, class_tables, decided, driver_table, identities
from lightning_zoo.evaluation.covariates import balance, covariate_scores
from lightning_zoo.evaluation.tables import DECIMALS
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.pictures.classes import plot_embeddings, plot_roc
from lightning_zoo.runs.folder import write_csv
from zoo_data.order import order_key
from zoo_data.takes import Take
from zoo_data.task import ClassTask
from zoo_data.terminal import some_of

FILES = {"recordings": "predictions.csv", "subjects": "subjects.csv", "drivers": "drivers.csv"}


def score_classes(
    method: Classifier, takes: Sequence[Take], constants: dict[str, float], out: Path, known: Sequence[Take] = ()
) -> dict[str, Any]:
    """Write the tables and plots, and return the scores. A baseline on covariates learns from the `known` takes."""
    task, verdicts = method.task, method.judge(takes)
    tables = tables_of(takes, verdicts, task)
    metrics: dict[str, Any] = {"people": len(tables["subjects"]), "notes": notes(tables)}
    for unit in ["frames"] * bool(task.frames) + ["recordings", "subjects"]:
        if count := int(tables[unit]["label"].count()):
            unchanging = dict.fromkeys(score_columns(task.classes).values(), 0) | {"prediction": constants[unit]}
            baseline = {
                "value": constants[unit],
                "pooled": class_scores(tables[unit].assign(**unchanging), task.classes),
            }
            metrics[unit] = {"count": count, "pooled": class_scores(tables[unit], task.classes), "baseline": baseline}
    if known:
        scores = covariate_scores(known, takes)
        metrics["covariates"] = {"balance": balance([*known, *takes])}
        for unit, own in [("recordings", scores), ("subjects", by_subject(tables["recordings"], scores))]:
            tables[unit] = tables[unit].join(decided(own, task.classes).add_prefix("covariate_"))
            metrics["covariates"][unit] = class_scores(tables[unit], task.classes, "covariate_")

    if task.columns:  # rows of features may have no names, so users match them with their table by position
        tables["recordings"] = tables["recordings"].iloc[np.argsort([take.recording.row for take in takes])]
    write_tables(tables, out)
    points = identities(takes).join(_principal_plane(np.array([verdict.embedding for verdict in verdicts])))
    write_csv(points, out / "embeddings.csv")
    plot_embeddings(points, out / "pca.png")
    plot_roc({unit: tables[unit] for unit in ("recordings", "subjects")}, task.classes, out / "roc.png")
    return metrics


def tables_of(takes: Sequence[Take], verdicts: Sequence[Verdict], task: ClassTask) -> dict[str, pd.DataFrame]:
    tables = class_tables(takes, verdicts, task)
    if verdicts[0].drivers:
        tables["drivers"] = driver_table(takes, verdicts, tables["subjects"], task)
    return tables


def write_tables(tables: dict[str, pd.DataFrame], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for unit in FILES.keys() & tables.keys():
        write_csv(tables[unit], out / FILES[unit])


def notes(tables: dict[str, pd.DataFrame]) -> list[str]:
    people, labels = tables["subjects"], tables["recordings"].groupby("subject")["label"].nunique()
    lacking = people.loc[people["missing_tasks"] != "", ["subject", "missing_tasks"]].values
    return [
        *(f"{name} is scored without: {missing}" for name, missing in lacking),
        *(
            f"{name} has recordings of several classes, so counts by recording only"
            for name in labels.index[labels > 1]
        ),
    ]


def classify(method: Classifier, takes: Sequence[Take], out: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """For `predict`: each recording's row with its person's beside it, and a line about each person."""
    order = sorted(range(len(takes)), key=lambda index: order_key(takes[index].recording))
    ordered = [takes[index] for index in order]
    tables = tables_of(ordered, method.judge(ordered), method.task)
    tables["recordings"] = tables["recordings"].iloc[np.argsort(order)].reset_index(drop=True)  # as they were given
    remarks, people = notes(tables), tables["subjects"]
    tables = {unit: table.drop(columns="label", errors="ignore") for unit, table in tables.items()}
    if out:
        write_tables(tables, out)
    lines = [f"{row.subject}: class {row.prediction:g}, log-odds {row.score:+.2f}" for row in people.itertuples()]
    fused = tables["subjects"].set_index("subject").add_prefix("subject_")
    return tables["recordings"].join(fused, on="subject"), [some_of(own, 50)[1:] for own in (lines, remarks) if own]


def _principal_plane(embeddings: np.ndarray) -> pd.DataFrame:
    left, strengths, _ = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
    plane = np.pad(left * strengths, ((0, 0), (0, 2)))[:, :2]
    return pd.DataFrame(plane.astype(float), columns=["x", "y"]).round(DECIMALS)
