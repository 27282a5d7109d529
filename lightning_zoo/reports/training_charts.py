"""Learning curves, and the curves of sweeps and of series of arms."""

import numpy as np
import pandas as pd
from natsort import natsorted

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.statistics import Estimate
from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.board import Board
from lightning_zoo.reports.charts import GREY, Chart, Json, Styles, axis, categories, error_bars, label, values
from lightning_zoo.reports.runs import Run
from lightning_zoo.reports.test_set import TestSet
from lightning_zoo.reports.text import short_paths
from lightning_zoo.runs.files import reading


def learning_curves(board: Board, styles: Styles) -> Chart:
    note = "A line for each run. Methods that are solved in one step have none."
    chart = Chart("Learning curves", note, ("Curve",))
    found = {row: [curves for run in row.arm.runs if len(curves := _curves(run)) > 1] for row in board.arms if row.arm}
    monitors = {run.validation.monitor for row in found if row.arm for run in row.arm.runs}
    names = {str(name) for own in found.values() for curves in own for name in curves}
    for name in sorted(names, key=lambda name: (name not in monitors, name)):
        data = []
        for row, own in found.items():
            if lines := [curves[name].dropna() for curves in own if name in curves]:
                x = np.concatenate([np.r_[line.index + 1, np.nan] for line in lines])
                y = np.concatenate([np.r_[line, np.nan] for line in lines])
                trace = styles.trace(row, "lines", may_hide=len(lines) > 5, x=values(x), y=values(y))
                data.append(trace | {"opacity": 1 if len(lines) == 1 else 0.6})
        if all(trace["visible"] == "legendonly" for trace in data):
            data[0]["visible"] = True
        chart.add([name], data, axis("epoch"), axis(name))
    return chart


def _curves(run: Run) -> pd.DataFrame:
    """A row for each epoch. After a resume, the later log of an epoch is the one that counted."""
    curves = pd.DataFrame()
    for path in natsorted(run.folder.glob("logs/version_*/metrics.csv")):
        with reading(path):
            # A process that is killed leaves its log empty, or cut short.
            if whole_lines := path.read_bytes().count(b"\n"):
                log = pd.read_csv(path, dtype=float, nrows=whole_lines - 1)
                if "epoch" in log:
                    own = log.groupby("epoch").mean().filter(regex="^(train|val)/")
                    curves = own if curves.empty else own.combine_first(curves)
    return curves.dropna(axis=1, how="all")


def series(board: Board, styles: Styles) -> Chart:
    chart = Chart("Curves across arms", "Test scores with 95 % intervals, in the study's order.", ("Arms", "Score"))
    scored = {row.arm: row for row in board.arms if row.arm and row.arm.curve and row.scores}
    for curve in dict.fromkeys(arm.curve for arm in scored):
        rows = [scored[arm] for arm in sorted(scored, key=lambda arm: arm.place) if arm.curve == curve]
        names = [row.name for row in rows]
        for score in dict.fromkeys([board.metric, *board.names]):
            heading, bars = MEASURES[score].heading, error_bars([row.score(score) for row in rows])
            trace = styles.trace(rows[0], "lines+markers", name=label(curve), x=list(map(label, names)), **bars)
            chart.add([curve, heading], [trace], categories("", names), axis(heading))
    return chart


def sweeps(board: Board, styles: Styles) -> Chart:
    note = "Validation picks the value in each fold. The test scores, with 95 % intervals, choose nothing."
    chart = Chart("Sweeps", note, ("Arm", "Score"))
    for row in board.arms:
        if not (row.arm and row.arm.candidates and row.arm.runs):
            continue
        arm, short = row.arm, short_paths(own.name for own in row.arm.candidates)
        chosen = [sum(run in arm.runs for run in own.runs) for own in arm.candidates]
        names = [short[own.name] for own in arm.candidates]
        notes = [f"chosen in {count} of {len(arm.runs)} runs" for count in chosen]
        common: Json = {"x": [label(name) for name in names], "hovertext": notes}
        x = categories(arm.swept, names)
        if row.scores and board.test_set:
            tested = [_test_score(own, board.test_set, board.metric) for own in arm.candidates]
            heading = f"test {MEASURES[board.metric].heading}"
            trace = styles.trace(row, "lines+markers", **common, **error_bars(tested))
            chart.add([row.name, heading], [trace], x, axis(heading))
        value_of_run = [name for name, own in zip(names, arm.candidates, strict=True) for _ in own.runs]
        scores = pd.Series([run.validation.score for own in arm.candidates for run in own.runs], value_of_run, float)
        each: Json = {"name": "each run", "mode": "markers", "marker": {"color": GREY, "opacity": 0.5}}
        each |= {"x": [label(name) for name in scores.index], "y": values(scores)}
        mean = styles.trace(row, "lines+markers", **common, y=values(scores.groupby(level=0).mean().reindex(names)))
        monitor = arm.runs[0].validation.monitor or "validation"
        chart.add([row.name, monitor], [each, mean], x, axis(monitor))
    return chart


def _test_score(candidate: ArmResults, test_set: TestSet, metric: str) -> Estimate:
    """A value that changes the test's labels has no place on the arm's curve."""
    found = test_set.resampled(candidate.tables[test_set.granularity.name] if test_set.is_that_of(candidate) else [])
    return test_set.estimate(metric, found) if metric in found.replicates else Estimate()
