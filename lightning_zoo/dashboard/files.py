"""Write a report's files, and never over anyone else's."""

from collections.abc import Sequence
from pathlib import Path

from lightning_zoo.dashboard.arms import Arm, gather
from lightning_zoo.dashboard.board import Board
from lightning_zoo.dashboard.exam import exams
from lightning_zoo.dashboard.page import page
from lightning_zoo.dashboard.tables import SIGNATURE
from lightning_zoo.dashboard.text import listed
from lightning_zoo.runs.folder import require_free, write_text
from zoo_data.errors import InputError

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


def leaderboards(arms: Sequence[Arm], metric: str | None) -> list[Board]:
    """First the one that ranks the arms."""
    found = exams(arms)
    board = Board(arms, next(iter(found), None), metric or _chosen_metric(arms))
    return [board, *(Board(arms, exam, board.metric) for exam in found[1:])]


def _chosen_metric(arms: Sequence[Arm]) -> str | None:
    chosen = sorted({arm.metric for arm in arms if arm.metric})
    if len(chosen) > 1:
        raise InputError(f"These studies rank by different scores: {listed(chosen)}. Choose one with --metric.")
    return next(iter(chosen), None)


def write_run_report(folder: Path) -> None:
    """Write one finished run's report.html."""
    require_renewable(folder, ["report.html"])
    title, arms = gather([folder])
    write_text(folder / "report.html", page(title, arms, leaderboards(arms, None), faces=False, paper_tests=False))
