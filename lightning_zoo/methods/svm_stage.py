"""The SVM stage that follows an embedding."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from jsonargparse.typing import NonNegativeInt, PositiveFloat
from torch import Tensor

from lightning_zoo.evaluation.class_tables import Verdict
from lightning_zoo.methods.classifier import SolvedClassifier
from lightning_zoo.methods.still_network import FaceClassifierNetwork
from lightning_zoo.solvers.inner_loop import Scaling
from lightning_zoo.solvers.svm_search import COPY, GRID, LINEAR, search_svm, svm_scores
from zoo_data.augmentation import Augmentation
from zoo_data.batch import Clips
from zoo_data.errors import InputError
from zoo_data.takes import Take

ROTATION = Augmentation(flip=0, rotate=10)


class SVMStage(SolvedClassifier, FaceClassifierNetwork):
    """Each row is a sample. Subject-wise folds of the training and validation people pick the machine.

    Args:
        c: The costs to try.
        gamma: The RBF kernels to try.
        linear: Try the linear kernel too.
        rotated_copies: Further samples of each training still, turned by up to 10 degrees as in the paper. Only a
            backbone on pixels gets them.
    """

    def __init__(
        self,
        c: Sequence[PositiveFloat] = GRID,
        gamma: Sequence[PositiveFloat] = GRID,
        linear: bool = True,
        rotated_copies: NonNegativeInt = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.costs, self.gammas = [float(cost) for cost in c], [LINEAR] * linear + [float(own) for own in gamma]
        self.rotated_copies = rotated_copies
        if not self.costs or not self.gammas:
            raise InputError("The SVM needs a --model.c, and a --model.gamma unless --model.linear is true.")

    @abstractmethod
    def rows(self, takes: Sequence[Take]) -> list[np.ndarray]:
        """For each take, (stills, features)."""

    def describe(self) -> str:
        return f"{super().describe()}, {self.setting}"

    def conclude(self, takes: Sequence[Take]) -> float:
        rows, copies = self.rows(takes), 0 if self.feature_options or self.task.columns else self.rotated_copies
        originals = np.repeat(np.arange(len(takes)), [len(own) for own in rows])
        owners, recordings = np.tile(originals, 1 + copies), np.r_[originals, np.full(copies * len(originals), COPY)]
        rows += [self._rotated([*takes] * copies)] if copies else []
        classes, people = np.array([take.label for take in takes]), np.array([take.subject for take in takes])
        search = search_svm(np.concatenate(rows), classes[owners], people[owners], recordings, self.costs, self.gammas)
        self.solution, self.setting = search.machines, "rotated copies, " * bool(copies) + search.describe()
        return search.auc

    def _rotated(self, takes: Sequence[Take]) -> np.ndarray:
        rng = np.random.default_rng(0)

        def embed(clips: Clips) -> Tensor:
            draws = torch.from_numpy(np.stack([ROTATION.draw(rng) for _ in range(len(clips.mask))]))
            return self.embed(replace(clips, augmentation=draws.to(self.device)))

        return self.over_stills(takes, embed)

    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        machines = self.solved()
        scaled = Scaling(machines["mean"], machines["spread"])
        rows = self.rows(takes)
        scores = np.split(svm_scores(machines, np.concatenate(rows)), np.cumsum([len(own) for own in rows])[:-1])
        return [Verdict(own_scores, scaled(own).mean(axis=0)) for own_scores, own in zip(scores, rows, strict=True)]
