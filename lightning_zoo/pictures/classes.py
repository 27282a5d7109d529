"""A classifier's ROC curves, and its embeddings in two dimensions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from lightning_zoo.evaluation.class_metrics import auc, score_columns
from lightning_zoo.pictures.saving import save_figure

DPI = 110


def plot_roc(tables: Mapping[str, pd.DataFrame], classes: Sequence[float], path: Path) -> None:
    figure = Figure(figsize=(4.2 * len(tables), 4.4), layout="constrained")
    for axes, (granularity, table) in zip(figure.subplots(1, len(tables)), tables.items(), strict=True):
        rows = table.dropna(subset="label")
        axes.plot([0, 1], [0, 1], color="0.7", linestyle=":", label="chance")
        for label, column in score_columns(classes).items():
            positive, scores = (rows["label"] == label).to_numpy(), rows[column].to_numpy()
            if (area := auc(positive, scores)) is not None:
                axes.plot(*roc_curve(positive, scores)[:2], label=f"class {label:g}: AUC {area:.2f}")
        axes.set(title=f"{len(rows):,} {granularity}", xlabel="1 - specificity", ylabel="sensitivity", aspect=1)
        axes.legend(loc="lower right", frameon=False)
    save_figure(figure, path, DPI)


def plot_embeddings(points: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(5.6, 4.4), layout="constrained")
    axes = figure.subplots()
    for label, own in points.groupby("label", dropna=False):
        axes.scatter(own["x"], own["y"], s=22, alpha=0.7, label=f"class {label:g}".replace("class nan", "no label"))
    axes.set(title="Test recordings", xlabel="first principal component", ylabel="second principal component")
    figure.legend(loc="outside right upper", frameon=False)
    save_figure(figure, path, DPI)
