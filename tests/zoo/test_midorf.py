from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp
from scipy.stats import norm

from lightning_zoo.methods.pain.midorf import thinned
from lightning_zoo.solvers import midorf
from lightning_zoo.solvers.midorf import Chains, Field, fields, marginals, objective


def drawn(levels, lengths):
    rng = np.random.default_rng(0)
    return 0.7 * rng.normal(size=2 + levels**2 + levels), [rng.normal(size=(length, 2)) for length in lengths]


def enumerated(field, bag):
    """Every path through the levels, and its score."""
    levels = len(field.transitions)
    chances = np.diff(norm.cdf(np.r_[-np.inf, field.cuts, np.inf] - (bag @ field.direction)[:, None]))
    paths = np.array(list(product(range(levels), repeat=len(bag))))
    scores = np.log(chances)[np.arange(len(bag)), paths].sum(axis=1)
    scores += field.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, scores + field.bonus * (paths == paths.max(axis=1, keepdims=True)).sum(axis=1)


@pytest.mark.parametrize("levels", [2, 4])
def test_sums_and_marginals_agree_with_enumeration(levels):
    vector, bags = drawn(levels, [5, 3, 3, 1])
    field = Field.of(vector, levels)
    found = zip(bags, Chains(field, bags).log_sums.T, marginals(field, bags[::-1])[::-1], strict=True)
    for bag, log_sums, chances in found:
        paths, scores = enumerated(field, bag)
        np.testing.assert_allclose(log_sums, [logsumexp(scores[paths.max(axis=1) == y]) for y in range(levels)])
        np.testing.assert_allclose(chances, np.tensordot(np.exp(scores - logsumexp(scores)), np.eye(levels)[paths], 1))


@pytest.mark.parametrize(("levels", "at_once"), [(2, 2**25), (4, 2**25), (4, 500)])
def test_the_gradient_agrees_with_finite_differences(levels, at_once, monkeypatch):
    monkeypatch.setattr(midorf, "NUMBERS_AT_ONCE", at_once)
    vector, bags = drawn(levels, [3, 7, 1, 4])
    arguments = bags, np.random.default_rng(1).dirichlet(np.ones(levels), len(bags)).T, 0.3
    differences = approx_fprime(vector, lambda point: objective(point, *arguments)[0])
    np.testing.assert_allclose(objective(vector, *arguments)[1], differences, atol=1e-4)


def test_long_bags_and_extreme_parameters_stay_in_range():
    vector, bags = drawn(5, [2000, 1])
    vector[:2] *= 100
    vector[7:] = midorf.LOG_BOUND * np.sign(vector[7:])
    loss, gradient = objective(vector, bags, np.eye(5)[:, [0, 4]], 1)
    assert np.isfinite([loss, *gradient]).all()
    np.testing.assert_allclose(np.concatenate(marginals(Field.of(vector, 5), bags)).sum(axis=1), 1)


def test_planted_levels_are_found_from_the_bags_maxima():
    rng = np.random.default_rng(0)
    direction, bags = np.array([3.0, -2, 0]), [rng.normal(size=(rng.integers(2, 8), 3)) for _ in range(400)]
    hidden = [np.digitize(bag @ direction + rng.normal(size=len(bag)), [2, 5]) for bag in bags]
    *_, field = fields(bags, np.array([own.max() for own in hidden]), 3, [1, 0.1], 40)
    assert field.direction @ direction / np.linalg.norm(field.direction) / np.linalg.norm(direction) > 0.99
    assert np.mean(np.concatenate(marginals(field, bags)).argmax(axis=1) == np.concatenate(hidden)) > 0.8


def test_thinning_keeps_every_change_of_label_and_every_separate_bag():
    windows = [(slice(start, start + 8), float(start > 4)) for start in range(10)]
    assert [rows.start for rows, _ in thinned(windows)] == [0, 4, 5, 9]
    apart = [(slice(5, 6), 1.0), (slice(0, 5), 1.0), (slice(0, 50), 1.0)]
    assert thinned(apart) == apart


def test_a_long_bag_is_cut_to_the_stretch_round_its_peak():
    for peak, first in [(10, 0), (2000, 1750), (2990, 2500)]:
        bag = np.column_stack([np.arange(3000) == peak, np.arange(3000)])
        assert midorf.round_the_peak(bag, np.array([1, 0]))[:, 1].tolist() == list(range(first, first + 500))
