"""The SVM stage that follows an embedding."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from jsonargparse.typing import PositiveFloat

from lightning_zoo.evaluation.class_tables import Verdict
from lightning_zoo.methods.classifier import SolvedClassifier
from lightning_zoo.solvers.inner_loop import Scaling
from lightning_zoo.solvers.svm_search import GRID, LINEAR, search_svm, svm_scores
from zoo_data.errors import InputError
from zoo_data.takes import Take


class SVMStage(SolvedClassifier):
    """Each row is a sample. Subject-wise folds of the training and validation people pick the machine.

    Args:
        c: The costs to try.
        gamma: The RBF kernels to try.
        linear: Try the linear kernel too.
    """

    def __init__(
        self,
        c: Sequence[PositiveFloat] = GRID,
        gamma: Sequence[PositiveFloat] = GRID,
        linear: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.costs, self.gammas = [float(cost) for cost in c], [LINEAR] * linear + [float(own) for own in gamma]
        if not self.costs or not self.gammas:
            raise InputError("The SVM needs a --model.c, and a --model.gamma unless --model.linear is true.")

    @abstractmethod
    def rows(self, takes: Sequence[Take]) -> list[np.ndarray]:
        """For each take, (stills, features)."""

    def describe(self) -> str:
        return f"{super().describe()}, {self.setting}"

    def conclude(self, takes: Sequence[Take]) -> float:
        rows = self.rows(takes)
        owners = np.repeat(np.arange(len(takes)), [len(own) for own in rows])
        classes, people = np.array([take.label for take in takes]), np.array([take.subject for take in takes])
        search = search_svm(np.concatenate(rows), classes[owners], people[owners], owners, self.costs, self.gammas)
        self.solution, self.setting = search.machines, search.describe()
        return search.auc

    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        machines = self.solved()
        scaled = Scaling(machines["mean"], machines["spread"])
        rows = self.rows(takes)
        scores = np.split(svm_scores(machines, np.concatenate(rows)), np.cumsum([len(own) for own in rows])[:-1])
        return [Verdict(own_scores, scaled(own).mean(axis=0)) for own_scores, own in zip(scores, rows, strict=True)]
