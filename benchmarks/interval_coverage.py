"""Simulate corpora, and print how often the report's intervals hold the truth and its tests find a false difference."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.class_metrics import CLASS_SCORES
from lightning_zoo.evaluation.metrics import AGREEMENTS, CORRELATIONS, group_sums, scores_from

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from zoo import simulated_people as simulated
from zoo.simulated_studies import World, rates

# The corrections were chosen on other seeds than these.
SEEDS = {"classes": 90417, "levels": 58213}
WORLDS = {
    "classes": (
        World(features=4, signal=1.6, balanced=True, overlap=0.3),
        World(features=15, signal=2.4, patients=0.35, penalty=20, luck=0.5, overlap=0.7),
    ),
    "levels": (
        World(features=5, signal=0.8, frames=45, penalty=2, overlap=0.3),
        World(features=12, signal=1.1, frames=9, penalty=5, luck=0.4, overlap=0.7),
    ),
}
SCORES = {"classes": CLASS_SCORES, "levels": CORRELATIONS + AGREEMENTS}
DESIGNS = (*((folds, 1, people) for folds in (5, "loso") for people in (12, 24, 60)), (5, 3, 24))


def bootstrap_coverage(people: int, trials: int) -> pd.Series:
    """Of the percentile bootstrap over people, for comparison."""
    rng, covered = np.random.default_rng(people), []
    for _ in range(trials):
        who, labels, (predictions, *_) = simulated.pain(rng, people)
        weights = rng.multinomial(people, [1 / people] * people, 1000)
        sums = group_sums(labels, predictions, simulated.SIX, who)
        found = scores_from({name: weights @ own for name, own in sums.items()})
        ends = pd.DataFrame(found).quantile([0.025, 0.975]).dropna(axis=1).to_dict("list")
        covered.append({name: float(low <= simulated.pain_truth()[name] <= high) for name, (low, high) in ends.items()})
    return pd.DataFrame(covered).mean()


def cross_validated(kind: str, trials: int) -> None:
    for folds, repeats, people in DESIGNS:
        found = [rates(world, SCORES[kind], people, folds, trials, SEEDS[kind], repeats) for world in WORLDS[kind]]
        table = 100 * pd.concat(dict(enumerate(found)), names=["world", "intervals", "score"]).swaplevel(0, 2)
        print(f"\n{kind}, {people} people, --folds {folds} --repeats {repeats}, in percent")
        print(table.sort_index().round(1).to_csv(sep="\t"), flush=True)


def single_split(trials: int) -> None:
    for people in (5, 10, 25):
        table = simulated.rates(simulated.pain_trial, simulated.pain_truth(), people, trials)
        print(f"\nPain, {people} people\n{table.assign(bootstrap=bootstrap_coverage(people, trials)).round(3)}")
    for people in (6, 10, 24):
        table = simulated.rates(simulated.diagnosis_trial, simulated.diagnosis_truth(), people, trials)
        print(f"\nDiagnosis, {people} people\n{table.round(3)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("design", choices=[*WORLDS, "split"])
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.design == "split":
        single_split(arguments.trials)
    else:
        cross_validated(arguments.design, arguments.trials)


if __name__ == "__main__":
    main()
