from itertools import islice

import numpy as np
import pytest
import torch

from lightning_zoo.solvers.milboost import POWER, Booster, margins_of, probabilities

OVERLAPPING = [slice(0, 9), slice(5, 20), slice(19, 20), slice(22, 40)]


def test_the_loss_and_weights_agree_with_autograd():
    rng = np.random.default_rng(0)
    booster, targets = Booster(rng.normal(size=(40, 2)), OVERLAPPING), np.array([1, 0, 1, 0.3])
    margins = torch.tensor(3 * rng.normal(size=40), requires_grad=True)
    bags = torch.stack([margins[bag].sigmoid().pow(POWER).mean() ** (1 / POWER) for bag in OVERLAPPING])
    loss = torch.nn.functional.binary_cross_entropy(bags, torch.tensor(targets), reduction="sum")
    loss.backward()
    assert booster.loss(margins.detach().numpy(), targets) == pytest.approx(loss.item())
    np.testing.assert_allclose(booster.weights(margins.detach().numpy(), targets), -margins.grad, atol=1e-12)


@pytest.mark.parametrize("targets", [[1, 0, 1, 0.3], [0, 0, 0, 0], [1, 1, 1, 1]])
def test_no_round_raises_the_loss(targets):
    features, targets = np.random.default_rng(0).integers(4, size=(40, 3)).astype(np.float32), np.array(targets)
    booster = Booster(features, OVERLAPPING)
    stumps = np.array(list(islice(booster.stumps(targets), 30)))
    losses = [booster.loss(margins_of(stumps[:rounds], features), targets) for rounds in range(31)]
    assert np.diff(losses).max() <= 0 and losses[-1] < losses[0]


def test_a_planted_rule_is_found_from_bag_labels():
    features = np.random.default_rng(0).uniform(size=(3000, 5))
    painful = (features[:, 1] > 0.75) & (features[:, 3] < 0.25)
    booster = Booster(features, [slice(start, start + 10) for start in range(0, 3000, 10)])
    stumps = np.array(list(islice(booster.stumps(painful.reshape(-1, 10).max(axis=1).astype(float)), 30)))
    assert np.mean((probabilities(margins_of(stumps, features)) > 0.5) != painful) < 0.01
