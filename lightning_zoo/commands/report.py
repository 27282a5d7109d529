"""`lightning report`."""

from pathlib import Path

import pandas as pd

from lightning_zoo.dashboard.answer import answers, caption, cautions, scope, trained_on
from lightning_zoo.dashboard.arms import gather
from lightning_zoo.dashboard.files import leaderboards, require_renewable
from lightning_zoo.dashboard.page import page
from lightning_zoo.dashboard.tables import latex, markdown, results
from lightning_zoo.dashboard.text import number, span
from lightning_zoo.evaluation.statistics import MEASURES
from lightning_zoo.runs.folder import write_csv, write_text
from zoo_data.terminal import console, spinner


def report(
    *runs_or_studies: str | Path,
    out: str | Path,
    metric: str | None = None,
    faces: bool = False,
    paper_tests: bool = False,
) -> pd.DataFrame:
    """Write report.html, results.csv, results.md and results.tex to `out`, and return the rows of results.csv.

    `metric` names the score that ranks. `faces` adds activation maps, which show people. `paper_tests` adds the
    hypomimia paper's tests over folds.
    """
    out = Path(out)
    require_renewable(out)
    with spinner("Reading and scoring the runs"):
        title, arms = gather([Path(folder) for folder in runs_or_studies])
        boards = leaderboards(arms, metric)
    board, table = boards[0], results(boards)
    texts = {
        "report.html": page(title, arms, boards, faces=faces, paper_tests=paper_tests),
        "results.md": markdown(board, caption(board, arms)),
        "results.tex": latex(board, caption(board, arms)),
    }
    out.mkdir(parents=True, exist_ok=True)
    write_csv(table, out / "results.csv")
    for name, text in texts.items():
        write_text(out / name, text)

    terminal = console()
    terminal.print(scope(board, arms), *cautions(board, arms), sep="\n")
    for answer in answers(board):
        score = answer.leader.score(board.metric)
        interval = f" (95 % interval {span(score)})" if span(score) else ""
        terminal.print(f"\n{trained_on(answer.group.supervision)}: {answer.leader.name} {answer.headline}.")
        terminal.print(f"{MEASURES[board.metric].heading} {number(score.value)}{interval}.", *answer.sentences)
    terminal.print(f"\nReport: {out / 'report.html'}")
    return table
