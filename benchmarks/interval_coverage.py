"""Simulate corpora, and print how often the report's intervals hold the truth and its tests find a false difference."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.metrics import group_sums, scores_from

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from zoo import simulated_people as simulated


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    for people in (5, 10, 25):
        table = simulated.rates(simulated.pain_trial, simulated.pain_truth(), people, trials)
        print(f"\nPain, {people} people\n{table.assign(bootstrap=bootstrap_coverage(people, trials)).round(3)}")
    for people in (6, 10, 24):
        table = simulated.rates(simulated.diagnosis_trial, simulated.diagnosis_truth(), people, trials)
        print(f"\nDiagnosis, {people} people\n{table.round(3)}")


if __name__ == "__main__":
    main()
