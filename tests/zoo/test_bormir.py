from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from lightning_zoo.methods.pain.bormir import segments_of
from lightning_zoo.solvers.bag_regression import linear_scores
from lightning_zoo.solvers.bormir import Problem, Segment
from zoo_data.examples import Example
from zoo_data.scale import Scale
from zoo_data.video.timeline import Timeline

RHO, GAMMA, ETA, LAMBDA = 0.3, 0.7, 1.2, 0.5
ENDS = [(1, 2, 2), (2, 0, 1), (9, 0, 0), (8, 1, 4), (7, 0, 0.5), (6, 0, 20), (12, 3, 3)]


def drawn(ends):
    rng = np.random.default_rng(0)
    segments = [Segment(rng.normal(size=(frames, 3)), valley, peak) for frames, valley, peak in ends]
    return Problem(segments, RHO, GAMMA, ETA)


def increments(segment, a):
    """The paper's u and v, side by side."""
    c = 2 / len(a) - a
    return np.r_[a, c] if segment.flat else np.r_[np.diff(a, prepend=0), -np.diff(c, append=0)]


def cost(segment, a, weights):
    scores, c = linear_scores(weights, segment.features), 2 / len(a) - a
    error = (segment.peak - scores @ a) ** 2 + 0.5 * (segment.valley - scores @ c) ** 2
    rough_a, rough_c, rough_scores = (np.sum(np.diff(values) ** 2) for values in (a, c, scores))
    smoothness = GAMMA * (rough_a + rough_c) + RHO * (5 if segment.flat else 1) * rough_scores
    return error + smoothness + ETA * np.sum(increments(segment, a) ** 2)


def objective(problem, weights, relevances):
    return LAMBDA * weights @ weights + sum(map(cost, problem.segments, relevances, [weights] * len(relevances)))


@pytest.mark.parametrize("size", [0, 0.3, 5])
def test_relevances_are_as_good_as_a_general_solvers(size):
    problem, weights = drawn(ENDS), size * np.array([1, -2, 0.5, 1])
    for segment, a, start in zip(problem.segments, problem.best_relevances(weights), problem.uniform(), strict=True):
        constraints = [
            {"type": "eq", "fun": lambda a: a.sum() - 1},
            {"type": "ineq", "fun": lambda a, segment=segment: increments(segment, a)},
        ]
        best = minimize(lambda a, own: cost(own, a, weights), start, (segment,), constraints=constraints, tol=1e-10)
        np.testing.assert_allclose(a, best.x, atol=1e-4)


def test_a_peak_out_of_reach_gets_the_upper_half_of_a_long_segment():
    problem = Problem([Segment(np.linspace(0, 1, 2000)[:, None], 0, 20)], RHO, GAMMA, ETA)
    (a,) = problem.best_relevances(np.array([1.0, 0]))
    np.testing.assert_allclose(1000 * a[np.r_[:900, 1100:2000]], np.repeat([0, 1], 900), atol=1e-3)


def test_weights_are_the_minimum_for_their_relevances():
    problem = drawn(ENDS)
    relevances = problem.best_relevances(np.ones(4))
    best = minimize(lambda weights: objective(problem, weights, relevances), np.zeros(4))
    np.testing.assert_allclose(problem.best_weights(relevances, LAMBDA), best.x, atol=1e-4)


def test_rounds_keep_the_constraints_and_never_raise_the_objective():
    long = np.sin(np.linspace(0, [2, 9, 30], 22_500))
    problem, values = Problem([*drawn(ENDS).segments, Segment(long, 0, 5), Segment(long, 1, 1)], RHO, GAMMA, ETA), []
    for weights, relevances in problem.alternate(problem.uniform(), LAMBDA, 3):
        values.append(objective(problem, weights, relevances))
        for segment, a in zip(problem.segments, relevances, strict=True):
            assert a.sum() == pytest.approx(1) and increments(segment, a).min() > -1e-9
    assert len(values) > 1 and np.diff(values).max() < 1e-7


def test_a_planted_direction_is_found_from_the_ends():
    rng = np.random.default_rng(0)
    direction, segments = np.array([0.6, -0.8, 0]), []
    for peak in rng.integers(5, size=60):
        levels = peak / (1 + np.exp(-np.linspace(-20, 20, rng.integers(10, 30))))
        nuisance = rng.normal(size=2) @ [[0.8, 0.6, 0], [0, 0, 1]]
        segments.append(Segment(levels[:, None] * direction + nuisance, 0, peak))
    problem = Problem(segments, 0.01, GAMMA, ETA)
    *_, (weights, _) = problem.alternate(problem.uniform(), 0.01, 20)
    np.testing.assert_allclose(weights, [*direction, 0], atol=0.05)


@pytest.mark.parametrize(
    ("faceless", "expected"),
    [
        (1, [([0, 2], 0, 3), ([4, 3, 2], 1, 3), ([4, 5, 6], 1, 2)]),
        (2, [([0], 0, 0), ([4, 5, 6], 1, 2)]),
    ],
)
def test_segments_rise_and_never_span_an_unseen_turn(faceless, expected):
    frames, labels = np.arange(7), np.array([0, np.nan, 3, np.nan, 1, np.nan, 2])
    video = SimpleNamespace(labels=labels, timeline=Timeline(frames / 25, frames != faceless, 25))
    segments = segments_of(Example(video, np.delete(frames, faceless), Scale(0, 5, 6)))
    assert [(own.features.tolist(), own.valley, own.peak) for own in segments] == expected
