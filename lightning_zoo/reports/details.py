"""The page's smaller tables: confusion matrices, faceless frames, covariates, the paper's tests, and faces."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import coverage
from lightning_zoo.reports.board import Board, Group, Row
from lightning_zoo.runs.files import reading

MOST_FACES = 12


@dataclass(frozen=True)
class Confusion:
    row: Row
    labels: list[str]
    counts: np.ndarray  # true by predicted, as a mean over seeds and repeats

    @property
    def shares(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1e-9)


def confusions(board: Board) -> Iterator[Confusion]:
    test_set = board.test_set
    if not test_set or not (test_set.scale or test_set.classes):
        return
    scale = test_set.scale
    labels = scale.to_labels(range(scale.levels)) if scale else np.array(sorted(test_set.classes))
    borders = (labels[1:] + labels[:-1]) / 2
    for row in board.arms:
        if row.scores:
            pairs = pd.concat(map(test_set.scored, row.passes))[["label", "prediction"]].to_numpy()
            true, predicted = np.searchsorted(borders, pairs, side="right").T
            counts = np.bincount(true * len(labels) + predicted, minlength=len(labels) ** 2) / len(row.passes)
            yield Confusion(row, [f"{value:.3g}" for value in labels], counts.reshape(len(labels), -1))


def faceless(board: Board) -> dict[str, tuple[tuple[str, int, int], ...]]:
    """For each arm that missed faces: the label, its faceless frames and all its frames."""
    names = defaultdict(list)  # arms that share their crops share a line
    scale = board.test_set.scale if board.test_set else None
    for row, arm in board.tested.items():
        if arm.runs[0].kind == "intensity" and not (seen := arm.tables["frames"][0]["prediction"].notna()).all():
            found = coverage(arm.tables["frames"][0].assign(face=seen), scale)
            counts = {"all": found} | found["by_level"]
            names[tuple((label, own["faceless"], own["frames"]) for label, own in counts.items())].append(row.name)
    return {", ".join(own): line for line, own in names.items()}


def balance(board: Board) -> dict[str, dict[str, str]]:
    return next(filter(None, (arm.runs[0].balance for row, arm in board.tested.items() if row.scores)), {})


@dataclass(frozen=True)
class PaperTests:
    group: Group
    of: str
    kruskal: float
    pairs: list[tuple[Row, Row, float, float, float]]  # with their medians, and p after Bonferroni's correction


def paper_tests(board: Board) -> Iterator[PaperTests]:
    """As the hypomimia paper does, take every fold of every repeat as an independent sample. They are not."""
    from scipy.stats import kruskal, mannwhitneyu  # slow to import, and seldom wanted

    for group in board.groups if board.test_set else []:
        assert board.test_set
        runs = {row: row.arm.runs for row in group.ranked if row.arm}
        granularity, name = board.test_set.granularity.name, board.metric
        if board.test_set.classes:
            by_frame = all("frames" in run.pooled for own in runs.values() for run in own)
            granularity, name = "frames" if by_frame else "recordings", "accuracy"
        found = {row: [run.pooled.get(granularity, {}).get(name) for run in own] for row, own in runs.items()}
        samples = {row: known for row, own in found.items() if len(known := [x for x in own if x is not None]) > 1}
        if len(samples) > 1:
            pairs = list(combinations(samples, 2))
            with np.errstate(invalid="ignore", divide="ignore"):
                overall = kruskal(*samples.values()).pvalue
                each = [mannwhitneyu(samples[a], samples[b]).pvalue * len(pairs) for a, b in pairs]
            # Samples that are all one value give NaN, and no sign of a difference.
            overall, *each = np.fmin([overall, *each], 1).tolist()
            medians = {row: float(np.median(own)) for row, own in samples.items()}
            tested = [(a, b, medians[a], medians[b], p) for (a, b), p in zip(pairs, each, strict=True)]
            yield PaperTests(group, f"{MEASURES[name].heading} over {granularity}", overall, tested)


def activation_maps(board: Board) -> dict[str, list[tuple[str, str]]]:
    """For each arm, the names and base64 content of pictures spread over its folds."""
    found: dict[str, list[tuple[str, str]]] = {}
    for row in board.arms:
        runs = row.arm.passes[0] if row.arm and row.arm.passes else []
        paths = [path for run in runs for path in sorted(run.folder.glob("activations/*.png"))]
        for path in paths[:: -(-len(paths) // MOST_FACES) or 1]:
            with reading(path):
                if not (content := path.read_bytes()).startswith(b"\x89PNG"):
                    raise ValueError("it is not a PNG picture")
            found.setdefault(row.name, []).append((path.stem, base64.b64encode(content).decode()))
    return found
