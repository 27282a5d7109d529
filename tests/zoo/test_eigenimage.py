from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from lightning_zoo.features.kinds import oval
from lightning_zoo.methods.pain.eigenimage import Eigenimage
from lightning_zoo.solvers.samples import Sample, labelled_frames, pick_by_level
from zoo.labelled_rows import AWKWARD, planted, scores_stay_among_the_levels, solved
from zoo_data.errors import InputError


@pytest.mark.parametrize("neighbours", [1, 7])
def test_scores_equal_scikit_learns(neighbours):
    (rows, levels), (new, _) = planted(200, 0), planted(600, 1)
    method, solution = solved(Eigenimage, rows, levels, neighbours=[neighbours], variance=0.7)
    theirs = make_pipeline(PCA(0.7), KNeighborsRegressor(neighbours)).fit(rows, levels)
    assert solution["axes"].shape[1] == theirs[0].n_components_ < 8
    np.testing.assert_allclose(method.score(solution, new), theirs.predict(new))


def test_a_face_weight_of_zero_leaves_only_the_change():
    axes = Sample(*planted(50, 0)).principal_axes(0.99, face_weight=0)
    assert axes.shape == (8, 4) and not axes[4:].any()


def test_the_oval_ignores_corners_and_brightness():
    images = np.random.default_rng(0).integers(0, 200, (2, 32, 32, 3), np.uint8)
    images[1] = images[0] + 40
    images[1, :4, :4] = 255
    rows = oval(SimpleNamespace(images=images, video=SimpleNamespace(crops=SimpleNamespace(size=32))))
    np.testing.assert_allclose(rows[0], rows[1], atol=1e-4)


def test_rare_levels_are_kept_whole_and_common_ones_share_the_rest():
    levels = np.repeat([0, np.nan, 0.9, 4], [1000, 50, 200, 6])
    picked = pick_by_level(levels, 100)
    assert np.unique(levels[picked], return_counts=True)[1].tolist() == [47, 47, 6]
    assert np.array_equal(picked, pick_by_level(levels, 100))
    with pytest.raises(InputError, match="No labelled training frame"):
        pick_by_level(np.full(3, np.nan), 100)


def test_sampled_rows_keep_their_levels_across_videos():
    videos = [np.arange(length) % 3.0 for length in (40, 1, 17)]
    sample = labelled_frames([SimpleNamespace(features=own[:, None], levels=own) for own in videos], 12)
    assert len(sample.levels) == 12 and np.array_equal(sample.rows[:, 0], sample.levels)


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_training_sets(case):
    assert scores_stay_among_the_levels(Eigenimage, case)
