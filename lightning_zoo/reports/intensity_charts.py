"""Scores by person, and predicted against true traces."""

from math import ceil
from typing import cast

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import unit_scores
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import group_sums, scores_from
from lightning_zoo.reports.board import Board, Row
from lightning_zoo.reports.charts import INK, Chart, Json, Styles, axis, categories, label, values
from lightning_zoo.reports.tables import brief_names
from lightning_zoo.reports.test_set import TestSet
from lightning_zoo.reports.text import short_paths

# These keep the page small enough to mail, whatever the corpus.
MOST_VIDEOS, MOST_POINTS, MOST_PEOPLE = 300, 1_500_000, 200


def by_person(board: Board, test_set: TestSet, styles: Styles) -> Chart:
    note = "Each test person's own score, sorted by the arms' mean. A missing dot is an undefined score."
    chart = Chart("Scores by person", note, ("Score",))
    if len(test_set.groups) > MOST_PEOPLE or not board.names:
        return chart
    found = {row: _person_scores(row, test_set) for row in board.rows if row.scores}
    for name in brief_names(board):
        table = pd.DataFrame({number: own[name] for number, own in enumerate(found.values())})
        table = table.loc[table.mean(axis=1).sort_values().index]
        people = [label(person) for person in table.index]
        data = [
            styles.trace(row, "markers", x=people, y=values(table[number]))
            for number, row in enumerate(found)
            if table[number].notna().any()
        ]
        heading = MEASURES[name].heading
        lacking = table[[number for number, row in enumerate(found) if row.arm]].isna().any(axis=1).sum()
        x = categories(f"person (undefined for {lacking} of {len(table)})" if lacking else "person", list(table.index))
        chart.add([heading], data, x, axis(heading), scattermode="group", scattergap=0.5)
    return chart


def _person_scores(row: Row, test_set: TestSet) -> pd.DataFrame:
    found = []
    for rows in filter(len, map(test_set.scored, row.passes)):
        if test_set.kind == "units":
            own = {person: unit_scores(part)["pooled"] for person, part in rows.groupby("subject")}
            found.append(pd.DataFrame.from_dict(own, orient="index", dtype=float))
        else:
            groups, people = pd.factorize(rows["subject"])
            sums = group_sums(rows["label"].to_numpy(), rows["prediction"].to_numpy(), test_set.scale, groups)
            found.append(pd.DataFrame(scores_from(sums), people))
    return pd.concat(found).groupby(level=0).mean()


def traces(board: Board, styles: Styles) -> Chart:
    note = "Gaps are frames without a face. Drag to zoom, and click a name to show or hide it."
    chart = Chart("Predicted against true", note, ("Person", "Video"))
    if not (tables := [arm.tables for arm in board.tested.values()]):
        return chart
    frames = [own["frames"][0] for own in tables]
    places = [_rows_by_video(table) for table in frames]
    everything = sorted(places[0])
    videos = everything[:: ceil(len(everything) / MOST_VIDEOS) or 1]
    series = 2 + sum(5 if "lower" in table else 1 for table in frames)
    step = ceil(sum(len(places[0][video]) for video in videos) * series / MOST_POINTS) or 1
    notes = {
        f" {len(videos)} of the {len(everything):,} videos are here.": len(videos) < len(everything),
        f" One frame in {step} is drawn.": step > 1,
        " This is the first seed and repeat.": any(len(own["frames"]) > 1 for own in tables),
        " Bands are a method's own 90 % intervals.": any("lower" in table for table in frames),
    }
    chart.note += "".join(note for note, applies in notes.items() if applies)
    names = short_paths(video for _, video in videos)
    bags = tables[0]["bags"][0].dropna(subset="label")
    ratings = _rows_by_video(bags)
    levels = pd.concat([frames[0]["label"], bags["label"], *(table["prediction"] for table in frames)])
    low, high = levels.min(), levels.max()
    y = axis("level", range=values([low - (high - low) / 25, high + (high - low) / 25]))
    columns = [{str(name): table[name].to_numpy() for name in table.select_dtypes("number")} for table in frames]
    peaks = []
    for video in videos:
        shown = places[0][video][::step]
        times, labels = (columns[0][name][shown] for name in ("time", "label"))
        if np.isnan(labels).all():
            data = [_rating_trace(bags.iloc[ratings[video]])] if video in ratings else []
        else:
            data = [_truth_trace("true", y=values(labels))]
        peaks.append(max((value for trace in data for value in trace["y"] if value is not None), default=0))
        for row, own, place in zip(board.tested, columns, places, strict=True):
            if video in place:
                part = {name: column[place[video][::step]] for name, column in own.items()}
                own_times = {} if np.array_equal(part["time"], times) else {"x": values(part["time"], 3)}
                data += [own_times | trace for trace in _predicted(row, part, styles)]
        figure = chart.add([video[0], names[video[1]]], data, axis("seconds"), y, hovermode="x unified")
        figure["x"] = values(times, 3)
    if peaks:
        chart.figures[int(np.argmax(peaks))]["first"] = True
    return chart


def _rows_by_video(table: pd.DataFrame) -> dict[tuple[str, str], np.ndarray]:
    return cast(dict[tuple[str, str], np.ndarray], table.groupby(["subject", "video"]).indices)


def _truth_trace(name: str, **points: list[float | None]) -> Json:
    return {"name": name, "mode": "lines", "line": {"color": INK, "width": 2.5}, **points}


def _rating_trace(bags: pd.DataFrame) -> Json:
    x, y = (bags.assign(gap=np.nan)[[*ends, "gap"]].to_numpy().ravel() for ends in (["start", "end"], ["label"] * 2))
    return _truth_trace("rating", x=values(x), y=values(y))


def _predicted(row: Row, part: dict[str, np.ndarray], styles: Styles) -> list[Json]:
    line = styles.trace(row, "lines", may_hide=True, y=values(part["prediction"], 3))
    if not {"lower", "upper"} <= part.keys():
        return [line]
    # One closed shape for each stretch with a face, since plotly's own fill would bridge the gaps.
    known = np.flatnonzero(np.isfinite(part["lower"] + part["upper"]))
    stretches = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    x, y = (
        np.concatenate([np.r_[part[there][own], part[back][own[::-1]], np.nan] for own in stretches])
        for there, back in (("time", "time"), ("lower", "upper"))
    )
    band = {"fill": "toself", "fillcolor": f"{styles.colour(row)}2b", "line": {"width": 0}, "hoverinfo": "skip"}
    return [line | band | {"x": values(x, 3), "y": values(y, 3), "showlegend": False}, line]
