"""Corpora whose true scores are known, to count how often intervals hold them and tests cry wolf."""

from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr

from lightning_zoo.evaluation.class_metrics import left_out_class_scores
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import left_out_scores, scores
from lightning_zoo.evaluation.statistics import ALPHA, difference, interval, people_per_level
from zoo_data.scale import Scale

SIX = Scale.between(0, 5)
SEPARATION = 1.5


def pain(rng, people):
    """People differ in length, pain, expressiveness and noise, and a fifth never hurt. Two methods are equally good."""
    who = np.repeat(np.arange(people), rng.integers(30, 150, people))
    share, worst = rng.beta(2, 4, people) * (rng.random(people) > 0.2), rng.integers(2, 6, people)
    labels = np.ceil(rng.random(len(who)) * worst[who]) * (rng.random(len(who)) < share[who])
    gain, offset = rng.normal(0.7, 0.15, people), rng.normal(0.3, 0.25, people)

    def method(sees):
        noise = rng.lognormal(-0.8, 0.35, people)[who] * rng.normal(size=len(who))
        own_gain, own_offset = rng.normal(gain, 0.1)[who], rng.normal(offset, 0.2)[who]
        return np.clip(sees * own_gain * labels + own_offset + noise, 0, 5)

    return who, labels, [method(sees) for sees in (1, 1, 0)]


def pain_trial(rng, people):
    who, labels, methods = pain(rng, people)
    return who, labels, [left_out_scores(labels, own, SIX, who) for own in (*methods, 0 * labels)]


@cache
def pain_truth():
    _, labels, (predictions, *_) = pain(np.random.default_rng(0), 20_000)
    return scores(labels, predictions, SIX)


def diagnosis_trial(rng, people):
    """One score a person, and half of them patients."""
    who = np.arange(people)
    labels, shared = who % 2, rng.normal(size=people)
    methods = [sees * SEPARATION * (labels - 0.5) + (shared + rng.normal(size=people)) / 2**0.5 for sees in (1, 1, 0)]
    tables = [pd.DataFrame({"label": labels, "prediction": own > 0, "score": own}) for own in (*methods, 0 * labels)]
    return who, labels, [left_out_class_scores(table, (0, 1), who) for table in tables]


def diagnosis_truth():
    right = ndtr(SEPARATION / 2)
    return {"auc": ndtr(SEPARATION / 2**0.5), "accuracy": right, "balanced_accuracy": right, "sensitivity": right}


def rates(trial, truth, people, trials):
    """For each score: how often its interval holds the truth, two equal methods are found to differ, and a method
    that sees nothing is found to differ from a constant."""
    rng, events = np.random.default_rng(people), defaultdict(list)
    for _ in range(trials):
        who, labels, (ours, theirs, blind, constant) = trial(rng, people)
        per_level = people_per_level(who, labels)
        for name, true in truth.items():
            measure = MEASURES[name]
            behind = per_level if measure.by_level else people
            if (found := interval(ours[name], measure, behind)).low is not None:
                events[name, "covered"].append(found.low <= true <= found.high)
            pairs = {"equal": (ours, theirs)} | ({"blind": (blind, constant)} if name in ("icc31", "auc") else {})
            for event, (one, other) in pairs.items():
                if (p := difference(one[name], other[name], measure, behind).p) is not None:
                    events[name, event].append(p < ALPHA)
    return pd.Series({key: np.mean(own) for key, own in events.items()}).unstack().reindex(list(truth))
