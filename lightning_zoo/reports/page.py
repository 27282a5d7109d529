"""report.html: one file that needs no network. Its words and tables are plain HTML, and only charts need a script."""

import base64
import gzip
import json
from collections.abc import Sequence
from functools import cache

from jinja2 import Template
from plotly.offline import get_plotlyjs

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.reports import class_charts, details, intensity_charts, text, training_charts
from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.board import Board
from lightning_zoo.reports.charts import Chart, Styles
from lightning_zoo.reports.findings import cautions, findings, meaning, scope, trained_on
from lightning_zoo.reports.settings import settings
from lightning_zoo.reports.tables import SIGNATURE, brief_names, described
from lightning_zoo.reports.templates import environment


def page(title: str, arms: Sequence[ArmResults], boards: Sequence[Board], *, faces: bool, paper_tests: bool) -> str:
    board = boards[0]
    styles = Styles(board)
    kind = next((run.kind for arm in arms for run in arm.runs), None)
    charts = [chart for chart in _charts(kind, boards, styles) if chart.figures]
    figures = json.dumps([chart.figures for chart in charts], separators=(",", ":"), allow_nan=False)
    return _template().render(
        title=title,
        kind=kind,
        board=board,
        boards=boards,
        styles=styles,
        scope=scope(board, arms),
        cautions=list(cautions(board, arms)),
        meaning=meaning(board),
        findings=findings(board),
        charts=charts,
        confusions=list(details.confusions(board)),
        faceless=details.faceless(board),
        balance=details.balance(board),
        paper_tests=list(details.paper_tests(board)) if paper_tests else None,
        faces=details.activation_maps(board) if faces else None,
        settings=settings(arms),
        figures=_packed(figures),
        plotly=_plotly() if charts else "",
    )


def _charts(kind: str | None, boards: Sequence[Board], styles: Styles) -> list[Chart]:
    board, test_set, charts = boards[0], boards[0].test_set, []
    if kind == "classes":
        charts += [class_charts.person_scores(board, styles), class_charts.roc(boards, styles)]
        charts += [class_charts.embeddings(board), class_charts.drivers(board)]
    if kind == "intensity":
        charts.append(intensity_charts.traces(board, styles))
    if test_set and kind == "units":
        charts.append(class_charts.by_unit(board, test_set, styles))
    if test_set and kind != "classes":
        charts.append(intensity_charts.by_person(board, test_set, styles))
    charts += [training_charts.series(board, styles), training_charts.sweeps(board, styles)]
    return [*charts, training_charts.learning_curves(board, styles)]


def _ends(board: Board) -> tuple[float, float]:
    """The ends of the axis that the leaderboard's intervals are drawn on."""
    scores = [row.score(board.metric) for row in board.rows]
    ends = [end for score in scores for end in (score.value, score.low, score.high) if end is not None] or [0]
    return min(ends), max(max(ends), min(ends) + 1e-6)


def _packed(content: str) -> str:
    return base64.b64encode(gzip.compress(content.encode(), compresslevel=6, mtime=0)).decode()


@cache
def _plotly() -> str:
    return _packed(get_plotlyjs())


@cache
def _template() -> Template:
    pages = environment()
    functions = (text.number, text.span, text.p_value, text.duration, trained_on, described, brief_names, _ends)
    pages.filters |= {function.__name__.lstrip("_"): function for function in functions}
    return pages.get_template("page.html", globals={"measures": MEASURES, "signature": SIGNATURE})
