import numpy as np
import pytest
import torch

from lightning_zoo.solvers.bag_regression import BagRegression, linear_scores
from zoo.studies import (
    checkpoint,
    edit,
    fit,
    fit_arguments,
    lightning_process,
    refused_fit,
    same_weights,
    table,
)

RECIPE = "recipes/mir.yaml"
PLANTED = np.array([1.0, -2.0, 0.0, 0.5, 3.0])


def planted(pool, bags, size):
    rows = np.random.default_rng(0).normal(size=(bags * size, 4))
    labels = pool(linear_scores(PLANTED, rows).reshape(bags, size), axis=1)
    return BagRegression(rows, [slice(i * size, (i + 1) * size) for i in range(bags)], labels, np.ones(bags))


@pytest.mark.parametrize(("pool", "sharpness"), [(np.max, 50), (np.mean, 0)])
def test_planted_weights_are_recovered_from_bag_labels(pool, sharpness):
    assert planted(pool, 200, 10).solve(sharpness, 1e-8) == pytest.approx(PLANTED, abs=0.02)


def test_loss_and_gradient_equal_autograd_on_overlapping_bags():
    rng = np.random.default_rng(0)
    rows, labels, weights = rng.normal(size=(12, 4)), np.array([0.0, 2, 5]), np.array([0.2, 0.3, 0.5])
    bags = [slice(0, 8), slice(4, 11), slice(6, 7)]
    point = torch.tensor(PLANTED, requires_grad=True)
    scores = torch.tensor(rows) @ point[:-1] + point[-1]
    pooled = torch.stack([scores[bag] @ (2 * scores[bag]).softmax(0) for bag in bags])
    expected = torch.tensor(weights) @ (pooled - torch.tensor(labels)) ** 2 + 0.1 * point[:-1] @ point[:-1]
    expected.backward()
    loss, gradient = BagRegression(rows, bags, labels, weights).loss(PLANTED, 2, 0.1)
    assert loss == pytest.approx(expected.item())
    assert gradient == pytest.approx(point.grad.numpy())


def test_two_seconds_of_pain_are_found_in_45_minutes():
    length, labels = 45 * 60 * 25, np.array([0.0, 5, 0, 3, 2])
    rows = np.random.default_rng(0).normal(0, 0.05, (len(labels), length, 3))
    rows[:, 1000:1050, 0] += labels[:, None]
    bags = [slice(i * length, (i + 1) * length) for i in range(len(labels))]
    rows = rows.reshape(-1, 3)
    scores = linear_scores(BagRegression(rows, bags, labels, np.ones(5)).solve(20, 0.01), rows).reshape(5, -1)
    assert scores[:, 1000:1050].mean(axis=1) == pytest.approx(labels, abs=0.3)
    assert abs(np.median(scores)) < 0.3


def test_two_processes_give_what_one_does(ward, tmp_path, monkeypatch):
    one = fit(tmp_path / "one", "--data.target", ward, recipe=RECIPE)
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "empty"))
    two = tmp_path / "two"
    outcome = lightning_process(*fit_arguments(two, "--data.target", ward, "--trainer.devices", 2, recipe=RECIPE))
    assert outcome.status == 0, outcome.err
    assert same_weights(one, two)
    assert table(one / "predictions.csv").equals(table(two / "predictions.csv"))


def test_overall_ratings_are_pooled_by_the_mean(ward, tmp_path):
    run = fit(tmp_path / "run", "--data.target", ward, "--data.label_means", "overall", recipe=RECIPE)
    assert checkpoint(run)["state_dict"]["_extra_state"]["setting"].startswith("sharpness 0")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("penalty", "[]", "at least one"), ("features.components", -1, "0 for all"), ("features.kind", "hag", "hog")],
)
def test_wrong_options_are_refused(ward, tmp_path, option, value, message):
    assert message in refused_fit(tmp_path / "run", "--data.target", ward, f"--model.{option}", value, recipe=RECIPE)


def test_one_training_person_is_enough(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows[~rows["subject"].isin(["w1", "w2"])])
    run = fit(tmp_path / "run", "--data.target", own_ward, recipe=RECIPE)
    assert table(run / "predictions.csv").query("face == 1")["prediction"].notna().all()
