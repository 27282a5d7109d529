"""Write a report's files, and never over anyone else's."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.reports.arms import ArmResults, gather
from lightning_zoo.reports.board import Board
from lightning_zoo.reports.findings import caption, cautions, findings, scope, trained_on
from lightning_zoo.reports.page import page
from lightning_zoo.reports.tables import SIGNATURE, latex, markdown, results
from lightning_zoo.reports.test_set import test_sets
from lightning_zoo.reports.text import listed, number, span
from lightning_zoo.runs.files import write_csv, write_text
from lightning_zoo.runs.folder import require_free
from zoo_data.errors import InputError
from zoo_data.system.terminal import console, spinner

# What the start of each file holds if a report wrote it.
MARKS = {
    "report.html": SIGNATURE,
    "results.csv": "arm,method,supervision,variant,status,rank,ranked_by,",
    "results.md": SIGNATURE,
    "results.tex": SIGNATURE,
}
REPORT_FILES = tuple(MARKS)


def require_renewable(out: Path, names: Sequence[str] = REPORT_FILES) -> None:
    def ours(path: Path) -> bool:
        with path.open("rb") as file:
            return MARKS[path.name].encode() in file.read(200)

    require_free(out, tuple(name for name in names if not ((out / name).is_file() and ours(out / name))))


def leaderboards(arms: Sequence[ArmResults], metric: str | None) -> list[Board]:
    """First the one that ranks the arms."""
    found = test_sets(arms)
    chosen = [metric] if metric else sorted({arm.metric for arm in arms if arm.metric})
    if len(chosen) > 1:
        raise InputError(f"These studies rank by different scores: {listed(chosen)}. Choose one with --metric.")
    board = Board(arms, next(iter(found), None), next(iter(chosen), None))
    return [board, *(Board(arms, test_set, board.metric) for test_set in found[1:])]


def write_run_report(folder: Path) -> None:
    """Write one finished run's report.html."""
    require_renewable(folder, ["report.html"])
    title, arms = gather([folder])
    write_text(folder / "report.html", page(title, arms, leaderboards(arms, None), faces=False, paper_tests=False))


def write_report(
    folders: Sequence[Path], out: Path, metric: str | None = None, faces: bool = False, paper_tests: bool = False
) -> pd.DataFrame:
    """Of runs and studies. Returns the rows of results.csv."""
    require_renewable(out)
    with spinner("Reading and scoring the runs"):
        title, arms = gather(folders)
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
    for finding in findings(board):
        score = finding.leader.score(board.metric)
        interval = f" (95 % interval {span(score)})" if span(score) else ""
        terminal.print(f"\n{trained_on(finding.group.supervision)}: {finding.leader.name} {finding.headline}.")
        terminal.print(f"{MEASURES[board.metric].heading} {number(score.value)}{interval}.", *finding.sentences)
    terminal.print(f"\nReport: {out / 'report.html'}")
    return table
