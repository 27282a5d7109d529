"""The base of methods that give each recording a class without gradients."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from lightning_zoo.evaluation.class_metrics import score_columns
from lightning_zoo.methods.base import Method
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.inner_loop import inner_folds, mean_auc, one_against_all
from lightning_zoo.tasks.base import require_finite
from lightning_zoo.tasks.class_tables import Classification
from lightning_zoo.tasks.classes import ClassTask
from zoo_data.labels.stills import Stills
from zoo_data.modules import FaceCropDataModule


class Classifier(Method):
    """A subclass says how to `measure` a recording, how to get the `solution_for` some, and how to `score` with it.

    Subject-wise folds of the training and validation people give its validation score. Then all of them are fitted.
    """

    task_type, monitors = ClassTask, ("auc",)
    task: ClassTask

    @abstractmethod
    def measure(self, recording: Stills) -> np.ndarray:
        """One row of numbers. Labels play no part."""

    @abstractmethod
    def solution_for(self, rows: np.ndarray, recordings: Sequence[Stills]) -> Arrays:
        """Fit the recordings' labels. Every class of `self.task.classes` is among them."""

    @abstractmethod
    def score(self, solution: Arrays, rows: np.ndarray, recordings: Sequence[Stills]) -> np.ndarray:
        """Log-odds: of the higher of two classes, (rows,), or of each of more against the rest, (rows, classes)."""

    def solve(self, data: FaceCropDataModule) -> None:
        recordings = np.array(data.train_set, object)
        rows, classes = self._rows(data.train_set), np.array([own.label for own in recordings])
        sides, folds = one_against_all(classes), inner_folds(classes, np.array([own.subject for own in recordings]))
        held_out = np.zeros(sides.shape)
        for own in np.unique(folds)[:, None] == folds:
            if len(set(classes[~own])) == len(self.task.classes):
                solution = self.solution_for(rows[~own], list(recordings[~own]))
                held_out[own] = self._scores(solution, rows[own], list(recordings[own]))
        self.solution = self.solution_for(rows, data.train_set)
        self.keep_validation({"auc": mean_auc(sides, held_out, folds)}, {"auc": 0.5})

    def classify(self, recordings: Sequence[Stills]) -> list[Classification]:
        rows = self._rows(recordings)
        scores = self._scores(self.solution, rows, recordings)
        return [Classification(own[None], np.nan_to_num(row)) for own, row in zip(scores, rows, strict=True)]

    def _rows(self, recordings: Sequence[Stills]) -> np.ndarray:
        return np.array([np.ravel(self.measure(recording)) for recording in recordings], float)

    def _scores(self, solution: Arrays, rows: np.ndarray, recordings: Sequence[Stills]) -> np.ndarray:
        require_finite(scores := self.score(solution, rows, recordings), self.entry.name)
        return np.reshape(scores, (len(rows), len(score_columns(self.task.classes))))
