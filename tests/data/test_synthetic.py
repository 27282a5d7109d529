import pickle
from dataclasses import astuple, replace
from itertools import combinations, islice

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from zoo_data.corpora.synthetic import SyntheticFaces
from zoo_data.corpora.synthetic.canvas import Canvas
from zoo_data.corpora.synthetic.face import Face
from zoo_data.corpora.synthetic.motion import AU, UNITS
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.posing import TASKS
from zoo_data.errors import InputError
from zoo_data.faces.template import TEMPLATE
from zoo_data.scale import Scale


@pytest.fixture(scope="module")
def target():
    return SyntheticFaces().describe()


@pytest.fixture(scope="module")
def tasks():
    return SyntheticFaces("tasks").describe()


def frames_of(recording, size=32, count=None):
    return np.stack(list(islice(recording.footage.crops(size), count)))


def labels_of(recordings):
    return np.concatenate([recording.frame_labels.values for recording in recordings])


def pose(mix, size=64):
    """A frontal face with these units, and each pixel's distance from the midline and from the top."""
    person = replace(Person.random(np.random.default_rng(0)), glasses=0)
    units = np.array([[mix.get(unit, 0) for unit in UNITS]], np.float32)
    still = np.zeros(1, np.float32)
    picture = Face(person, size, (0, 0.3), (0.5, 0.5, 0.5)).draw(units, still, still)[0]
    canvas = Canvas(size)
    return picture, *np.broadcast_arrays(abs(canvas.x), canvas.y)


def test_the_same_settings_give_the_same_pixels_and_another_seed_does_not():
    first, again, other = (
        SyntheticFaces(people=1, videos=1, seconds=1, seed=seed).describe().recordings[0] for seed in (0, 0, 1)
    )
    again = pickle.loads(pickle.dumps(again))
    assert repr(first.footage) == repr(again.footage) != repr(other.footage)
    assert np.array_equal(frames_of(first), frames_of(again))
    assert not np.array_equal(frames_of(first), frames_of(other))
    assert first.subject != other.subject


@pytest.mark.parametrize(("size", "seconds"), [(32, 0.04), (47, 1.6), (224, 0.2)])
def test_every_frame_is_drawn_at_any_size(size, seconds):
    (recording,) = SyntheticFaces(people=1, videos=1, seconds=seconds).describe().recordings
    frames = frames_of(recording, size)
    assert frames.shape == (round(25 * seconds), size, size, 3)
    assert frames.dtype == np.uint8
    assert len(frames) == recording.footage.length == len(recording.frame_labels.values)


def test_levels_follow_from_the_coded_units(target):
    units = np.concatenate([recording.action_units.values for recording in target.recordings])
    assert set(np.unique(units)) == {0, 1, 2, 3, 4, 5}
    au = dict(zip(target.action_units, units.T.astype(int), strict=True))
    assert set(au[43]) == {0, 1}
    pspi = au[4] + np.maximum(au[6], au[7]) + np.maximum(au[9], au[10]) + au[43]
    assert np.array_equal(labels_of(target.recordings), np.array([0, 1, 2, 3, 4, 4] + [5] * 11)[pspi])


def test_the_target_is_mostly_calm_yet_rich_in_every_level(target):
    assert target.scale == Scale.between(0, 5)
    assert 0.68 < np.mean(labels_of(target.recordings) == 0) < 0.77
    peaks = np.array([recording.ratings[0].label for recording in target.recordings])
    assert list(peaks) == [recording.frame_labels.values.max() for recording in target.recordings]
    assert np.bincount(peaks.astype(int), minlength=6).min() >= 8
    by_person = peaks.reshape(30, 4)
    assert (by_person.min(1) == 0).all() and (by_person.max(1) >= 4).all()
    assert all(recording.footage.length % 8 for recording in target.recordings)


@pytest.mark.parametrize("unit", [1, 12, 26])
def test_distractors_occur_in_calm_and_in_painful_videos(target, unit):
    showing = [each for each in target.recordings if each.action_units.values[:, AU[unit]].any()]
    assert {recording.ratings[0].label > 0 for recording in showing} == {False, True}


