"""Plots as PNG files: a video's predictions over time, and a classifier's ROC curves and embeddings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from lightning_zoo.evaluation.class_metrics import auc, score_columns
from zoo_data.scale import Scale
from zoo_data.system.files import replacing

DPI = 110
MINUTES_ABOVE_SECONDS = 300


def save_figure(figure: Figure, path: Path, dpi: float) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=dpi)


def plot_trace(table: pd.DataFrame, scale: Scale, title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 3), dpi=120)
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.17, top=0.88)
    axes = figure.add_subplot()
    long = table["time"].iloc[-1] > MINUTES_ABOVE_SECONDS
    times = table["time"] / (60 if long else 1)
    alone = table["prediction"].shift(1).isna() & table["prediction"].shift(-1).isna()
    axes.plot(
        times, table["prediction"], color="#c0392b", linewidth=0.6 if long else 1.5, marker=".", markevery=list(alone)
    )
    if "lower" in table:
        axes.fill_between(
            times, table["lower"], table["upper"], color="#c0392b", alpha=0.18, linewidth=0, label="90 % interval"
        )
    if (faceless := table["face"] == 0).any():
        axes.fill_between(
            times, 0, 1, where=faceless, color="0.87", label="no face", transform=axes.get_xaxis_transform()
        )
    if axes.collections:
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    margin = 0.03 * (scale.high - scale.low)
    axes.set(xlabel="minutes" if long else "seconds", ylabel="predicted level")
    axes.set_ylim(scale.low - margin, scale.high + margin)
    axes.set_title(title, loc="left", parse_math=False)
    axes.margins(x=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="0.92")
    save_figure(figure, path, figure.dpi)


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
