"""Charts of hypomimia and action unit runs."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import roc_counts, score_columns
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.reports.board import Board
from lightning_zoo.reports.charts import GREY, Chart, Styles, axis, categories, error_bars, label, values
from lightning_zoo.reports.runs import read_table
from lightning_zoo.reports.test_set import TestSet
from lightning_zoo.reports.text import number, short_paths

MOST_DRIVERS = 12
CLASS_COLOURS = ("#4f9a94", "#8e3b76", "#d9a441", "#39457a", "#c9694f", "#7d8c3c")


def roc(boards: Sequence[Board], styles: Styles) -> Chart:
    note = "All folds together, with a line for each seed and repeat. An AUC within folds differs from the area here."
    chart = Chart("ROC curves", note, ("By", "Class"), half=True)
    chance = {"x": [0, 1], "y": [0, 1], "name": "chance", "mode": "lines", "line": {"color": GREY, "dash": "dot"}}
    square = {"range": [-0.02, 1.02], "constrain": "domain"}
    for board in boards:
        if not (test_set := board.test_set):
            continue
        for positive, column in score_columns(test_set.classes).items():
            data = []
            for row in (row for row in board.rows if row.method != "constant"):
                passes = map(test_set.scored, row.passes)
                counts = (roc_counts(rows["label"].to_numpy() == positive, rows[column].to_numpy()) for rows in passes)
                if curves := [np.c_[own / own[:, -1:], [np.nan] * 2] for own in counts if own is not None]:
                    false_alarms, hits = np.hstack(curves)
                    data.append(styles.trace(row, "lines", x=values(false_alarms), y=values(hits)))
            if data:
                x, y = axis("1 - specificity", **square), axis("sensitivity", scaleanchor="x", **square)
                chart.add([test_set.granularity.scored_by, f"{positive:g}"], [*data, chance], x, y, height=440)
    return chart


def person_scores(board: Board, styles: Styles) -> Chart:
    note = "Each test person's log-odds, over all their tasks and sorted by label."
    chart = Chart("Scores by person", note, ("Class",))
    if not (arms := list(board.tested.values())):
        return chart
    tables = [pd.concat(arm.tables["subjects"]).groupby("subject").mean(numeric_only=True) for arm in arms]
    for positive, column in score_columns(arms[0].runs[0].classes).items():
        order = tables[0].sort_values(["label", column])
        groups = [_class_name(value) for value in order["label"]]
        x = [groups, [label(person) for person in order.index]]
        data = [
            styles.trace(row, "markers", x=x, y=values(table[column].reindex(order.index)))
            for row, table in zip(board.tested, tables, strict=True)
        ]
        y = axis(f"log-odds of class {positive:g}", zeroline=True)
        chart.add([f"{positive:g}"], data, {"type": "multicategory"}, y, scattermode="group", scattergap=0.5)
    return chart


def _class_name(value: Any) -> str:
    return "no label" if np.isnan(value) else f"label {value:g}"


def embeddings(board: Board) -> Chart:
    note = "A PCA of one run's test recordings. Each run has its own axes."
    chart = Chart("What the features separate", note, ("Arm", "Run"), half=True)
    for row, arm in board.tested.items():
        for position, run in enumerate(arm.passes[0], 1):
            if not (path := run.folder / "embeddings.csv").exists():
                continue
            table = read_table(path, "subject", "video", "task", "label", "x", "y")
            names = table["subject"] + ", " + table["task"] + ", " + table["video"].map(short_paths(table["video"]))
            colours: dict[object, str] = dict(zip(run.classes, cycle(CLASS_COLOURS)))
            data = [
                {
                    "name": _class_name(value),
                    "mode": "markers",
                    "marker": {"color": colours.get(value, GREY), "size": 9, "opacity": 0.8},
                    "x": values(rows["x"]),
                    "y": values(rows["y"]),
                    "text": [label(name) for name in names[rows.index]],
                    "hoverinfo": "text",
                }
                for value, rows in table.groupby("label", dropna=False)
            ]
            chart.add([row.name, f"fold {position}"], data, axis("component 1"), axis("component 2"), height=440)
    return chart


def drivers(board: Board) -> Chart:
    note = (
        "What each measure adds. Bars to the right speak for the positive class, or of several for the predicted one."
    )
    chart = Chart("What drove a person's score", note, ("Arm", "Person"))
    for row, arm in board.tested.items():
        for run in arm.passes[0]:
            if (path := run.folder / "drivers.csv").exists():
                table = read_table(path, "subject", "task", "measure", "value", "contribution")
                for person, rows in table.groupby("subject"):
                    _add_drivers(chart, [row.name, str(person)], rows)
    chart.figures.sort(key=lambda figure: figure["choice"])
    return chart


def _add_drivers(chart: Chart, choice: list[str], rows: pd.DataFrame) -> None:
    rows = rows.sort_values("contribution", key=np.abs, ascending=False)
    top, rest = rows[:MOST_DRIVERS], rows[MOST_DRIVERS:]
    names = [f"{task}: {measure}".removeprefix(": ") for task, measure in zip(top["task"], top["measure"], strict=True)]
    amounts, notes = list(top["contribution"]), ["" if np.isnan(own) else f"measured {own:.3g}" for own in top["value"]]
    if len(rest):
        names, amounts = [*names, f"{len(rest)} others together"], [*amounts, rest["contribution"].sum()]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values(amounts),
        "y": [label(name) for name in names],
        "hovertext": notes,
        "marker": {"color": [CLASS_COLOURS[int(amount > 0)] for amount in amounts]},
    }
    x = axis(f"contribution to {choice[0]}'s score of {number(rows['contribution'].sum())}", zeroline=True)
    chart.add(choice, [bars], x, categories("", names[::-1]), showlegend=False, height=110 + 24 * len(names))


def by_unit(board: Board, test_set: TestSet, styles: Styles) -> Chart:
    note = "With 95 % intervals. An action unit that is always or never present has no score."
    chart = Chart("Scores by action unit", note, ("Score",))
    counts = test_set.truth.groupby("unit")["label"].agg(["sum", "count"])
    units = sorted(counts.index, key=lambda unit: (len(unit), unit))
    hover = [f"present in {counts['sum'][unit]:,.0f} of {counts['count'][unit]:,} frames" for unit in units]
    for name in sorted(board.names, key=lambda name: name != board.metric):
        data = [
            styles.trace(row, "markers", x=[label(unit) for unit in units], hovertext=hover)
            | error_bars([row.score(f"{unit}/{name}") for unit in units])
            for row in board.rows
            if row.scores
        ]
        heading = MEASURES[name].heading
        chart.add([heading], data, categories("", units), axis(heading), scattermode="group", scattergap=0.5)
    return chart
