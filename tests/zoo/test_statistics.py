import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

from lightning_zoo.evaluation.class_metrics import (
    class_scores,
    left_out_class_scores,
    left_out_unit_scores,
    unit_scores,
)
from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.evaluation.metrics import left_out_scores, scores
from lightning_zoo.evaluation.statistics import Estimate, difference, holm, interval, resampling_groups
from zoo import simulated_people as simulated
from zoo import simulated_studies
from zoo.simulated_studies import World

SIX = simulated.SIX


def mean_replicates(numbers):
    return np.r_[np.mean(numbers), (np.sum(numbers) - numbers) / (len(numbers) - 1)]


def column(replicates, number):
    return {name: None if np.isnan(own[number]) else own[number] for name, own in replicates.items()}


@pytest.mark.parametrize("people", [5, 10, 25])
def test_pain_intervals_cover_and_tests_keep_their_level(people):
    rates = simulated.rates(simulated.pain_trial, simulated.pain_truth(), people, 300)
    assert rates["covered"].between(0.89, 0.995).all(), rates
    assert rates[["equal", "blind"]].max(axis=None) < 0.085, rates


@pytest.mark.parametrize("people", [6, 10, 24])
def test_diagnosis_intervals_cover_and_tests_keep_their_level(people):
    rates = simulated.rates(simulated.diagnosis_trial, simulated.diagnosis_truth(), people, 120)
    assert (rates["covered"] > 0.92).all(), rates
    assert rates[["equal", "blind"]].max(axis=None) < 0.085, rates


@pytest.mark.parametrize(
    ("world", "name", "folds"), [(World(3, 2, balanced=True), "auc", 5), (World(4, 1, frames=12), "icc31", "loso")]
)
def test_cross_validated_intervals_and_tests_allow_for_training(world, name, folds):
    found = simulated_studies.rates(world, [name], 24, folds, trials=120, seed=0).xs(name, level=1)
    assert found.loc["one split", "blind / constant"] > 0.1
    assert found.loc["report", ["blind / constant", "good / twin", "blind / blind twin"]].max() < 0.065
    assert found.loc["report"].filter(like="covers").min() >= 0.93
    assert found.loc["report", "good / constant"] > 0.8


def test_folds_whose_training_differed_widen_an_interval():
    errors = mean_replicates(np.repeat([0.2, 0.3, 0.9, 0.4], 15))
    mixed, by_fold = (interval(errors, MEASURES["mae"], 60, own) for own in (np.arange(60) % 4, np.arange(60) // 15))
    assert by_fold.high - by_fold.low > 2 * (mixed.high - mixed.low)


@pytest.mark.parametrize("value", [0.5, 1])
def test_a_cross_validated_share_that_shows_no_spread_still_gets_a_wide_interval(value):
    found = interval(np.full(13, value), MEASURES["balanced_accuracy"], 6, np.arange(12) % 5)
    assert found.low < 0.5 and found.high > 0.8


def test_auc_within_folds_counts_only_their_own_pairs():
    rng = np.random.default_rng(0)
    who, labels = np.arange(90) % 9, rng.integers(0, 2, 90)
    table = pd.DataFrame({"label": labels, "prediction": 0, "score": (labels + rng.normal(size=90)).round()})
    found = left_out_class_scores(table, (0, 1), who, who % 3)["auc"]
    for person in range(-1, 9):
        parts = [table[(who % 3 == fold) & (who != person)] for fold in range(3)]
        areas = [sk.roc_auc_score(own["label"], own["score"]) for own in parts]
        pairs = [own["label"].value_counts().prod() for own in parts]
        assert found[person + 1] == pytest.approx(np.average(areas, weights=pairs))


def test_a_real_difference_is_found_with_ten_people():
    rng, found = np.random.default_rng(0), []
    for _ in range(50):
        _, _, (ours, _, blind, _) = simulated.pain_trial(rng, 10)
        found.append(difference(ours["icc31"], blind["icc31"], MEASURES["icc31"], 10).p < 0.05)
    assert np.mean(found) > 0.9


def test_leaving_out_by_sums_equals_scoring_the_rest():
    who, labels, (predictions, *_) = simulated.pain(np.random.default_rng(1), 4)
    labels[who > 0] = 0.1
    replicates = left_out_scores(labels, predictions, SIX, who)
    for person in range(-1, 4):
        rest = who != person
        assert column(replicates, person + 1) == pytest.approx(scores(labels[rest], predictions[rest], SIX))
    assert interval(replicates["pcc"], MEASURES["pcc"], 4).low is None


def test_left_out_class_and_unit_scores_equal_scoring_the_rest():
    rng = np.random.default_rng(0)
    who, labels = np.arange(200) % 5, rng.integers(0, 2, 200)
    score = (labels + rng.normal(size=200)).round(1)
    table = pd.DataFrame(
        {"label": labels, "score": score, "prediction": score > 0.5, "unit": np.repeat(["AU1", "AU2"], 100)}
    )
    rest = table[who != 2]
    assert column(left_out_class_scores(table, (0, 1), who), 3) == pytest.approx(class_scores(rest, (0, 1)))
    assert class_scores(rest, (0, 1))["auc"] == pytest.approx(sk.roc_auc_score(rest["label"], rest["score"]))
    found, units = column(left_out_unit_scores(table, who), 3), unit_scores(rest)
    assert (found["auc"], found["AU2/eer"]) == pytest.approx((units["pooled"]["auc"], units["units"]["AU2"]["eer"]))


def test_for_a_mean_the_test_is_the_paired_t_test():
    ours, theirs = np.array([0.5, 0.7, 0.4, 0.9, 0.6, 0.8]), np.array([0.4, 0.5, 0.45, 0.6, 0.6, 0.55])
    found = difference(mean_replicates(ours), mean_replicates(theirs), MEASURES["mae"], 6)
    expected = stats.ttest_rel(ours, theirs)
    assert (found.p, found.low, found.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


def test_a_perfect_score_of_few_people_is_not_certain():
    exact = stats.binomtest(8, 8).proportion_ci()
    assert interval(np.ones(9), MEASURES["accuracy"], 8) == Estimate(1, pytest.approx(exact.low), 1)
    separated = difference(np.ones(9), np.full(9, 0.5), MEASURES["auc"], 4)
    assert separated.p == pytest.approx(stats.mannwhitneyu(range(4), range(4, 8)).pvalue)


def test_equal_scores_do_not_differ():
    same = mean_replicates(np.array([0.1, 0.5, 0.9]))
    assert difference(same, same, MEASURES["mae"], 3) == Estimate(0, p=1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    assert holm([]) == []


def test_thousands_of_people_are_left_out_in_a_hundred_groups():
    assert np.bincount(list(resampling_groups(dict.fromkeys(map(str, range(5000)), 0)).values())).tolist() == [50] * 100
    folds = {str(number): number % 7 for number in range(5000)}
    groups = pd.Series(resampling_groups(folds))
    assert groups.nunique() == groups.max() + 1 == 98
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
