"""Hypomimia from how far and how fast a face moves, and how often it blinks."""

from collections.abc import Sequence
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
from zoo_data.errors import InputError
from zoo_data.takes import Take
from zoo_data.terminal import progress_bar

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
        known, rows = self.task.tasks, []
        tasks = [take.recording.task or (known[0] if len(known) == 1 else "") for take in takes]
        with progress_bar() as bar:
            for take, task in zip(bar.track(takes, description="Measuring movement"), tasks, strict=True):
                assert take.crops is not None
                if task not in known and any(known):
                    raise InputError(
                        f"{take.recording.name} shows {f'the task {task}' if task else 'no named task'}, and movement "
                        f"is judged against others who did the same. In a manifest, name one of: {', '.join(known)}."
                    )
                rows.append(summarise(take.crops))
                if np.isnan(list(rows[-1].values())).all():
                    raise InputError(f"{take.recording.name} shows a face too briefly to measure its movement.")
        numbers = np.array([known.index(task) if task in known else 0 for task in tasks])
        return pd.DataFrame(rows)[list(MEASURES)].to_numpy(), numbers


def _scaled(model: Arrays, measures: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    return Scaling(model["mean"][tasks], model["spread"][tasks])(measures).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