def test_people_differ_more_than_one_persons_videos(target):
    def look(recording):
        face = frames_of(recording, count=10).mean(0)
        return (face - face.mean()) / face.std()

    looks = [(recording.subject, look(recording)) for recording in target.recordings[:24]]
    distances = {True: [], False: []}
    for (one, a), (other, b) in combinations(looks, 2):
        distances[one == other].append(abs(a - b).mean())
    assert np.mean(distances[False]) > 1.5 * np.mean(distances[True])


def test_the_source_has_other_people_smooth_labels_and_a_brighter_cleaner_picture(target):
    source = SyntheticFaces("source").describe()
    assert not {each.subject for each in source.recordings} & {each.subject for each in target.recordings}
    labels = labels_of(source.recordings)
    assert (labels.min(), labels.max()) == (source.scale.low, source.scale.high) == (0, 1)
    assert len(np.unique(labels)) > 100

    studio, ward = (
        np.stack([frames_of(each, count=2) for each in recordings]).astype(float)
        for recordings in (source.recordings, target.recordings[::8])
    )
    assert studio.mean() > 1.1 * ward.mean()
    assert np.median(abs(np.diff(ward, axis=1))) >= 2 * np.median(abs(np.diff(studio, axis=1)))


def test_brightness_says_nothing_about_pain(target):
    recordings = target.recordings[:60]
    brightness = [frames_of(recording).mean((1, 2, 3)) for recording in recordings]
    within_videos = [values - values.mean() for values in brightness]
    for values in (brightness, within_videos):
        assert abs(np.corrcoef(np.concatenate(values), labels_of(recordings))[0, 1]) < 0.15


@pytest.mark.parametrize(
    ("unit", "top", "bottom"),
    [(unit, 0, 0.33) for unit in (1, 2, 4)]
    + [(unit, 0.25, 0.42) for unit in (5, 7, 43)]
    + [(6, 0.28, 0.55), (9, 0.3, 0.82), (10, 0.55, 0.85)]
    + [(unit, 0.6, 1.1) for unit in (12, 20, 25, 26)],
)
def test_each_unit_shows_in_its_own_region_from_its_lowest_intensity(unit, top, bottom):
    rest, _, y = pose({}, size=48)
    change = abs(pose({unit: 1}, size=48)[0] - rest).mean(-1) ** 2
    assert change.max() > 0.05**2
    assert change[(top <= y) & (y <= bottom)].sum() > 0.75 * change.sum()
    if unit != 43:
        assert (abs(pose({unit: 4}, size=48)[0] - rest).mean(-1) ** 2).sum() > 2 * change.sum()


def test_eyes_and_mouth_lie_where_the_template_puts_them():
    rest, x, y = pose({})
    for mix, landmark in (({43: 1}, TEMPLATE[1]), ({25: 1}, TEMPLATE[4])):
        change = abs(pose(mix)[0] - rest).mean(-1)
        assert np.average(y, weights=change) == pytest.approx(landmark[1], abs=0.02)
        if 43 in mix:
            assert np.average(x, weights=change) == pytest.approx(landmark[0] - 0.5, abs=0.02)


def test_long_recordings_hold_rare_short_episodes():
    corpus = SyntheticFaces(people=15, videos=1, seconds=600, rated_every=150, pain_share=0.01)
    recordings = corpus.describe().recordings
    painful = labels_of(recordings) > 0
    assert painful.mean() == pytest.approx(0.01, rel=0.25)
    episodes = np.sum(np.diff(painful.astype(int)) == 1)
    assert 1.5 < painful.sum() / episodes / 25 < 2.6
    for recording in recordings:
        assert [(each.start, each.end) for each in recording.ratings] == [
            (start, start + 150) for start in range(0, 600, 150)
        ]
        highest = recording.frame_labels.values.reshape(4, -1).max(1)
        assert [each.label for each in recording.ratings] == list(highest)
        assert recording.action_units.values[:, AU[12]].reshape(4, -1).any(1).all()
    ratings = np.array([each.label for recording in recordings for each in recording.ratings])
    assert 0.28 < np.mean(ratings == 0) < 0.45
    assert set(ratings) == {0, 1, 2, 3, 4, 5}


def test_the_last_interval_ends_with_the_video():
    (recording,) = SyntheticFaces(people=1, videos=1, seconds=5, rated_every=2).describe().recordings
    assert [(each.start, each.end) for each in recording.ratings] == [(0, 2), (2, 4), (4, 5)]


