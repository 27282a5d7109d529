from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from sklearn.svm import SVC

from lightning_zoo.features.options import Features
from lightning_zoo.features.warped import WarpedProjection, shapes_in_crops
from lightning_zoo.methods.pain.aam_svm import AAMSVM
from lightning_zoo.solvers.mesh import Mesh, aligned_to, procrustes_mean
from lightning_zoo.solvers.samples import bag_centres
from lightning_zoo.solvers.svm import decode, fit_svm
from zoo.labelled_rows import AWKWARD, planted, scores_stay_among_the_levels, solved
from zoo_data.corpus import FrameTable
from zoo_data.errors import InputError
from zoo_data.faces import FaceCrop
from zoo_data.faces.geometry import to_complex, to_pairs
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.videos import Video
from zoo_data.store.crops import Crops, write_crops
from zoo_data.video.timeline import Timeline

SIZE = 48
FIVE = to_complex(TEMPLATE * SIZE - 0.5)
GRID = np.add.outer(np.linspace(8, 40, 5), 1j * np.linspace(8, 40, 5)).ravel()
PIXELS = np.add.outer(1j * np.arange(SIZE), np.arange(SIZE))


def texture(points):
    return (128 + 60 * np.sin(points.real / 4) + 60 * np.cos(points.imag / 5)).astype(np.float32)


def in_frame(points):
    return to_pairs(points * (3 + 1j) + 100 + 50j)


def sheared_video(folder, shears):
    """A texture and the corpus's landmarks on it, sheared together, as a tilted camera sees them."""
    images = [cv2.cvtColor(texture(PIXELS - shear * (PIXELS.imag - 24)), cv2.COLOR_GRAY2RGB) for shear in shears]
    faces = [FaceCrop(time, image.astype(np.uint8), np.ones(4), in_frame(FIVE)) for time, image in enumerate(images)]
    write_crops(folder / "crops", faces)
    crops, frames = Crops.open(folder / "crops", SIZE), np.arange(len(shears))
    own = FrameTable(in_frame(GRID + np.outer(shears, GRID.imag - 24)), frames, "frame", "landmarks")
    return Video("video", "person", crops, crops.times, Timeline(crops.times, crops.has_face, 1), frames, (), own)


def test_decision_values_equal_scikit_learns():
    (rows, levels), (new, _) = planted(80, 0), planted(30, 1)
    dual, intercept = fit_svm(rows @ rows.T, levels > 0, 0.05)
    theirs = SVC(C=0.05, kernel="linear").fit(rows, levels > 0).decision_function(new)
    np.testing.assert_allclose(new @ rows.T @ dual + intercept, theirs, atol=1e-6)


@pytest.mark.parametrize("multiclass", ["ordinal", "one_vs_rest"])
def test_planted_levels_are_recovered(multiclass):
    method, solution = solved(AAMSVM, *planted(200, 0), c=[100.0], multiclass=multiclass)
    new, levels = planted(100, 1)
    # No line parts a middle level from the rest.
    judged = (levels != 2) | (multiclass == "ordinal")
    assert np.abs(method.score(solution, new) - levels)[judged].mean() < 0.1


def test_ordinal_scores_climb_across_each_margin():
    decisions = np.array([[1, -2, -3], [1, 0, -1], [1, 4, -1], [1, 5, 0.5]])
    assert decode(decisions, np.array([1, 2, 6]), "ordinal").tolist() == [1, 1.5, 2, 5]


def test_centres_inherit_their_bags_level():
    features = np.array([[0.0], [2], [10], [12], [50], [7], [7], [7]])
    bags = [(slice(0, 4), 3.0), (slice(4, 5), 0.0), (slice(5, 8), 1.0)]
    rows, levels = bag_centres([SimpleNamespace(features=features, bags=bags)], 2, 100)
    assert sorted(zip(rows[:, 0], levels, strict=True)) == [(1, 3), (7, 1), (7, 1), (11, 3), (50, 0)]


def test_the_mean_shape_is_the_one_behind_moved_noisy_copies():
    noise = np.random.default_rng(0).normal(size=(400, 7, 2))
    turns, shifts, errors = np.split(to_complex(noise), [1, 2], axis=1)
    shapes = (FIVE + 0.3 * errors) * np.exp(0.3 * turns) + 20 * shifts
    mean = procrustes_mean(shapes)
    assert np.abs(aligned_to(mean[None], FIVE) - FIVE).max() < 0.06
    np.testing.assert_allclose(aligned_to(mean[None] * 2j + 5, mean)[0], mean)


def test_five_landmarks_pull_their_pixels_home_and_the_border_stays():
    mean = FIVE.round()
    moved = mean + np.array([2, -1j, 0, -3 + 1j, 3 + 1j])
    warped = Mesh(mean, SIZE).warp(texture(PIXELS), moved)
    np.testing.assert_allclose(warped[mean.imag.astype(int), mean.real.astype(int)], texture(moved), atol=0.01)
    np.testing.assert_allclose(warped[0], texture(PIXELS)[0], atol=1.5)


def test_the_warp_undoes_a_known_shear(tmp_path):
    video = sheared_video(tmp_path, [0.25])
    np.testing.assert_allclose(shapes_in_crops(video, own=False)[0], FIVE, atol=1e-3)
    mesh, image = Mesh(GRID, SIZE), video.crops.read(np.arange(1))[0, ..., 0]
    warped = mesh.warp(image, shapes_in_crops(video, own=True)[0])
    before, after = (np.abs(own - texture(PIXELS))[~mesh.outside].mean() for own in (image, warped))
    assert after < 1.5 < 10 < before
    assert (~mesh.outside).sum() == 33**2 and warped[mesh.outside].std() == 0


def test_the_corpuss_landmarks_move_shape_out_of_appearance_and_are_needed_ever_after(tmp_path):
    video = sheared_video(tmp_path, [-0.2, 0, 0.1, 0, 0.2])
    video.landmarks.values[2] = 0
    options = Features("pixels", components=0)
    fitted = WarpedProjection(options, SIZE).fit([video])
    np.testing.assert_allclose(to_complex(fitted["mean_shape"]), GRID, atol=0.15)
    rows = WarpedProjection(options, SIZE).encode(fitted, [video])[0] * fitted["spread"]
    assert np.isfinite(rows).all() and rows[:, 2 * len(GRID) :].std() < 0.05 < 0.5 < rows[:, : 2 * len(GRID)].std()
    with pytest.raises(InputError, match="own 25 landmarks"):
        WarpedProjection(options, SIZE).encode(fitted, [replace(video, landmarks=None)])


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_training_sets(case):
    assert scores_stay_among_the_levels(AAMSVM, case)
