"""The leaderboard as results.csv, results.md and results.tex."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.statistics import Estimate
from lightning_zoo.reports.board import Board, Row
from lightning_zoo.reports.text import duration, number

SIGNATURE = "Written by lightning report"
BRIEF = ("pcc", "icc31", "mae", "macro_mae", "auc", "eer", "balanced_accuracy", "sensitivity", "specificity")
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


def brief_names(board: Board) -> list[str]:
    """The ranking score, and those of the others that papers print."""
    rest = [name for name in board.names if name in BRIEF and name != board.metric]
    if board.test_set and board.test_set.kind == "intensity":
        rest = [name for name in rest if name != "balanced_accuracy"]
    return [board.metric, *rest] if board.names else []


def described(row: Row) -> str:
    source = row.arm.commonest("source") if row.arm else ""
    return f"{row.variant}; source {source}" if source else row.variant


def results(boards: Sequence[Board]) -> pd.DataFrame:
    """A row for each arm and baseline. Scores at a second granularity, such as bags, have its name in front."""
    records: dict[tuple[str, str], dict[str, object]] = {}
    for board in boards:
        prefix = f"{board.test_set.granularity.name}_" if board.test_set and board is not boards[0] else ""
        for row in board.rows:
            record = records.setdefault((row.name, row.method), _about(row, board))
            for name in board.names:
                score, column = row.score(name), prefix + name
                record |= {column: score.value, f"{column}_low": score.low, f"{column}_high": score.high}
    table = pd.DataFrame(records.values())
    counts = dict.fromkeys(("rank", "people", "runs"), "Int64")
    return table.astype(dict.fromkeys(table.loc[:, "training_seconds":], "float64") | counts)


def _about(row: Row, board: Board) -> dict[str, object]:
    group = next((group for group in board.groups if row in group.ranked), None)
    people = min((board.test_set.scored(own)["subject"].nunique() for own in row.passes if board.test_set), default=0)

    def p_against(others: Sequence[Row]) -> float | None:
        return group.differences.get((row, others[0]), Estimate()).p if group else None

    return {
        "arm": row.name,
        "method": row.method,
        "supervision": row.supervision,
        "variant": row.variant + (", with a source" if row.arm and row.arm.commonest("source") else ""),
        "status": row.absence or ("finished" if row.arm else "baseline"),
        "rank": row.rank,
        "ranked_by": board.metric,
        "scored_by": board.test_set.granularity.scored_by if board.test_set else "",
        "people": people if row.scores else None,
        "synthetic": any(run.synthetic for own in board.arms if own.arm for run in own.arm.runs),
        "runs": len(row.arm.runs) if row.arm else None,
        "training_seconds": row.arm.training_seconds if row.arm else None,
        "p_against_leader": p_against(group.ranked if group else []),
        "p_against_constant": p_against(row.baselines),
    }


def markdown(board: Board, caption: str) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.)", r"\\\1", " ".join(text.split()))

    head, *body = _cells(board, escape)
    lines = [f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *body)]
    return "\n".join([f"<!-- {SIGNATURE} -->", "", *lines, "", escape(caption), ""])


def latex(board: Board, caption: str) -> str:
    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(LATEX))

    rows = _cells(board, escape)
    head, *lines = (" & ".join(cells) + r" \\" for cells in rows)
    return "\n".join(
        [
            f"% {SIGNATURE}. It needs the packages booktabs and graphicx.",
            r"\begin{table*}",
            rf"\caption{{{escape(caption)}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{llp{{6cm}}{'r' * (len(rows[0]) - 3)}}}",
            *(r"\toprule", head, r"\midrule", *lines, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
            "",
        ]
    )


def _cells(board: Board, escape: Callable[[str], str]) -> list[list[str]]:
    def cell(score: Estimate) -> str:
        ends = "" if score.low is None else f" ({number(score.low)}, {number(score.high)})"
        return number(score.value) + ends

    names = brief_names(board)
    rows = [["arm", "supervision", "variant", "rank", *(MEASURES[name].heading for name in names), "training"]]
    for row in board.rows:
        scores = [cell(row.score(name)) if row.scores else "" for name in names]
        seconds = duration(row.arm.training_seconds) if row.arm else ""
        rows.append([row.name, row.supervision, described(row), str(row.rank or row.absence), *scores, seconds])
    return [[escape(text) for text in cells] for cells in rows]
