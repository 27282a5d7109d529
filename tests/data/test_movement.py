"""The measures on landmarks that move by known amounts, and the blinks of real people."""

import subprocess
import sys

import numpy as np
import pytest

from posed_faces import ONCE
from zoo_data.corpora.opening import open_corpus
from zoo_data.faces import CropSettings
from zoo_data.faces.mesh import TWINS
from zoo_data.movement import measures
from zoo_data.movement.measures import MEASURES, measure_movement, movement_of
from zoo_data.store.cropped import crop_recordings

# Model-labelled from contact sheets of the eyes: a frame of each blink. The other clips have none.
SEEN_BLINKS = {
    "1001_DFA_FEA_XX.flv": [1],
    "1001_DFA_HAP_XX.flv": [6],
    "1001_DFA_NEU_XX.flv": [8],
    "1001_DFA_SAD_XX.flv": [6],
    "actor01_disgust.mp4": [46, 71, 90],
    "grid_p01_76f702.mpg": [43, 51],
    "grid_p02_9e0952.mpg": [35, 48],
    "grid_p02_40d600.mpg": [27, 44, 72],
    "grid_p03_1448a6.mpg": [24],
    "grid_p05_7afda4.mpg": [37, 70],
    "grid_p06_870dde.mpg": [21],
    "grid_p09_e06b28.mpg": [28],
    "grid_p11_0eb3c5.mp4": [41],
    "grid_p12_0a247f.mpg": [46],
    "grid_p14_971f60.mpg": [14, 34, 44, 57],
    "grid_p15_3efb30.mp4": [42],
    "grid_p16_78bd28.mp4": [39],
}


def smiling(course=ONCE, fps=30, left=1.0, blinks=(0.4, 3.4), winks=()):
    """Times and landmarks. The eyes are 5 apart, and the mouth corners travel 1, the brows 0.25 and the lids 0.1."""
    times = np.arange(round(max(course) * fps)) / fps
    smile = np.interp(times, list(course), list(course.values()))
    shapes = np.zeros((len(times), 478, 3))
    for side, strength, closings in [(-1, 1, (*blinks, *winks)), (1, left, blinks)]:
        share = strength * smile
        opening = (0.8 - 0.1 * share) * np.prod([np.clip(abs(times - at) / 0.12, 0, 1) for at in closings], axis=0)
        for points, x, y in [
            (measures.EYE_CORNERS, 2.5, 0),
            (measures.UPPER_LID, 2.5, -opening),
            (measures.BROW, 2.5, -2 - 0.25 * share),
            (measures.MOUTH_CORNER, 2 + 0.6 * share, 6 - 0.8 * share),
            (measures.LOWER_LIP, 0.3, 0.15 + 0.5 * smile),
        ]:
            for point in TWINS[points] if side > 0 else points:
                shapes[:, point, 0], shapes[:, point, 1] = side * x, y
    return times, shapes


def movement(times, shapes):
    return movement_of(times, np.array_split(shapes, 3))


def measured(times, shapes):
    return movement(times, shapes).measures


def test_the_measures_are_those_acted():
    slow = {1: 0, 2: 1, 3: 1, 4: 0, 6: 0}
    found = movement(*smiling(slow, blinks=(0.4, 5)))
    spread = np.interp(np.arange(180) / 30, list(slow), list(slow.values())).std()
    expected = {"mouth_excursion": 20, "brow_excursion": 5, "lid_excursion": 2, "time_to_peak": 1, "peak_speed": 20}
    expected |= {"asymmetry": 1, "blinks_per_minute": 20, "lips_parted": 3}
    ways = {"mouth": 20, "brow": 5, "lid": 2, "lip": 10}
    expected |= {f"{name}_variation": way * spread for name, way in ways.items()}
    assert list(found.measures) == list(MEASURES)
    assert found.measures == pytest.approx(expected, rel=0.03)
    assert found.blinks.tolist() == [12, 150]


def test_a_weak_side_shows_as_asymmetry_in_a_mirror_too():
    times, shapes = smiling(left=0.5)
    found = measured(times, shapes)
    assert (found["asymmetry"], found["mouth_excursion"]) == pytest.approx((2, 15), rel=0.02)
    assert measured(times, shapes[:, TWINS] * [-1, 1, 1]) == pytest.approx(found, rel=1e-4)


@pytest.mark.parametrize("fps", [15, 25, 60])
def test_size_and_frame_rate_change_little(fps):
    times, shapes = smiling(fps=fps)
    assert measured(times, shapes / 2) == pytest.approx(measured(*smiling()), rel=0.05)


def test_a_wink_is_no_blink():
    assert movement(*smiling(winks=[3])).blinks.tolist() == [12, 102]


def test_a_long_stretch_without_a_face_changes_nothing_else():
    times, shapes = smiling()
    gap = 2000
    found = movement(np.arange(len(times) + gap) / 30, np.insert(shapes, [90] * gap, np.nan, axis=0))
    assert found.measures == pytest.approx(measured(times, shapes), rel=0.02)
    assert found.blinks.tolist() == [12, 102 + gap]


def test_what_a_video_does_not_show_is_nan():
    def unmeasured(times, shapes):
        return {name for name, value in measured(times, shapes).items() if np.isnan(value)}

    times, shapes = smiling()
    assert unmeasured(times[35:], shapes[35:]) == {"time_to_peak"}
    assert unmeasured(times, shapes[[0] * len(times)]) == {"time_to_peak", "asymmetry"}
    for frames in (slice(1), slice(20), slice(None, None, 10)):
        assert unmeasured(times[frames], shapes[frames]) == set(MEASURES)
    assert unmeasured(times, shapes * np.nan) == set(MEASURES)


def test_measuring_needs_no_torch():
    subprocess.run([sys.executable, "-c", f"import sys, {measures.__name__}; exit('torch' in sys.modules)"], check=True)


def test_the_blinks_of_real_speakers_are_those_seen(real_data, landmarker_weights):
    recordings = open_corpus(real_data / "speakers/manifest.csv").describe_stills(()).recordings
    for recording, crops in crop_recordings(recordings, CropSettings(64)).crops.items():
        expected = pytest.approx(SEEN_BLINKS.get(recording.name, []), abs=3)
        assert measure_movement(crops).blinks.tolist() == expected, recording.name
