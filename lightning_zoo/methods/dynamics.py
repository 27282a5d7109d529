"""Hypomimia from how far and how fast a face moves, and how often it blinks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from jsonargparse.typing import PositiveFloat
from sklearn.linear_model import LogisticRegression

from lightning_zoo.evaluation.class_tables import Verdict
from lightning_zoo.features.dynamics import MEASURES, summarise
from lightning_zoo.features.encoder import Arrays
from lightning_zoo.methods.classifier import SolvedClassifier
from lightning_zoo.registry import register
from lightning_zoo.solvers.inner_loop import Scaling, inner_folds, mean_auc, one_against_all
from zoo_data.takes import Take
from zoo_data.task import Needs

# One wild measure, such as that of a tracking slip, must not outweigh a person's other tasks.
MOST_DEVIATIONS = 4


@register("dynamics", paper="Our own", supervision=("recording",))
class Dynamics(SolvedClassifier):
    """Measures of movement are z-scored within each task, and one logistic regression weighs them for all tasks.

    It is fitted to each person's means, since one short video says little about blinking.

    Args:
        c: The inverse strength of the ridge penalty.
    """

    takes_steps = False

    def __init__(self, c: PositiveFloat = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.c = float(c)

    def needs(self) -> Needs:
        return replace(super().needs(), movement=True)

    def build(self) -> None:
        pass

    def describe(self) -> str:
        return f"{len(MEASURES)} measures of movement, {super().describe()}, {self.setting}"

    def conclude(self, takes: Sequence[Take]) -> float:
        measures, tasks = self._measure(takes)
        classes, people = np.array([take.label for take in takes]), np.array([take.subject for take in takes])
        sides, folds = one_against_all(classes), inner_folds(classes, people)

        def fitted(rows: np.ndarray) -> Arrays:
            scalings = [Scaling.of(measures[rows & (tasks == task)]) for task in range(len(self.task.tasks))]
            model = {name: np.array([getattr(scaling, name) for scaling in scalings]) for name in ("mean", "spread")}
            means = (
                pd.DataFrame(_scaled(model, measures[rows], tasks[rows])).groupby([people[rows], classes[rows]]).mean()
            )
            own_sides = one_against_all(means.index.get_level_values(1).to_numpy())
            fits = [LogisticRegression(C=self.c, class_weight="balanced").fit(means, side) for side in own_sides.T]
            weights, bias = (np.concatenate([getattr(fit, name) for fit in fits]) for name in ("coef_", "intercept_"))
            return model | {"weights": weights.T, "bias": bias}

        held_out = np.zeros(sides.shape)
        for own in np.unique(folds)[:, None] == folds:
            if len(set(classes[~own])) == len(self.task.classes):
                model = fitted(~own)
                held_out[own] = _scaled(model, measures[own], tasks[own]) @ model["weights"]
        self.solution, self.setting = fitted(np.ones(len(takes), bool)), f"C {self.c:g}"
        return mean_auc(sides, held_out, folds)

    def judge(self, takes: Sequence[Take]) -> list[Verdict]:
        model, (measures, tasks), verdicts = self.solved(), self._measure(takes), []
        for values, scaled in zip(measures, _scaled(model, measures, tasks), strict=True):
            parts = scaled[:, None] * model["weights"]
            drivers = dict(zip(MEASURES, zip(values, parts, strict=True), strict=True))
            scores = parts.sum(axis=0, keepdims=True) + model["bias"]
            verdicts.append(Verdict(scores, scaled, drivers | {"intercept": (np.nan, model["bias"])}))
        return verdicts

    def _measure(self, takes: Sequence[Take]) -> tuple[np.ndarray, np.ndarray]:
        """Each take's measures, and the number of its task."""
        rows = [summarise(take.crops) for take in takes if take.crops]
        tasks = [self.task.tasks.index(take.recording.task) for take in takes]
        return pd.DataFrame(rows)[list(MEASURES)].to_numpy(), np.array(tasks)


def _scaled(model: Arrays, measures: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    return Scaling(model["mean"][tasks], model["spread"][tasks])(measures).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
