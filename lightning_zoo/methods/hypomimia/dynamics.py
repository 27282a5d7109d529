"""Hypomimia from how far and how fast a face moves, and how often it blinks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import PositiveFloat
from sklearn.linear_model import LogisticRegression

from lightning_zoo.features.dynamics import MEASURES as FLOW_UNITS
from lightning_zoo.features.dynamics import summarise
from lightning_zoo.features.options import Features
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.registry import register
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.inner_loop import Scaling, one_against_all
from lightning_zoo.tasks.class_tables import Classification
from zoo_data.errors import NothingMeasured
from zoo_data.labels.spec import Needs
from zoo_data.labels.stills import Stills
from zoo_data.modules import FaceCropDataModule
from zoo_data.movement.measures import MEASURES, measure_movement
from zoo_data.store.crops import Crops

# One wild measure, such as that of a tracking slip, must not outweigh a person's other tasks.
MOST_DEVIATIONS = 4
LANDMARKS, FLOW = "landmarks", "optical flow"
# Hypomimia scales a movement, so its size and time are weighed as logs. These two are often 0.
AS_LOGS = np.isin(list(MEASURES), ["blinks_per_minute", "lips_parted"], invert=True)
SMALLEST = 0.01  # in a picture that never changes, every size is 0


@register("dynamics", paper="Our own", supervision=("recording",))
class Dynamics(Classifier):
    """Measures of movement are z-scored within each posed task, and one logistic regression weighs them for all.

    It is fitted to each person's means, since one short video says little about blinking.

    Args:
        c: The inverse strength of the ridge penalty.
        landmarks: Measure by dense landmarks, unless most training faces were drawn or came cropped. Otherwise,
            by optical flow, which needs no download.
    """

    def __init__(self, c: PositiveFloat = 1.0, landmarks: bool = True) -> None:
        super().__init__()
        self.c, self.features = c, Features("face" if landmarks else "hog")

    def needs(self) -> Needs:
        return replace(super().needs(), key_frames=False, movement=True)

    def needs_landmarks(self, crops: Crops) -> bool:
        return self.features.needs_landmarks(crops)

    @property
    def units(self) -> dict[str, str]:
        """Of each measure."""
        return {name: own.unit for name, own in MEASURES.items()} if self.setting == LANDMARKS else FLOW_UNITS

    def describe(self) -> str:
        return f"{len(self.units)} measures of movement by {self.setting}, {super().describe()}, C {self.c:g}"

    def solve(self, data: FaceCropDataModule) -> None:
        training = [own.crops for own in data.train_set if own.crops]
        self.setting = LANDMARKS if self.features.most_need_landmarks(training) else FLOW
        super().solve(data)

    def measure(self, recording: Stills) -> np.ndarray:
        assert recording.crops is not None
        found = measure_movement(recording.crops).measures if self.setting == LANDMARKS else summarise(recording.crops)
        if np.isnan(row := np.array(list(found.values()))).all():
            raise NothingMeasured(
                f"The landmarker sees too little of a face in {recording.recording.name}. Leave it out.",
                recording.crops,
            )
        return row

    def solution_for(self, rows: np.ndarray, recordings: Sequence[Stills]) -> Arrays:
        posed = self._posed(recordings)
        scalings = [Scaling.of(self._logs(rows[posed == number])) for number in range(len(self.task.posed_tasks))]
        solution = {name: np.array([getattr(scaling, name) for scaling in scalings]) for name in ("mean", "spread")}
        people, classes = np.array([own.subject for own in recordings]), np.array([own.label for own in recordings])
        means = pd.DataFrame(self._scaled(solution, rows, recordings)).groupby([people, classes]).mean()
        sides = one_against_all(means.index.get_level_values(1).to_numpy())
        fits = [LogisticRegression(C=self.c, class_weight="balanced").fit(means, side) for side in sides.T]
        weights, bias = (np.concatenate([getattr(fit, name) for fit in fits]) for name in ("coef_", "intercept_"))
        return solution | {"weights": weights.T, "bias": bias}

    def score(self, solution: Arrays, rows: np.ndarray, recordings: Sequence[Stills]) -> np.ndarray:
        return self._scaled(solution, rows, recordings) @ solution["weights"] + solution["bias"]

    def classify(self, recordings: Sequence[Stills]) -> list[Classification]:
        """With each measure's part of the score."""
        solution, rows, found = self.solution, self._rows(recordings), []
        for values, scaled in zip(rows, self._scaled(solution, rows, recordings), strict=True):
            parts = scaled[:, None] * solution["weights"]
            drivers = dict(zip(self.units, zip(values, parts, strict=True), strict=True))
            scores = parts.sum(axis=0, keepdims=True) + solution["bias"]
            drivers["intercept"] = np.nan, solution["bias"]
            found.append(Classification(scores, scaled, drivers, self.units))
        return found

    def _posed(self, recordings: Sequence[Stills]) -> np.ndarray:
        return np.array([self.task.posed_tasks.index(own.posed_task) for own in recordings])

    def _logs(self, rows: np.ndarray) -> np.ndarray:
        return np.where(AS_LOGS, np.log(rows.clip(SMALLEST)), rows) if self.setting == LANDMARKS else rows

    def _scaled(self, solution: Arrays, rows: np.ndarray, recordings: Sequence[Stills]) -> np.ndarray:
        posed = self._posed(recordings)
        scaling = Scaling(solution["mean"][posed], solution["spread"][posed])
        return scaling(self._logs(rows)).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
