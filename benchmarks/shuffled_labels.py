"""Cross-validate `dynamics` on synthetic people with shuffled labels, and print how often chance fools the report."""

import argparse
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from lightning import Trainer

from lightning_zoo.evaluation.cross_validation import resampled_classes
from lightning_zoo.evaluation.statistics import ALPHA
from lightning_zoo.methods.hypomimia import dynamics
from lightning_zoo.tasks.class_tables import class_tables
from zoo_data.corpora.synthetic.corpus import SyntheticFaces
from zoo_data.labels.stills import Stills
from zoo_data.modules import FaceCropDataModule
from zoo_data.splits.folds import make_folds

SEED = 58213  # the corrections were chosen on other seeds


def cross_validate(
    method: dynamics.Dynamics, everyone: list[Stills], labels: dict[str, float], seed: int
) -> pd.DataFrame:
    everyone, tables = [replace(own, label=labels[own.subject]) for own in everyone], []
    for fold, split in enumerate(make_folds(labels, 5, seed)):
        known, tested = ([own for own in everyone if (own.subject in split["test"]) == side] for side in (False, True))
        method.solution = method.solution_for(np.array([method.measure(own) for own in known]), known)
        tables.append(class_tables(tested, method.classify(tested), method.task)["subjects"].assign(fold=fold))
    return pd.concat(tables)


def verdicts(rows: pd.DataFrame, classes: list[float], folds: np.ndarray) -> dict[str, float]:
    who, people, own = np.arange(len(rows)), rows["label"].value_counts().min(), folds if folds.any() else None
    ours = resampled_classes(rows, classes, who, folds)
    constant = resampled_classes(rows.assign(prediction=0, score=0), classes, who, 0 * who)
    found, p = ours.estimate("auc", people, own), ours.lead(constant, "auc", people, own, constant=True).p
    return {"mean AUC": found.value, "holds 0.5": found.low <= 0.5 <= found.high, "p < 0.05": p < ALPHA}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=24)
    parser.add_argument("--trials", type=int, default=500)
    arguments = parser.parse_args()
    method, data = (
        dynamics.Dynamics(),
        FaceCropDataModule(target=SyntheticFaces("tasks", people=arguments.people), size=64),
    )
    method.prepare(data, Trainer(accelerator="cpu"))
    everyone, rng, found = data.train_set + data.test_set.recordings, np.random.default_rng(SEED), []
    labels = {own.subject: own.label for own in everyone}
    with patch.object(dynamics, "summarise", cache(dynamics.summarise)):  # the measures do not depend on labels
        for trial in range(arguments.trials):
            shuffled = dict(zip(labels, rng.permutation(list(labels.values())), strict=True))
            rows = cross_validate(method, everyone, shuffled, SEED + trial)
            for view, folds in {"report": rows["fold"], "one split": 0 * rows["fold"]}.items():
                found.append({"view": view} | verdicts(rows, method.task.classes, folds.to_numpy()))
    print(pd.DataFrame(found).groupby("view").mean().round(3))


if __name__ == "__main__":
    main()
