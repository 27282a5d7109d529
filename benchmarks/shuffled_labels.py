"""Cross-validate `dynamics` on synthetic people with shuffled labels, and print how often chance fools the report."""

import argparse
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_tables import class_tables
from lightning_zoo.evaluation.cross_validation import resampled_classes
from lightning_zoo.evaluation.statistics import ALPHA
from lightning_zoo.methods import dynamics
from lightning_zoo.runs.recipe import Recipe
from zoo_data.folds import make_folds
from zoo_data.takes import Take

SEED = 58213  # the corrections were chosen on other seeds


def cross_validate(method: dynamics.Dynamics, takes: list[Take], labels: dict[str, float], seed: int) -> pd.DataFrame:
    takes, tables = [replace(take, label=labels[take.subject]) for take in takes], []
    for fold, split in enumerate(make_folds(labels, 5, seed)):
        method.conclude([take for take in takes if take.subject not in split["test"]])
        tested = [take for take in takes if take.subject in split["test"]]
        tables.append(class_tables(tested, method.judge(tested), method.task)["subjects"].assign(fold=fold))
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
    corpus = f"--data.target SyntheticFaces --data.target.domain tasks --data.target.people {arguments.people}"
    recipe = Recipe("fit", "", ["--config", "recipes/dynamics.yaml", *corpus.split()])
    method, data = recipe.model, recipe.datamodule
    data.plan(method.needs())
    method.task = data.load()
    takes, rng, found = data.train_takes + data.test_takes, np.random.default_rng(SEED), []
    labels = {take.subject: take.label for take in takes}
    with patch.object(dynamics, "summarise", cache(dynamics.summarise)):  # the measures do not depend on labels
        for trial in range(arguments.trials):
            shuffled = dict(zip(labels, rng.permutation(list(labels.values())), strict=True))
            rows = cross_validate(method, takes, shuffled, SEED + trial)
            for view, folds in {"report": rows["fold"], "one split": 0 * rows["fold"]}.items():
                found.append({"view": view} | verdicts(rows, method.task.classes, folds.to_numpy()))
    print(pd.DataFrame(found).groupby("view").mean().round(3))


if __name__ == "__main__":
    main()
