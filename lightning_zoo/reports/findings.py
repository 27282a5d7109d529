"""What the leaderboard means, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from lightning_zoo.evaluation.measures import MEASURES, MONITORS
from lightning_zoo.evaluation.metrics import ROUNDING
from lightning_zoo.evaluation.statistics import ALPHA
from lightning_zoo.reports.arms import ArmResults
from lightning_zoo.reports.board import Board, Group, Row, lead
from lightning_zoo.reports.test_set import TestSet
from lightning_zoo.reports.text import counted, listed, number, p_value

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
NO_BETTER = "no better"


@dataclass(frozen=True)
class Finding:
    group: Group
    leader: Row
    headline: str
    sure: bool
    sentences: list[str]


def trained_on(supervision: str) -> str:
    return TRAINED_ON.get(supervision, f"Trained with {supervision} supervision")


def findings(board: Board) -> list[Finding]:
    return [_finding(group, board) for group in board.groups if group.ranked]


def _finding(group: Group, board: Board) -> Finding:
    assert board.test_set
    leader, *rivals = group.ranked
    on = f"on {MEASURES[board.metric].heading}"
    against = {row: group.outcome(leader, row) for row in rivals + leader.baselines}

    def named(rows: Sequence[Row], outcome: str) -> list[Row]:
        return [row for row in rows if against[row] == outcome]

    def p_of(rows: Sequence[Row]) -> str:
        largest = p_value(max(group.differences[leader, row].p or 0 for row in rows))
        return largest if len(rows) == 1 else largest.replace("=", "≤")

    sentences, tests = [], sum(own.p is not None for own in group.differences.values()) // 2
    if close := named(rivals, "unclear"):
        sentences.append(f"Its lead over {listed([row.name for row in close])} could be chance.")
        if board.test_set.scale:
            sentences += [_person_by_person(leader, row, tests, board.test_set) for row in close[:MOST_COUNTED]]
    if beaten := named(rivals, "better"):
        sentences.append(f"It is clearly better than {listed([row.name for row in beaten])} {on} ({p_of(beaten)}).")
    wordings = {"better": "It beats", "unclear": "It does not clearly beat", "worse": "It is worse than"}
    for outcome, words in wordings.items():
        sentences += [f"{words} {_in_words(row)} {on} ({p_of([row])})." for row in named(leader.baselines, outcome)]
    error = "accuracy" if board.test_set.classes else "mae"
    if doubt := error != board.metric and _doubt(leader, error, board.test_set):
        ours, theirs = (number(row.score(error).value) for row in (leader, leader.baselines[0]))
        than = f"than that of {_in_words(leader.baselines[0])} ({ours} against {theirs})"
        sentences.append(f"Its {MEASURES[error].heading} is {doubt} {than}.")
    if untested := named(list(against), "untested"):
        why = "Too few people" if board.test_set.can_test(board.metric) else "With folds, accuracy cannot be used"
        sentences.append(f"{why} to test it against {listed([_in_words(row) for row in untested])}.")
    if tests > 1:
        sentences.append(f"Each p allows for {tests} comparisons.")
    if waiting := [row.name for row in group.rows if not row.rank]:
        sentences.append(f"Not ranked: {listed(waiting)}.")

    sure = set(against.values()) == {"better"}
    if len(untested) == len(against):
        headline = "cannot be tested"
    elif unbeaten := [row for row in leader.baselines if against[row] != "better"]:
        headline = f"does not clearly beat the {'baseline' if unbeaten[0].method == 'constant' else 'covariates'} {on}"
    elif not rivals:
        headline = f"beats the baseline {on}"
    elif rivals[0].rank == 1:
        headline = "ties for first"
    else:
        headline = "is best" if sure else "leads, but not clearly"
    if sure and doubt:
        clearly = "clearly " * (doubt != NO_BETTER)
        but = f" {on}, but does not {clearly}beat the baseline " if rivals else f", but not {clearly}"
        headline += f"{but}on {MEASURES[error].heading}"
    return Finding(group, leader, headline, sure and not doubt, sentences)


def _doubt(leader: Row, error: str, test_set: TestSet) -> str:
    """How its plain error compares with the constant's, unless it wins. A method can rank well and still be far off."""
    if error not in leader.scores:
        return ""
    found = lead(leader, leader.baselines[0], error, test_set)
    if found.value is None or found.value <= ROUNDING:
        return NO_BETTER
    return "not clearly better" if found.p is not None and found.p >= ALPHA else ""


def _person_by_person(leader: Row, rival: Row, tests: int, test_set: TestSet) -> str:
    """One person on whom a method fails widens its pooled interval, which then hides a lead on nearly all others."""

    def errors(row: Row) -> pd.Series:
        rows = pd.concat(row.passes)
        return (rows["label"] - rows["prediction"]).abs().groupby(rows["subject"].to_numpy()).mean()

    gains = (errors(rival) - errors(leader)).dropna()
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    if wins == losses:
        return f"{leader.name} and {rival.name} each have the lower MAE for {wins} of {len(gains)} people."
    winner, loser = (leader, rival) if wins > losses else (rival, leader)
    words = f"{winner.name} has a lower MAE than {loser.name} for {max(wins, losses)} of {len(gains)} people"
    if test_set.folds is not None:
        return f"{words}."  # the sign test would leave out the variance of training
    from scipy.stats import binomtest  # slow to import, and seldom wanted

    return f"{words} (sign test, {p_value(min(1, tests * binomtest(wins, wins + losses).pvalue))})."


def _in_words(row: Row) -> str:
    return row.name.replace("always", "always saying") if row.method == "constant" else row.name


