import numpy as np
import pytest
from numpy.testing import assert_array_equal

from zoo_data.corpus import FrameTable, Rating
from zoo_data.errors import InputError
from zoo_data.labels.alignment import align, check_covers, duration, rated_intervals

NAN = np.nan
TEN_MINUTES = np.arange(15_000) / 25
STILL = np.zeros(1)


def table(at, unit, values=None, overrun=0):
    values = np.arange(len(at)) if values is None else values
    return FrameTable(np.asarray(values, float), np.asarray(at), unit, "f.csv", overrun)


def intervals(*stretches, times=TEN_MINUTES):
    return rated_intervals([Rating(1.0, "m.csv, row 2", *pair) for pair in stretches], times, None, "a.mp4")


def spots(moments, covers):
    ratings = [Rating(moment, "m.csv, row 2", time=moment) for moment in moments]
    return [(one.label, one.start, one.end) for one in rated_intervals(ratings, TEN_MINUTES, covers, "a.mp4")]


def test_duration_includes_the_last_frame():
    assert duration(TEN_MINUTES) == pytest.approx(600)
    assert duration(STILL) > 0


def test_by_frame():
    aligned = align(table([2, 0, 3], "frame", [[1, 2], [3, 4], [5, 6]], overrun=1), TEN_MINUTES[:3], "a.mp4")
    assert_array_equal(aligned, [[3, 4], [NAN, NAN], [1, 2]])


def test_by_time_one_missing_row_stays_a_hole():
    aligned = align(table([0.04, 0.08, 0.12, 0.2, 0.24], "time"), TEN_MINUTES[:8], "a.mp4")
    assert_array_equal(aligned, [NAN, 0, 1, 2, NAN, 3, 4, NAN])


def test_by_time_at_another_rate():
    assert_array_equal(align(table([0, 1, 2], "time"), np.arange(10) * 0.3, "a"), [0, 0, 1, 1, 1, 1, 2, 2, 2, 2])
    assert_array_equal(align(table(np.arange(12) / 100, "time"), TEN_MINUTES[:3], "a"), [0, 4, 8])
    assert_array_equal(align(table([0.0], "time"), STILL, "a"), [0])


@pytest.mark.parametrize("times", [np.arange(300) / 29.97, np.array([0, 0.04, 0.08, 0.28, 0.48, 0.52, 0.56])])
def test_rounded_times_find_their_own_frames(times):
    assert_array_equal(align(table(times.round(2), "time"), times, "a"), np.arange(len(times)))


@pytest.mark.parametrize(
    ("at", "unit", "cause"),
    [
        (np.arange(1, 101), "frame", "counted from 1"),
        (np.arange(101), "frame", "belongs to this video"),
        (np.arange(100) * 40, "time", "milliseconds"),
        (np.arange(100), "time", "frame numbers"),
        (np.arange(150) / 25, "time", "belongs to this video"),
    ],
)
def test_labels_past_the_end(at, unit, cause):
    with pytest.raises(InputError, match=rf"f\.csv.*past the end of a\.mp4.*{cause}"):
        align(table(at, unit), TEN_MINUTES[:100], "a.mp4")


def test_neighbouring_intervals_share_no_frame():
    found = intervals((300, 605), (None, 0.12), (0.12, 300))
    assert [(one.first, one.stop) for one in found] == [(0, 3), (3, 7500), (7500, 15_000)]
    assert found[-1].end == pytest.approx(600)


def test_no_interval_is_empty():
    (between_frames,), (still,) = intervals((0.05, 0.07)), intervals((None, None), times=STILL)
    assert (between_frames.first, between_frames.stop) == (1, 2)
    assert (still.first, still.stop) == (0, 1)


@pytest.mark.parametrize(
    ("stretch", "message"),
    [((601, 602), "starts at 10:01"), ((0, 36_000), "ends at 10:00:00"), ((None, None, 700), "at 11:40")],
)
def test_ratings_past_the_end(stretch, message):
    with pytest.raises(InputError, match=rf"row 2.*{message}, past the end of a\.mp4 at 10:00"):
        intervals(stretch)


@pytest.mark.parametrize(
    ("moments", "covers", "expected"),
    [
        ([400, 100], "before", [(100, 0, 100), (400, 100, 400)]),
        ([100, 400], "after", [(100, 100, 400), (400, 400, 600)]),
        ([100, 400], "around", [(100, 0, 250), (400, 250, 600)]),
        ([100, 130], "before:60", [(100, 40, 100), (130, 100, 130)]),
        ([100, 580], "after:1:00", [(100, 100, 160), (580, 580, 600)]),
        ([10, 400], "around:60", [(10, 0, 40), (400, 370, 430)]),
        ([0, 300, 603], "before", [(300, 0, 300), (603, 300, 600)]),
        ([0, 300, 599.5], "after", [(0, 0, 300), (300, 300, 599.5)]),
    ],
)
def test_spot_ratings(moments, covers, expected):
    np.testing.assert_allclose(spots(moments, covers), expected)


def test_spot_ratings_need_a_stretch():
    with pytest.raises(InputError, match=r"row 2.*--data\.rating_covers: before"):
        spots([100], None)
    with pytest.raises(InputError, match=r"nothing of a\.mp4 lies before"):
        spots([0], "before")


@pytest.mark.parametrize("text", ["", "during", "before:", "before:0", "after:-5", "around:nan"])
def test_bad_covers(text):
    with pytest.raises(InputError, match="rating_covers"):
        check_covers(text)
