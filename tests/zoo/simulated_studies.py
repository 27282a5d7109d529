"""Cross-validated studies of simulated people, in which every fold really fits its models."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from lightning_zoo.evaluation.cross_validation import resampled_classes, resampled_levels
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.statistics import ALPHA, Resampled, people_per_level
from zoo.simulated_people import SIX
from zoo_data.splits.folds import make_folds

# How much of the signal each method's features hold. Methods with the same share are equally good.
SEES = {"good": 1, "weak": 0.4, "blind": 0, "twin": 1, "blind twin": 0}
SHOWN = ("good", "weak", "blind")
PAIRS = (("blind", "constant"), ("good", "twin"), ("blind", "blind twin"), ("good", "constant"), ("good", "weak"))
CLASS_COLUMNS = pd.Index(["label", "prediction", "score"])
NEW_PEOPLE = 200


@dataclass(frozen=True)
class World:
    """A kind of corpus, and the ridge regression that learns from it."""

    features: int
    signal: float
    frames: int = 0  # at most, of each person. Without frames, a person has one class.
    patients: float = 0.5
    penalty: float = 1
    balanced: bool = False  # both classes weigh the same in training
    overlap: float = 0.5  # the share of their noise that methods have in common
    luck: float = 0  # how far chance moves a model's weights, as a network's seed does

    def draw(self, rng, people):
        """Each row's person and label, and its features (methods, rows, features)."""

        def noise(rows):
            own = rng.normal(size=(len(SEES) + 1, rows, self.features))
            return self.overlap**0.5 * own[0] + (1 - self.overlap) ** 0.5 * own[1:]

        if self.frames:
            who = np.repeat(np.arange(people), rng.integers(self.frames // 3 + 1, self.frames + 1, people))
            share, worst = rng.beta(2, 3, people) * (rng.random(people) > 0.2), rng.integers(2, 6, people)
            labels = np.ceil(rng.random(len(who)) * worst[who]) * (rng.random(len(who)) < share[who])
            shown = labels * rng.normal(1, 0.3, people)[who]
            features = 0.7 * noise(people)[:, who] + 0.7 * noise(len(who))
        else:
            who = np.arange(people)
            shown = labels = 1.0 * (who < round(self.patients * people))
            features = noise(people)
        features[..., 0] += self.signal * np.outer(list(SEES.values()), shown)
        return who, labels, np.dstack([features, np.ones(features.shape[:2])])

    def fit(self, rng, who, labels, features, trains):
        """Weights (methods, folds, features), from the people that `trains` (folds, people) marks."""
        weights = trains[:, who] / np.bincount(who).mean()
        if self.balanced:
            share = (weights @ labels / weights.sum(axis=1))[:, None]
            weights = weights / (2 * np.where(labels, share, 1 - share))
        weighted = features.transpose(0, 2, 1)[:, None] * weights[:, None]
        ridge = np.diag([self.penalty] * self.features + [0])
        targets = labels if self.frames else 4 * labels - 2  # which gives about the log-odds
        found = np.linalg.solve(weighted @ features[:, None] + ridge, weighted @ targets[:, None])[..., 0]
        size = np.linalg.norm(found[..., :-1], axis=-1, keepdims=True) / self.features**0.5
        return found + self.luck * size * rng.normal(size=found.shape)

    def predict(self, features, weights):
        outputs = (features * weights).sum(axis=-1)
        return outputs.clip(0, 5) if self.frames else outputs


def cross_validate(world, rng, who, labels, features, folds, repeat=0):
    """Each person's fold, each method's predictions, and one fold's models."""
    highest = np.maximum.reduceat(labels, np.searchsorted(who, np.unique(who)))
    splits = make_folds({str(person): own for person, own in enumerate(highest)}, folds, rng.integers(2**31), repeat)
    fold_of = np.zeros(len(highest), int)
    for fold, split in enumerate(splits):
        fold_of[list(map(int, split["test"]))] = fold
    models = world.fit(rng, who, labels, features, fold_of != np.arange(len(splits))[:, None])
    return fold_of, world.predict(features, models[:, fold_of[who]]), models[:, [rng.choice(fold_of)]]


def resampled(world, who, labels, predictions, folds):
    if world.frames:
        return resampled_levels(labels, predictions, SIX, who, folds)
    table = pd.DataFrame(np.c_[labels, predictions > 0, predictions], columns=CLASS_COLUMNS)
    return resampled_classes(table, (0, 1), who, folds)


def true_scores(world, rng, models):
    """Of one fold's models, on new people. Their mean over many studies is what an interval should hold."""
    who, labels, features = world.draw(rng, NEW_PEOPLE)
    found = {}
    for method, predictions in zip(SHOWN, world.predict(features, models), strict=False):
        own = resampled(world, 0 * who, labels, predictions, 0 * who).replicates
        found |= {(method, name): values[0] for name, values in own.items()}
        found |= {(method, level): abs(predictions - level)[labels == level].mean() for level in np.unique(labels)}
    return found


def study(world, rng, people, folds, repeats):
    """Each method's scores, both as the report has them and as if all rows came from one split."""
    who, labels, features = world.draw(rng, people)
    passes = [cross_validate(world, rng, who, labels, features, folds, repeat) for repeat in range(repeats)]
    constant, views = {"constant": resampled(world, who, labels, 0 * labels, 0 * who)}, {}
    for view, by_fold in {"report": 1, "one split": 0}.items():
        found = [[resampled(world, who, labels, own, by_fold * of[who]) for own in said] for of, said, _ in passes]
        scores = dict(zip(SEES, map(Resampled.mean, zip(*found, strict=True)), strict=True))
        views[view] = scores | constant, passes[0][0] if by_fold else None
    return views, np.unique(labels), people_per_level(who, labels), true_scores(world, rng, passes[0][2])


def rates(world, names, people, folds, trials, seed, repeats=1):
    """For each view and score, how often intervals hold the truth, and how often tests find a difference."""
    rng, events = np.random.default_rng([seed, people, repeats]), defaultdict(list)
    studies = [study(world, rng, people, folds, repeats) for _ in range(trials)]
    mean = pd.DataFrame([own[-1] for own in studies]).mean().to_dict()
    for (views, levels, per_level, _), name in product(studies, names):
        # Macro-MAE is a mean over the levels that the corpus shows.
        truth = {own: np.mean([mean[own, key] for key in (levels if name == "macro_mae" else [name])]) for own in SHOWN}
        measure = MEASURES[name]
        behind = per_level if measure.by_level else people
        for view, (scores, fold_of) in views.items():
            for method, true in truth.items():
                if (found := scores[method].estimate(name, behind, fold_of)).low is not None:
                    events[view, name, f"covers {method}"].append(found.low <= true <= found.high)
                    events[view, name, f"bias {method}"].append(found.value - true)
            for ours, theirs in PAIRS:
                if theirs == "constant" and not measure.has_chance_level:
                    continue
                found = scores[ours].lead(scores[theirs], name, behind, fold_of, constant=theirs == "constant")
                if found.p is not None:
                    events[view, name, f"{ours} / {theirs}"].append(found.p < ALPHA)
                if theirs == "weak" and found.low is not None:
                    true = (truth[ours] - truth[theirs]) * (-1 if measure.lower_is_better else 1)
                    events[view, name, "covers lead"].append(found.low <= true <= found.high)
    return pd.Series({key: np.mean(own) for key, own in events.items()}).unstack()
