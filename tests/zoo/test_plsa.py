import numpy as np
import pytest
from scipy.ndimage import convolve, gaussian_filter, shift
from scipy.sparse import csr_array

from lightning_zoo.solvers.flow import horn_schunck, rectified_channels
from lightning_zoo.solvers.topics import fold_in, free_topics, log_likelihood, supervised_topics
from zoo.studies import checkpoint, edit, fit, refused_fit, table

RECIPE = "recipes/plsa.yaml"


def texture(*shape):
    noise = np.random.default_rng(0).normal(size=shape)
    return 128 + 300 * gaussian_filter(noise, 2, axes=(-2, -1))


def test_flow_finds_a_known_shift():
    before = texture(48, 40)
    after = np.array([shift(before, (down, right), mode="nearest") for right, down in [(0.5, 0), (-0.3, 0.4), (0, 0)]])
    flow = horn_schunck(before, after, 15, 200)[..., 6:-6, 6:-6]
    assert flow.mean(axis=(2, 3)) == pytest.approx(np.array([(0.5, 0), (-0.3, 0.4), (0, 0)]), abs=0.03)


@pytest.mark.parametrize("frames", [1, 70])
def test_batched_flow_equals_the_textbook_iteration(frames):
    images = texture(frames + 1, 12, 16)
    cube = np.pad(images[-2:], ((0, 0), (0, 1), (0, 1)), "edge")
    cubes = np.lib.stride_tricks.sliding_window_view(cube, (2, 2, 2))[0]
    it, iy, ix = (np.diff(cubes, axis=axis).mean(axis=(2, 3, 4)) for axis in (2, 3, 4))
    kernel = np.array([[1 / 12, 1 / 6, 1 / 12], [1 / 6, 0, 1 / 6], [1 / 12, 1 / 6, 1 / 12]])
    u = v = np.zeros((12, 16))
    for _ in range(20):
        u, v = convolve(u, kernel, mode="nearest"), convolve(v, kernel, mode="nearest")
        residual = (ix * u + iy * v + it) / (15**2 + ix**2 + iy**2)
        u, v = u - ix * residual, v - iy * residual
    assert horn_schunck(images[:-1], images[1:], 15, 20)[-1] == pytest.approx(np.array([u, v]), abs=1e-3)


def test_opposite_channels_differ_by_the_blurred_flow():
    flow = np.random.default_rng(0).normal(size=(3, 2, 12, 16))
    channels = rectified_channels(flow)
    assert channels.min() >= 0
    blurred = gaussian_filter(flow, 1.5, axes=(2, 3), mode="nearest")
    assert channels[:, :2] - channels[:, 2:] == pytest.approx(blurred, abs=1e-5)


def documents(length=64, purity=0.3):
    rng = np.random.default_rng(0)
    topics, mixtures = rng.dirichlet(np.full(30, 0.2), 3), rng.dirichlet(np.full(3, purity), 200)
    return rng.multinomial(length, mixtures @ topics).astype(float), topics, mixtures


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_em_never_lowers_the_likelihood(layout):
    counts, rng = layout(documents()[0]), np.random.default_rng(1)
    state = rng.dirichlet(np.ones(30), 3), rng.dirichlet(np.ones(3), 200)
    history = [log_likelihood(counts, *(state := free_topics(counts, *state, iterations=1))) for _ in range(60)]
    assert np.diff(history).min() > -1e-9 and history[-1] > history[0] + 1000


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_a_step_equals_the_textbook_e_and_m_steps(layout):
    counts, topics, mixtures = documents()
    joint = mixtures[:, :, None] * topics
    expected = counts[:, None] * joint / joint.sum(axis=1, keepdims=True)
    new_topics, new_mixtures = free_topics(layout(counts), topics, mixtures, iterations=1)
    assert new_topics == pytest.approx(expected.sum(axis=0) / expected.sum(axis=(0, 2))[:, None])
    assert new_mixtures == pytest.approx(expected.sum(axis=2) / 64)


def test_planted_topics_and_mixtures_are_recovered():
    counts, topics, mixtures = documents(length=5000)
    assert fold_in(counts, topics) == pytest.approx(mixtures, abs=0.04)
    start = supervised_topics(counts, mixtures.argmax(axis=1), 3, 0.01)
    assert free_topics(counts, start, np.full((200, 3), 1 / 3))[0] == pytest.approx(topics, abs=0.02)


def test_the_papers_recipe_has_four_classes_and_words_without_places(ward, tmp_path):
    options = ("--data.target", ward, "--model.flow_iterations", 5, "--model.features.reference", "false")
    run = fit(tmp_path / "run", *options, recipe="recipes/paper/plsa.yaml")
    assert checkpoint(run)["state_dict"]["_extra_state"]["solution"]["topics"].shape == (4, 60)
    assert set(table(run / "predictions.csv")["prediction"].dropna()) <= {0, 1, 2, 3}


def test_a_level_missing_from_training_is_never_predicted(ward, tmp_path):
    options = ("--data.label_map", "{2: 1, 3: 4}", "--model.decoding", "likeliest", "--model.block", 7)
    run = fit(tmp_path / "run", "--data.target", ward, *options, recipe=RECIPE)
    assert set(table(run / "predictions.csv")["prediction"].dropna()) <= {0, 1, 4, 5}


def test_data_without_frame_labels_is_refused(own_ward, tmp_path):
    edit(own_ward, lambda rows: rows.drop(columns="frame_labels"))
    assert "needs frame labels" in refused_fit(tmp_path / "run", "--data.target", own_ward, recipe=RECIPE)


def test_a_block_larger_than_the_face_is_refused(ward, tmp_path):
    assert "--model.block" in refused_fit(tmp_path / "run", "--data.target", ward, "--model.block", 40, recipe=RECIPE)