def test_everyone_poses_five_tasks_from_rest_to_rest(tasks):
    assert [each.task for each in tasks.recordings] == 40 * ["smile", "anger", "surprise", "wink_left", "wink_right"]
    for recording in tasks.recordings:
        video = recording.footage
        units, apex = video.units(), video.apex()
        assert video.fps == 15 and recording.key_frames is None
        assert not units[:3].any() and not units[-3:].any()
        assert len(apex) >= 5 and (units[apex] == units.max(0)).all()
        assert 40 <= recording.covariates["age"] <= 85
    assert {each.covariates["sex"] for each in tasks.recordings} == {"female", "male"}


def test_severity_is_another_label_for_the_same_videos(tasks):
    corpus = SyntheticFaces("tasks")
    graded = corpus.labelled_by("severity").describe()
    severity = [each.ratings[0].label for each in graded.recordings]
    assert np.bincount(np.int_(severity)).tolist() == [100, 35, 35, 30]
    assert [each.ratings[0].label for each in corpus.describe().recordings] == [level > 0 for level in severity]
    assert [each.footage for each in graded.recordings] == [each.footage for each in tasks.recordings]
    assert (tasks.scale, graded.scale) == (Scale.between(0, 1), Scale.between(0, 3))
    with pytest.raises(InputError, match="hypomimia or severity"):
        corpus.labelled_by("age")


def test_hypomimia_shows_in_movement_with_overlap_and_not_in_looks_or_length():
    recordings = SyntheticFaces("tasks", people=300).describe().recordings[:: len(TASKS)]
    ill = [each.ratings[0].label for each in recordings]
    strength, onset, blinks = np.array([astuple(each.footage.manner()) for each in recordings]).T
    for sign in (-strength, onset, blinks):
        assert 0.75 < roc_auc_score(ill, sign) < 0.96
    others = [(each.covariates["age"], each.covariates["sex"] == "male", each.footage.length) for each in recordings]
    for other in np.transpose(others):
        assert roc_auc_score(ill, other) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("side", "half"), [(0, np.s_[:, 25:]), (1, np.s_[:, :20])])
def test_a_wink_moves_the_persons_own_side(side, half):
    units, still = np.zeros((2, 2, len(UNITS)), np.float32), np.zeros(2, np.float32)
    units[1, side, AU[43]] = 1
    rest, wink = Face(Person.random(np.random.default_rng(0)), 32, (0, 0.3), (0.5, 0.5, 0.5)).draw(units, still, still)
    assert abs(wink - rest)[half].sum() > 0.99 * abs(wink - rest).sum() > 0


def test_the_units_corpus_codes_what_the_tasks_move_on_other_people(tasks):
    corpus = SyntheticFaces("units").describe()
    assert not {each.subject for each in corpus.recordings} & {each.subject for each in tasks.recordings}
    assert {unit for task in TASKS.values() for unit in task.strengths} < set(corpus.action_units)
    codes = np.stack([each.action_units.values for each in corpus.recordings])
    assert codes.shape == (40, 60, len(corpus.action_units))
    assert (codes.min((0, 1)) == 0).all() and (codes.max((0, 1)) == 5).all()
    assert (codes >= 2).mean((0, 1)).min() > 0.04


@pytest.mark.parametrize("domain", ["tasks", "units"])
@pytest.mark.parametrize(("seconds", "length"), [(0.04, 1), (1, 15)])
def test_the_posed_corpora_take_people_seconds_and_seed(domain, seconds, length):
    first, other = (SyntheticFaces(domain, people=2, seconds=seconds, seed=seed).describe() for seed in (0, 1))
    assert len({each.subject for each in first.recordings + other.recordings}) == 4
    frames = frames_of(first.recordings[-1])
    assert len(frames) == length and not np.array_equal(frames, frames_of(other.recordings[-1]))
    with pytest.raises(InputError, match="pain_share is for the pain domains"):
        SyntheticFaces(domain, pain_share=0.1)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("domain", "garden"),
        ("people", 0),
        ("videos", 1.5),
        ("seconds", float("nan")),
        ("rated_every", 0),
        ("pain_share", 2),
        ("seed", -1),
    ],
)
def test_nonsense_is_refused_by_name(option, value):
    with pytest.raises(InputError, match=option):
        SyntheticFaces(**{option: value})
