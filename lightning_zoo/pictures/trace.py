"""A video's predictions over time."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from lightning_zoo.pictures.saving import save_figure
from zoo_data.scale import Scale

MINUTES_ABOVE_SECONDS = 300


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