def scope(board: Board, arms: Sequence[ArmResults]) -> str:
    """Who was tested, and how often."""
    runs = [run for arm in arms for run in arm.runs]
    if not runs:
        return "No run has finished yet."
    if not board.test_set:
        if any(arm.tables for arm in arms):
            return "The test people have no labels, so there are predictions but no scores."
        unfinished = any(arm.unfinished for arm in arms)
        return "No arm is complete yet." if unfinished else "Nobody was held out, so there is no test score."
    test_set, scored = board.test_set, [arm for arm in arms if arm.tables]
    corpora = listed(list(dict.fromkeys(arm.commonest("tested_on") for arm in scored)))
    tables = [test_set.scored(table) for row in board.arms for table in row.passes]
    people = _out_of([table["subject"].nunique() for table in tables], len(test_set.groups))
    words = [f"Tested on {people}{counted(len(test_set.groups), 'unseen person', 'unseen people')} of {corpora}"]
    if test_set.granularity.name != "subjects":
        total, *counts = (
            len(rows.drop_duplicates(["subject", "video", "frame"]) if test_set.kind == "units" else rows)
            for rows in (test_set.truth, *tables)
        )
        words.append(_out_of(counts, total) + counted(total, f"labelled {test_set.granularity.scored_by}"))
        if (missing := 100 * (1 - min(counts) / total)) > 0:
            share = "under 1" if missing < 1 else f"{'up to ' * (len(set(counts)) > 1)}{missing:.0f}"
            words[-1] += f" ({share} % had no score)"
    if (folds := max(len(arm.passes[0]) for arm in scored)) > 1:
        words.append(f"{folds} folds")
    if (passes := max(len(arm.passes) for arm in scored)) > 1:
        words.append(f"mean of {passes} seeds or repeats")
    return ", ".join(words) + "."


def _out_of(counts: Sequence[int], total: int) -> str:
    """What to say before the total, where some arms or passes scored fewer."""
    ends = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    return f"{ends} of " if min(counts) < total else ""


def ignored_split(test_people: int) -> str:
    if not test_people:
        return "This study ignores the corpus's own split. To follow it, give --folds split."
    return (
        f"This study ignores the corpus's own split, and trains or validates on {test_people} of its test people. "
        "So its scores do not compare with results on that split. To follow it, give --folds split and no --data.test."
    )


def cautions(board: Board, arms: Sequence[ArmResults]) -> Iterator[str]:
    if any(run.synthetic for arm in arms for run in arm.runs):
        yield "These faces are synthetic. The scores are no evidence about real people."
    yield from map(ignored_split, sorted({arm.ignored_split for arm in arms if arm.ignored_split is not None}))
    for arm in arms:
        if arm.unfinished:
            yield f"{arm.name} is incomplete ({arm.unfinished}) and is not ranked."
        yield from _against_constant(arm)
    skipped = {arm.name: max((run.skipped for run in arm.runs), default=0) for arm in arms}
    for count in sorted(set(skipped.values()) - {0}):
        names = listed([name for name, own in skipped.items() if own == count])
        what = counted(count, "file or stretch", "files or stretches")
        yield f"{names} left out {what} that could not be used. A run's metrics.json says which, and why."
    if not (test_set := board.test_set):
        return
    if len(test_set.groups) == 1:
        yield "One test person gives no interval and no test: nothing shows how people differ."
    elif len(test_set.groups) < FEW_PEOPLE:
        yield f"With {len(test_set.groups)} test people, only large differences can be told from chance."
    if not test_set.can_test(board.metric):
        yield "With folds, accuracy of levels has no interval and no test, so its ranks could be chance."
    if test_set.classes and test_set.folds is not None and not test_set.pairs_within_folds:
        yield "With folds this small, AUC must compare different models' scores, which lowers it. Use fewer folds."
    if test_set.kind == "intensity" and not test_set.scale:
        yield "The test labels are on another scale than the training labels, so only correlations are reported."
    if test_set.granularity.name == "bags":
        yield "There are no frame labels, so the runs are scored by bag: one label for a video or interval."
    if len({sum(map(len, map(test_set.scored, row.passes))) / len(row.passes) for row in board.arms if row.passes}) > 1:
        yield "The arms found faces in different frames, and each is scored on those that it found."


def _against_constant(arm: ArmResults) -> list[str]:
    warnings = [warning for run in arm.runs if (warning := run.validation.warning(arm.name))]
    if not warnings or len(arm.runs) == 1:
        return warnings
    share = f"{len(warnings)} of its {len(arm.runs)} runs"
    measure = MONITORS[next(run.validation.monitor for run in arm.runs if run.validation.warning())].heading
    return [f"{arm.name} does not beat a constant answer on the validation people in {share} (by {measure})."]


def meaning(board: Board) -> str:
    """What the intervals are meant to hold."""
    if not board.test_set or board.test_set.folds is None:
        return "They say how the trained model's score would vary with other test people, not with other training."
    words = "They say how the method's score would vary with other people, in training and in the test."
    within_folds = bool(board.test_set.classes) and board.test_set.pairs_within_folds
    return f"{words} AUC compares people of the same fold." if within_folds else words


def caption(board: Board, arms: Sequence[ArmResults]) -> str:
    """All that a table needs beside it, when it travels without the page."""
    words = [scope(board, arms), *cautions(board, arms)]
    if board.metric:
        words.insert(1, f"Ranked by {MEASURES[board.metric].heading} within each kind of supervision.")
        words.insert(2, f"In brackets are 95 % intervals from resampling people. {meaning(board)}")
    return " ".join(words)
