import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel
from sklearn.svm import SVC

from lightning_zoo.methods.pain.slpp_mksvm import SLPPMKSVM
from lightning_zoo.solvers.slpp import locality_preserving_directions, same_class_affinity
from lightning_zoo.solvers.svm import fit_multiple_kernels
from zoo.labelled_rows import AWKWARD, planted, scores_stay_among_the_levels, solved


def test_only_near_rows_of_one_class_are_linked():
    affinity = same_class_affinity(np.array([[0.0], [1], [3], [0.5]]), np.array([0, 0, 0, 1]), 1)
    near, far = np.exp(-np.array([1, 4]) / np.mean([1, 1, 4]))
    np.testing.assert_allclose(affinity, [[0, near, 0, 0], [near, 0, far, 0], [0, far, 0, 0], [0, 0, 0, 0]])


def test_directions_solve_the_generalised_eigenproblem_smallest_first():
    rows, levels = planted(150, 0)
    rows -= rows.mean(axis=0)
    affinity = same_class_affinity(rows, levels, 5)
    degrees = np.diag(affinity.sum(axis=1))
    operator = np.linalg.inv(rows.T @ degrees @ rows) @ rows.T @ (degrees - affinity) @ rows
    directions = locality_preserving_directions(rows, affinity)
    np.testing.assert_allclose(operator @ directions, directions * np.sort(np.linalg.eigvals(operator)), atol=1e-6)


def test_the_first_direction_is_the_planted_one_and_not_a_constant_column():
    rows, levels = planted(300, 0)
    rows[:, 1] = 0
    rows -= rows.mean(axis=0)
    first = locality_preserving_directions(rows, same_class_affinity(rows, levels, 5))[:, 0]
    assert abs(first[0]) / np.linalg.norm(first) > 0.99


def test_kernel_weights_favour_the_informative_kernel():
    rows, levels = planted(120, 0)
    grams = np.array([rbf_kernel(rows[:, [column]], gamma=0.2) for column in (1, 0, 2)])
    weights, _ = fit_multiple_kernels(grams, levels == 2, 1.0)
    assert weights.sum() == pytest.approx(1) and weights.min() >= 0 and weights[1] > 0.9


def test_scores_equal_scikit_learns_on_the_learnt_kernel():
    (rows, levels), (new, _) = planted(90, 0), planted(300, 1)
    method, solution = solved(SLPPMKSVM, rows, levels, c=[2.0], dimensions=[6], multiclass="one_vs_rest")
    points, others = ((own - solution["mean"]) @ solution["axes"] for own in (rows, new))
    assert np.median(pdist(points)) == pytest.approx(1)

    def kernel(own, weights):
        bank = [linear_kernel(own, points), polynomial_kernel(own, points, degree=2, gamma=1)]
        return np.tensordot(weights, bank + [rbf_kernel(own, points, gamma) for gamma in (2, 0.5, 0.125)], 1)

    decisions = []
    for level, weights in zip((0, 2, 5), solution["kernel_weights"].T, strict=True):
        assert kernel(points, weights).diagonal().mean() == pytest.approx(1)
        svm = SVC(C=2, kernel="precomputed").fit(kernel(points, weights), levels == level)
        decisions.append(svm.decision_function(kernel(others, weights)))
    assert np.array_equal(method.score(solution, new), np.array([0, 2, 5])[np.argmax(decisions, axis=0)])


def test_planted_levels_are_recovered():
    method, solution = solved(SLPPMKSVM, *planted(150, 0), dimensions=[2], variance=1.0)
    new, levels = planted(100, 1)
    assert np.abs(method.score(solution, new) - levels).mean() < 0.2


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_training_sets(case):
    assert scores_stay_among_the_levels(SLPPMKSVM, case)
