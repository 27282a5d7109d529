import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import pearsonr
from sklearn import metrics as sk

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.metrics import scores, scores_by_subject
from zoo_data.scale import Scale

SIX = Scale.between(0, 5)


@pytest.mark.parametrize(
    ("labels", "predictions", "icc11", "icc31"),
    [
        ([0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6], 0.866667, 1),
        ([0, 0, 1, 2, 4, 5, 3, 0], [1, 0, 2, 2, 5, 5, 4, 2], 0.866667, 0.931034),
        ([0, 1, 2, 3, 4, 5], [2] * 6, 0.05, 0),
    ],
)
def test_icc_of_known_vectors(labels, predictions, icc11, icc31):
    found = scores(np.array(labels, float), np.array(predictions, float), SIX)
    assert (found["icc11"], found["icc31"]) == pytest.approx((icc11, icc31), abs=1e-6)


def test_scores_equal_other_libraries():
    rng = np.random.default_rng(0)
    labels = rng.choice(6, 300, p=[0.6, 0.1, 0.1, 0.1, 0.05, 0.05]).astype(float)
    predictions = np.clip(0.7 * labels + rng.normal(0.5, 0.7, 300), 0, 5)
    long = pd.DataFrame({"item": np.tile(range(300), 2), "rater": np.repeat([0, 1], 300), "y": [*labels, *predictions]})
    icc11, _, icc31 = pingouin.intraclass_corr(long, "item", "rater", "y")["ICC"][:3]
    per_level = [sk.mean_absolute_error(labels[labels == k], predictions[labels == k]) for k in range(6)]
    assert scores(labels, predictions, SIX) == pytest.approx(
        {
            "pcc": pearsonr(labels, predictions).statistic,
            "icc31": icc31,
            "icc11": icc11,
            "mae": sk.mean_absolute_error(labels, predictions),
            "macro_mae": np.mean(per_level),
            "accuracy": sk.accuracy_score(labels, predictions.round()),
            "balanced_accuracy": sk.balanced_accuracy_score(labels, predictions.round()),
        }
    )


def test_constants_that_floats_cannot_hold_exactly_are_still_constant():
    found = scores(np.full(7, 0.1), np.full(7, 0.3), SIX)
    assert found["pcc"] is None
    assert found["icc31"] is None


def test_a_person_whose_labels_never_change_has_no_icc_but_a_constant_has_one():
    rows = pd.DataFrame({"subject": list("aaabbb"), "label": [0, 0, 0, 0, 1, 2], "prediction": [0, 0.1, 0, 0, 1, 2]})
    summary = scores_by_subject(rows, SIX)
    for name in ("icc31", "icc11"):
        assert summary["subjects"]["a"][name] is None
        assert (summary["subject_mean"][name], summary["undefined_subjects"][name]) == (1, 1)
    assert scores_by_subject(rows.assign(prediction=0), SIX)["pooled"]["icc31"] == 0


def test_pooled_scores_differ_from_subject_means_and_skip_unknown_rows():
    rows = pd.DataFrame(
        {"subject": list("aaaabb"), "label": [0, 1, 2, np.nan, 4, 5], "prediction": [1, 2, 3, 5, 0, np.nan]}
    )
    summary = scores_by_subject(rows, SIX)
    assert summary["pooled"]["mae"] == 7 / 4
    assert summary["subject_mean"]["mae"] == 2.5
    assert summary["subject_mean"]["pcc"] == pytest.approx(1)
    assert summary["undefined_subjects"]["pcc"] == 1


def calm(seconds, seed, smoothness):
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=25 * 900), smoothness)
    return (0.5 + 0.25 * noise / noise.std())[: 25 * seconds], np.arange(25 * seconds) / 25


@pytest.mark.parametrize("smoothness", [0.1, 4])
def test_a_calm_quarter_hour_scores_like_ten_calm_seconds(smoothness):
    short, long = (np.mean([bag_score(*calm(n, seed, smoothness)) for seed in range(20)]) for n in (10, 900))
    plain_maximum = np.mean([calm(900, seed, smoothness)[0].max() for seed in range(20)])
    assert long == pytest.approx(short, abs=0.1)
    assert plain_maximum > short + 0.25


def test_a_two_second_episode_in_a_quarter_hour_keeps_its_level():
    trace, times = calm(900, 0, 4)
    trace[5000:5050] = 4
    assert bag_score(trace, times) == 4


@pytest.mark.parametrize("seconds", [5, 14, 16, 30, 60])
def test_a_half_second_wince_counts_in_a_short_video(seconds):
    trace = np.zeros(25 * seconds)
    trace[50:62] = 5
    assert bag_score(trace, np.arange(len(trace)) / 25) == 5


def test_a_short_bag_scores_its_maximum_or_its_mean_over_frames_with_a_face():
    trace, times = np.array([0, 3, np.nan, 0]), np.arange(4) / 25
    assert bag_score(trace, times) == 3
    assert bag_score(trace, times, "overall") == 1
    assert np.isnan(bag_score(trace[2:3], times[2:3]))
