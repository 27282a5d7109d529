"""What the leaderboard means, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
from scipy.special import bdtr

from lightning_zoo.dashboard.arms import Arm
from lightning_zoo.dashboard.board import Board, Group, Row
from lightning_zoo.dashboard.text import counted, listed, p_value
from lightning_zoo.evaluation.statistics import MEASURES

TRAINED_ON = {
    "none": "Without labels of the target",
    "interval": "Trained on ratings of videos or intervals",
    "window": "Trained on window labels",
    "peaks": "Trained on peaks and valleys",
    "frame": "Trained on frame labels",
    "recording": "Trained on each recording's class",
    "": "No run has finished",
}
FEW_PEOPLE, MOST_COUNTED = 10, 2


@dataclass(frozen=True)
class Answer:
    group: Group
    leader: Row
    headline: str
    sure: bool
    sentences: list[str]


def trained_on(supervision: str) -> str:
    return TRAINED_ON.get(supervision, f"Trained with {supervision} supervision")


def answers(board: Board) -> list[Answer]:
    return [_answer(group, board) for group in board.groups if group.ranked]


def _answer(group: Group, board: Board) -> Answer:
    leader, *rivals = group.ranked
    against = {row: group.outcome(leader, row) for row in rivals + leader.baselines}

    def named(rows: Sequence[Row], outcome: str) -> list[Row]:
        return [row for row in rows if against[row] == outcome]

    def p_of(rows: Sequence[Row]) -> str:
        largest = p_value(max(group.differences[leader, row].p or 0 for row in rows))
        return largest if len(rows) == 1 else largest.replace("=", "≤")

    sentences, tests = [], sum(own.p is not None for own in group.differences.values()) // 2
    if close := named(rivals, "unclear"):
        sentences.append(f"Its lead over {listed([row.name for row in close])} could be chance.")
        if board.exam and board.exam.scale:
            sentences += [_person_by_person(leader, row, tests) for row in close[:MOST_COUNTED]]
    if beaten := named(rivals, "better"):
        sentences.append(f"It is clearly better than {listed([row.name for row in beaten])} ({p_of(beaten)}).")
    wordings = {"better": "It beats", "unclear": "It does not clearly beat", "worse": "It is worse than"}
    for outcome, words in wordings.items():
        sentences += [f"{words} {_spoken(row)} ({p_of([row])})." for row in named(leader.baselines, outcome)]
    if untested := named(list(against), "untested"):
        sentences.append(f"Too few people to test it against {listed([_spoken(row) for row in untested])}.")
    if tests > 1:
        sentences.append(f"Each p allows for {tests} comparisons.")
    if waiting := [row.name for row in group.rows if not row.rank]:
        sentences.append(f"Not ranked: {listed(waiting)}.")

    sure = set(against.values()) == {"better"}
    if len(untested) == len(against):
        headline = "cannot be tested"
    elif unbeaten := [row for row in leader.baselines if against[row] != "better"]:
        headline = f"does not clearly beat the {'baseline' if unbeaten[0].method == 'constant' else 'covariates'}"
    elif not rivals:
        headline = "beats the baseline"
    elif rivals[0].rank == 1:
        headline = "ties for first"
    else:
        headline = "is best" if sure else "leads, but not clearly"
    return Answer(group, leader, headline, sure, sentences)


def _person_by_person(leader: Row, rival: Row, tests: int) -> str:
    """One person on whom a method fails widens its pooled interval, which then hides a lead on nearly all others."""

    def errors(row: Row) -> pd.Series:
        rows = pd.concat(row.passes)
        return (rows["label"] - rows["prediction"]).abs().groupby(rows["subject"].to_numpy()).mean()

    gains = (errors(rival) - errors(leader)).dropna()
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    p = min(1, tests * 2 * bdtr(min(wins, losses), wins + losses, 0.5))
    return f"Its MAE is lower than that of {rival.name} for {wins} of {len(gains)} people (sign test, {p_value(p)})."


def _spoken(row: Row) -> str:
    return row.name.replace("always", "always saying") if row.method == "constant" else row.name


def scope(board: Board, arms: Sequence[Arm]) -> str:
    """Who was tested, and how often."""
    runs = [run for arm in arms for run in arm.runs]
    if not runs:
        return "No run has finished yet."
    if not board.exam:
        if any(arm.tables for arm in arms):
            return "The test people have no labels, so there are predictions but no scores."
        unfinished = any(arm.unfinished for arm in arms)
        return "No arm is complete yet." if unfinished else "Nobody was held out, so there is no test score."
    exam, scored = board.exam, [arm for arm in arms if arm.tables]
    corpora = listed(list(dict.fromkeys(arm.said("tested_on") for arm in scored)))
    words = [f"Tested on {counted(len(exam.groups), 'unseen person', 'unseen people')} of {corpora}"]
    if exam.level.name != "subjects":
        rows = len(exam.truth.drop_duplicates(["subject", "video", "frame"]) if exam.kind == "units" else exam.truth)
        words.append(counted(rows, f"labelled {exam.level.scored_by}"))
    if (folds := max(len(arm.passes[0]) for arm in scored)) > 1:
        words.append(f"{folds} folds")
    if (passes := max(len(arm.passes) for arm in scored)) > 1:
        words.append(f"mean of {passes} seeds or repeats")
    return ", ".join(words) + "."


def cautions(board: Board, arms: Sequence[Arm]) -> Iterator[str]:
    if any(run.synthetic for arm in arms for run in arm.runs):
        yield "These faces are synthetic. The scores are no evidence about real people."
    for arm in arms:
        if arm.unfinished:
            yield f"{arm.name} is incomplete ({arm.unfinished}) and is not ranked."
        yield from _against_constant(arm)
    skipped = {arm.name: max((run.skipped for run in arm.runs), default=0) for arm in arms}
    for count in sorted(set(skipped.values()) - {0}):
        names = listed([name for name, own in skipped.items() if own == count])
        what = counted(count, "file or stretch", "files or stretches")
        yield f"{names} left out {what} that could not be used. A run's metrics.json says which, and why."
    if not (exam := board.exam):
        return
    if len(exam.groups) == 1:
        yield "One test person gives no interval and no test: nothing shows how people differ."
    elif len(exam.groups) < FEW_PEOPLE:
        yield f"With {len(exam.groups)} test people, only large differences can be told from chance."
    if exam.kind == "intensity" and not exam.scale:
        yield "The test labels are on another scale than the training labels, so only correlations are reported."
    if exam.level.name == "bags":
        yield "There are no frame labels, so the runs are scored by bag: one label for a video or interval."
    if len({sum(map(len, map(exam.scored, row.passes))) / len(row.passes) for row in board.arms if row.passes}) > 1:
        yield "The arms found faces in different frames, and each is scored on those that it found."


def _against_constant(arm: Arm) -> list[str]:
    warnings = [warning for run in arm.runs if (warning := run.warning(arm.name))]
    if not warnings or len(arm.runs) == 1:
        return warnings
    share = f"{len(warnings)} of its {len(arm.runs)} runs"
    return [f"{arm.name} does not beat a constant answer on the validation people in {share}."]


def caption(board: Board, arms: Sequence[Arm]) -> str:
    """All that a table needs beside it, when it travels without the page."""
    words = [scope(board, arms), *cautions(board, arms)]
    if board.metric:
        words.insert(1, f"Ranked by {MEASURES[board.metric].heading} within each kind of supervision.")
        words.insert(2, "In brackets are 95 % intervals from resampling people.")
    return " ".join(words)
