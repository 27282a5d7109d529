"""What must hold for any windows, splits, labels and scores. The examples are the same in every run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from lightning_zoo.evaluation.bag_score import bag_score
from lightning_zoo.evaluation.class_metrics import auc
from lightning_zoo.evaluation.metrics import left_out_scores, scores
from zoo_data.corpus import Description, FrameTable, Rating, Recording
from zoo_data.errors import InputError
from zoo_data.labels.alignment import align, duration, rated_intervals
from zoo_data.labels.videos import Video
from zoo_data.scale import Scale
from zoo_data.splits.folds import make_folds
from zoo_data.splits.subjects import split_subjects
from zoo_data.video.timeline import Timeline

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
SIX = Scale.between(0, 5)
levels, seeds = st.integers(0, 5), st.integers(0, 2**32 - 1)
rates = st.sampled_from([5, 12.5, 24, 25, 29.97, 50, 60, 120])


def columns(*kinds, least=1):
    rows = st.lists(st.tuples(*kinds), min_size=least, max_size=60)
    return rows.map(lambda own: [np.array(column) for column in zip(*own, strict=True)])


@st.composite
def videos(draw):
    """At any rate, with dropped frames, and with holes in both faces and labels."""
    gaps, has_face, labels = draw(columns(st.sampled_from([1, 1, 1, 2, 40]), st.booleans(), levels | st.just(np.nan)))
    times = (np.cumsum(gaps) - gaps[0]) / draw(rates)
    return Video("v", "s", None, times, Timeline(times, has_face, 25), labels.astype(float)), has_face


@seeded
@given(videos(), st.integers(1, 20), st.integers(1, 20))
def test_each_labelled_frame_is_in_a_window_whose_label_is_its_highest(pair, window, stride):
    video, covered = pair[0], set()
    for bag in video.windowed(window, min(stride, window)).bags:
        assert bag.label == np.nanmax(video.labels[bag.frames])
        assert 0 < len(bag.ticks) <= window and bag.ticks.stop <= len(video.timeline) and bag.start < bag.end
        covered.update(bag.frames)
    assert covered >= set(np.flatnonzero(~np.isnan(video.labels)))


@seeded
@given(videos())
def test_just_the_frames_with_a_face_get_a_score(pair):
    video, has_face = pair
    per_tick = np.where(video.timeline.has_face, 3.0, np.nan)
    np.testing.assert_array_equal(video.timeline.per_frame(per_tick), np.where(has_face, 3, np.nan))


@seeded
@given(st.lists(levels, min_size=3, max_size=30), seeds, st.booleans(), st.randoms(use_true_random=False))
def test_a_split_puts_each_person_on_one_side_whatever_the_order_of_rows(labels, seed, stratified, random):
    def split(rows):
        recordings = tuple(Recording(f"v{n}", f"p{n}", None, ratings=(Rating(label, ""),)) for n, label in rows)
        return split_subjects(Description("corpus", recordings), seed, stratified=stratified)

    rows = [*enumerate(labels)] * 2
    first = split(rows)
    assert all(first.values()) and sorted(n for own in first.values() for n in own) == sorted(
        {f"p{n}" for n, _ in rows}
    )
    assert split(random.sample(rows, len(rows))) == first
    assert stratified or split([(n, 5 - label) for n, label in rows]) == first


@seeded
@given(st.lists(levels | st.floats(0, 5), min_size=4, max_size=30), st.integers(2, 10) | st.just("loso"), seeds)
def test_folds_test_everyone_once_in_even_shares(labels, folds, seed):
    strata = {f"p{number}": label for number, label in enumerate(labels)}
    if folds != "loso" and folds > len(labels):
        with pytest.raises(InputError):
            make_folds(strata, folds, seed)
        return
    splits = make_folds(strata, folds, seed)
    assert sorted(name for split in splits for name in split["test"]) == sorted(strata)
    assert np.ptp([len(split["test"]) for split in splits]) <= 1
    for split in splits:
        assert all(split.values()) and sorted(name for own in split.values() for name in own) == sorted(strata)


@seeded
@given(st.lists(levels, min_size=2, max_size=60), rates, st.sampled_from(["frame", "time"]), st.data())
def test_labels_land_on_their_own_frames_in_any_order_and_a_missing_row_stays_a_hole(labels, fps, unit, data):
    labels, times = np.array(labels, float), np.arange(len(labels)) / fps
    rows = np.array(data.draw(st.permutations(range(len(labels)))))
    if len(rows) > 4:
        labels[rows[0]], rows = np.nan, rows[1:]
    table = FrameTable(labels[rows], rows if unit == "frame" else times[rows].round(3), unit, "table")
    np.testing.assert_array_equal(align(table, times, "video"), labels)


@seeded
@given(videos(), st.sets(st.integers(1, 99), max_size=8))
def test_ratings_that_tile_a_video_give_each_frame_the_one_that_it_begins_in(pair, cuts):
    times = pair[0].times
    edges = np.array([0, *sorted(cuts), 100]) / 100 * duration(times)
    ratings = [Rating(number, "row", *edges[number : number + 2]) for number in range(len(edges) - 1)]
    intervals = rated_intervals(ratings[::-1], times, None, "video")
    assert [own.label for own in intervals] == list(range(len(ratings)))
    assert all(0 <= own.first < own.stop <= len(times) for own in intervals)
    for frame, time in enumerate(times):
        own = intervals[min(np.searchsorted(edges - 0.001, time, "right"), len(intervals)) - 1]
        assert own.first <= frame < own.stop


predictions = st.integers(0, 500).map(lambda hundredths: hundredths / 100)


@seeded
@given(columns(levels, predictions, least=2))
def test_scores_equal_their_definitions_or_are_undefined(pair):
    labels, said = pair
    found, errors = scores(labels, said, SIX), np.abs(labels - said)
    assert found["pcc"] == (pytest.approx(np.corrcoef(pair)[0, 1]) if np.ptp(labels) and np.ptp(said) else None)
    assert found["mae"] == pytest.approx(errors.mean())
    assert found["macro_mae"] == pytest.approx(np.mean([errors[labels == level].mean() for level in set(labels)]))
    assert scores(labels[::-1], said[::-1], SIX) == pytest.approx(found)
    assert scores(labels, said + 2, SIX)["icc31"] == pytest.approx(found["icc31"], abs=1e-9)
    assert all(found[name] is None or abs(found[name]) <= 1 + 1e-9 for name in ("icc31", "icc11"))


@seeded
@given(columns(levels, predictions, least=3))
def test_leaving_a_person_out_by_subtraction_equals_scoring_the_rest(pair):
    labels, said = pair
    people = np.arange(len(labels)) % 3
    quick = left_out_scores(labels, said, SIX, people)
    for person in range(3):
        for name, score in scores(labels[people != person], said[people != person], SIX).items():
            own = quick[name][person + 1]
            assert not np.isfinite(own) if score is None else own == pytest.approx(score, abs=1e-6), name


@seeded
@given(columns(st.booleans(), levels))
def test_auc_counts_ties_as_scikit_learn_does(pair):
    assert auc(*pair) == (pytest.approx(roc_auc_score(*pair)) if len(set(pair[0])) == 2 else None)


@seeded
@given(columns(predictions), st.sampled_from([0.2, 1, 25]), st.sampled_from(["highest", "overall"]))
def test_a_bags_score_lies_among_its_frames_and_rises_with_them(column, fps, means):
    (trace,) = column
    times = np.arange(len(trace)) / fps
    assert trace.min() - 1e-9 <= (score := bag_score(trace, times, means)) <= trace.max() + 1e-9
    assert bag_score(trace + 1, times, means) == pytest.approx(score + 1)
