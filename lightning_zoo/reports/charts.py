"""What every chart is made of. A figure is plotly's own JSON, and the page's script only picks one and draws it."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lightning_zoo.evaluation.statistics import Estimate
from lightning_zoo.reports.board import Board, Row

Json = dict[str, Any]
COLOURS = (
    *("#2b6cb0", "#dd6b20", "#2f9e6e", "#c53a63", "#805ad5", "#b7930b", "#0aa2c0", "#8c564b"),
    *("#e377c2", "#5a6b1f", "#7fb2f0", "#f5b271", "#8ccf6b", "#7a1f5c", "#b9a3ee", "#0b5d5d"),
)
GREY, INK = "#8a94a3", "#1c2430"


@dataclass
class Chart:
    title: str
    note: str
    pickers: tuple[str, ...] = ()
    half: bool = False  # of the page's width
    figures: list[Json] = field(default_factory=list)

    def add(self, choice: Sequence[str], data: list[Json], x: Json, y: Json, **layout: Any) -> Json:
        """One figure, shown when the pickers say `choice`."""
        self.figures.append({"choice": choice, "data": data, "layout": {"xaxis": x, "yaxis": y, **layout}})
        return self.figures[-1]


def label(text: str) -> str:
    """Plotly reads tags in its labels, so all of a user's text goes through here."""
    return html.escape(text, quote=False)


def axis(title: str, **options: Any) -> Json:
    return {"title": {"text": label(title)}, **options}


def categories(title: str, names: Sequence[str]) -> Json:
    """Every name has its place, also one without a score."""
    order = {"categoryorder": "array", "categoryarray": [label(name) for name in names]}
    return axis(title, type="category", range=[-0.5, len(names) - 0.5], **order)


def values(numbers: ArrayLike, decimals: int = 4) -> list[float | None]:
    array = np.asarray(numbers, float).round(decimals)
    return np.where(np.isfinite(array), array, None).tolist()  # type: ignore[call-overload]


def error_bars(scores: Sequence[Estimate]) -> Json:
    value, low, high = np.array([(score.value, score.low, score.high) for score in scores], float).T
    return {
        "y": values(value),
        "error_y": {"array": values(high - value), "arrayminus": values(value - low), "width": 0},
    }


class Styles:
    """Each arm keeps its colour across the page. Among many, charts start with only the leaders shown."""

    MOST_SHOWN = 4

    def __init__(self, board: Board) -> None:
        self.colours = dict(zip((row.arm for row in board.arms), cycle(COLOURS)))
        leaders = [group.rows[0] for group in board.groups if group.supervision]
        shown = board.arms if len(board.arms) <= self.MOST_SHOWN else leaders + board.groups[0].rows[:2]
        self.shown = {row.arm for row in shown}

    def colour(self, row: Row) -> str:
        return self.colours.get(row.arm, GREY)

    def trace(self, row: Row, mode: str, *, may_hide: bool = False, **options: Any) -> Json:
        colour, name = self.colour(row), label(row.name)
        return {
            "name": name,
            "legendgroup": name,
            "mode": mode,
            "cliponaxis": False,
            "line": {"color": colour, "width": 1.8, "dash": "solid" if row.arm else "dash"},
            "marker": {"color": colour, "size": 8, "symbol": "circle" if row.arm else "diamond-open"},
            "visible": "legendonly" if may_hide and row.arm not in self.shown else True,
            **options,
        }
