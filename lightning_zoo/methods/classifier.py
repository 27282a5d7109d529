"""The bases of methods that give each recording a class."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch

from lightning_zoo.evaluation.class_tables import Verdict
from lightning_zoo.features.encoder import Arrays
from lightning_zoo.methods.base import Method
from zoo_data.crops import FaceCropDataModule
from zoo_data.errors import InputError
from zoo_data.takes import Take
from zoo_data.task import ClassTask, Needs


class Classifier(Method):
    data_module = FaceCropDataModule
    monitors: ClassVar[tuple[str, ...]] = ("auc",)
    task: ClassTask

    def needs(self) -> Needs:
        return replace(super().needs(), all_at_once=not self.takes_steps)

    @abstractmethod
    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        """One for each. Labels play no part."""


class SolvedClassifier(Classifier):
    """Its last step is solved at once, on the training and validation people, and kept as plain arrays."""

    solution: Arrays
    setting = ""  # what the inner loop chose, in words

    @abstractmethod
    def conclude(self, takes: Sequence[Take]) -> float:
        """Set `solution` and `setting`, and return the inner loop's AUC."""

    def solved(self) -> Arrays:
        if not self.setting:
            raise InputError("This checkpoint dates from before the classifier was fitted. Name a finished run folder.")
        return self.solution

    def get_extra_state(self) -> dict[str, Any]:
        arrays = self.solution if self.setting else {}
        return {"setting": self.setting, "solution": {name: torch.tensor(np.array(a)) for name, a in arrays.items()}}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.setting, self.solution = state["setting"], {name: t.numpy() for name, t in state["solution"].items()}
