import numpy as np
import pytest
import torch
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lightning_zoo.solvers.inner_loop import inner_folds
from lightning_zoo.solvers.svm_search import COPY, LINEAR, search_svm, svm_scores

PEOPLE = np.arange(160) // 4
CLASSES = (PEOPLE % 3 == 0).astype(int)


@pytest.mark.parametrize("shape", ["shifted", "ringed"])
def test_the_search_agrees_with_scikit_learn_on_raw_features(shape):
    rows = np.random.default_rng(0).normal(size=(160, 6))
    rows = rows + 0.6 * CLASSES[:, None] if shape == "shifted" else rows * (1 + CLASSES[:, None])
    costs, gammas = [0.01, 1, 100], [0.01, 0.3]
    grid = [{"svc__kernel": ["linear"], "svc__C": costs}, {"svc__gamma": gammas, "svc__C": costs}]
    plain = GridSearchCV(
        make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
        grid,
        scoring="roc_auc",
        cv=PredefinedSplit(inner_folds(CLASSES, PEOPLE)),
    ).fit(rows, CLASSES)
    ours = search_svm(rows, CLASSES, PEOPLE, costs=costs, gammas=[LINEAR, *gammas])
    assert ours.auc == pytest.approx(plain.best_score_, abs=3e-3)  # the solvers may order two near ties differently
    chosen = {"svc__C": ours.c} | ({"svc__gamma": ours.gamma} if ours.gamma else {"svc__kernel": "linear"})
    results = plain.cv_results_
    assert results["mean_test_score"][results["params"].index(chosen)] == pytest.approx(ours.auc, abs=3e-3)
    decisions = plain.estimator.set_params(**chosen).fit(rows, CLASSES).decision_function(rows)
    assert np.corrcoef(svm_scores(ours.machines, torch.tensor(rows))[:, 0], decisions)[0, 1] > 0.9999


def test_features_that_only_tell_people_apart_earn_no_inner_score():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(40, 30))[PEOPLE] + 0.01 * rng.normal(size=(160, 30))
    assert search_svm(rows, CLASSES, PEOPLE, costs=[1], gammas=[LINEAR]).auc < 0.75
    assert search_svm(rows, CLASSES, np.arange(160) + 1000 * CLASSES, costs=[10], gammas=[0.1]).auc > 0.95


def test_copies_stay_with_their_person_and_are_not_scored():
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(40, 30))[PEOPLE] + 0.01 * rng.normal(size=(160, 30))
    twice = np.tile(CLASSES, 2), np.tile(PEOPLE, 2), np.r_[np.arange(160), [COPY] * 160]
    assert search_svm(np.tile(rows, (2, 1)), *twice, costs=[10], gammas=[0.1]).auc < 0.75
    telling = rows + 5 * CLASSES[:, None] * (np.arange(30) == 0)
    assert search_svm(np.r_[rows, telling], *twice, costs=[1], gammas=[LINEAR]).auc < 0.6


def test_inner_folds_keep_people_whole_and_hold_every_class():
    folds = inner_folds(CLASSES, PEOPLE)
    assert all(len(set(folds[person == PEOPLE])) == 1 for person in PEOPLE)
    assert [set(CLASSES[folds == fold]) for fold in range(5)] == [{0, 1}] * 5
