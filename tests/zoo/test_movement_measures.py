import math

import pytest

from lightning_zoo.features.dynamics import MEASURES, summarise
from posed_faces import acted, stored


@pytest.fixture(scope="module")
def smile():
    return acted(blinks=[0.5, 3.3])


@pytest.fixture(scope="module")
def usual(smile):
    return summarise(stored(smile))


def unmeasured(images):
    return {name for name, value in summarise(stored(images)).items() if math.isnan(value)}


def test_speed_and_blinks_are_those_acted(usual):
    # An eased slope spends 42.6 % of its time between a fifth and four fifths of its height.
    speed = math.log(0.6 / (0.426 * 0.4))
    assert (usual["onset_speed"], usual["offset_speed"]) == pytest.approx((speed, speed), abs=0.25)
    assert usual["blink_rate"] == pytest.approx(30, abs=1)


def test_a_smaller_smile_lowers_only_the_amplitude(usual):
    smaller = summarise(stored(acted(strength=0.4, blinks=[0.5, 3.3])))
    assert smaller == pytest.approx(usual | {"amplitude": usual["amplitude"] - math.log(2)}, abs=0.3)


def test_a_slower_onset_lowers_only_its_speed(usual):
    slower = summarise(stored(acted({0.8: 0, 1.6: 1, 2.2: 1, 2.6: 0, 4: 0}, blinks=[0.5, 3.3])))
    assert slower == pytest.approx(usual | {"onset_speed": usual["onset_speed"] - math.log(2)}, abs=0.25)


@pytest.mark.parametrize(("size", "fps"), [(48, 15), (128, 15), (64, 50)])
def test_size_and_frame_rate_change_little(usual, size, fps):
    other = summarise(stored(acted(blinks=[0.5, 3.3], size=size, fps=fps), fps))
    assert other == pytest.approx(usual, abs=0.25, rel=0.02)


def test_a_swaying_head_measures_less_than_half_a_smile(usual):
    still = summarise(stored(acted(strength=0, sway=0.6)))
    assert still["amplitude"] < usual["amplitude"] - math.log(2)
    assert still["blink_rate"] == 0


def test_a_quick_wink_is_no_blink():
    wink = acted({1: 0, 1.1: 1, 1.3: 1, 1.4: 0, 2: 0}, "wink_right")
    assert summarise(stored(wink))["blink_rate"] == 0


def test_time_without_a_face_does_not_lower_the_blink_rate(smile, usual):
    assert summarise(stored(smile[:44] + [None] * 300 + smile[44:])) == pytest.approx(usual, abs=0.05, rel=0.02)


def test_what_a_video_does_not_show_is_nan(smile):
    assert unmeasured(smile[18:]) == unmeasured(smile[:15] + [None] * 7 + smile[22:]) == {"onset_speed"}
    assert unmeasured(smile[:30]) == {"offset_speed"}
    assert unmeasured(smile[:1] * 20) == {"onset_speed", "offset_speed"}
    assert unmeasured(smile[:5]) == unmeasured([None] * 30) == set(MEASURES)
