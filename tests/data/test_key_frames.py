import numpy as np
import pytest

from posed_faces import acted, stored
from zoo_data.corpora.synthetic import SyntheticFaces
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings
from zoo_data.key_frames import find_key_frames
from zoo_data.movement import flow
from zoo_data.store.cropped import crop_recordings


@pytest.fixture(scope="module")
def smile():
    return acted()


def assert_phases(seconds):
    """As in `ONCE`: the onset from 1 to 1.4 s, and the offset from 2.2 to 2.6 s."""
    neutral, onset, apex, offset, neutral_again = seconds
    assert 0 <= neutral < 1.1 <= onset <= 1.35 and 1.5 < apex < 2.1 and 2.25 <= offset <= 2.5 < neutral_again


def test_the_apex_of_the_synthetic_tasks_is_found():
    recordings = SyntheticFaces("tasks", people=2).describe().recordings
    for recording, crops in crop_recordings(recordings, CropSettings(64)).crops.items():
        assert find_key_frames(crops)[2] in recording.footage.apex()


@pytest.mark.parametrize(("size", "fps"), [(48, 15), (128, 10), (64, 50)])
def test_size_and_frame_rate_do_not_matter(size, fps):
    assert_phases(find_key_frames(stored(acted(size=size, fps=fps), fps)) / fps)


@pytest.mark.parametrize("task", ["anger", "wink_left"])
def test_blinks_are_neither_the_expression_nor_key_frames(task):
    blinks = np.array([0.6, 1.8, 3.4])
    seconds = find_key_frames(stored(acted(task=task, strength=0.5, blinks=blinks))) / 15
    assert_phases(seconds)
    assert abs(seconds[:, None] - blinks).min() > 0.1


def test_faceless_frames_are_passed_over(smile):
    missing = {*range(5), *range(24, 30), *range(50, 60)}
    frames = find_key_frames(stored([None if frame in missing else image for frame, image in enumerate(smile)]))
    assert_phases(frames / 15)
    assert not missing & set(frames)


@pytest.mark.parametrize(("first", "stop"), [(24, 60), (0, 27)])
def test_a_video_may_start_or_end_during_the_expression(smile, first, stop):
    frames = first + find_key_frames(stored(smile[first:stop]))
    assert 21 <= frames[2] <= 33
    assert frames[0] <= 16 if first < 15 else frames[4] >= 38


def test_the_lids_tell_rest_from_an_expression_that_is_held_to_the_end():
    neutral, _, apex, *_ = find_key_frames(stored(acted({0.6: 0, 1: 1, 3: 1}, "wink_right"))) / 15
    assert neutral < 0.7 and apex >= 1


def test_of_repeated_expressions_one_whole_one_is_taken(smile):
    frames = find_key_frames(stored(smile[27:] + smile + smile))
    assert_phases((frames - 33) % 60 / 15)
    assert frames[0] > 12 and frames[4] - frames[0] < 60


@pytest.mark.parametrize("length", [1, 2, 3, 7, 30])
def test_short_and_frozen_videos_still_give_five_frames_in_order(smile, length):
    for images in (smile[15:][:length], smile[:1] * length, [np.full_like(smile[0], 128)] * length):
        frames = find_key_frames(stored([None, *images, None]))
        assert len(frames) == 5 and frames[0] >= 1 and frames[-1] <= length and (np.diff(frames) >= 0).all()


def test_a_video_with_no_face_is_refused():
    with pytest.raises(InputError, match="no face"):
        find_key_frames(stored([None] * 3))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-900], lambda data: b"\xff" * 9 + data[9:]])
def test_flow_is_computed_once_and_again_after_damage(smile, tmp_path, monkeypatch, damage):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path))
    crops = stored(smile[10:25])
    first = flow.changes_in(crops).flow
    (file,) = (tmp_path / "movement").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert np.array_equal(flow.changes_in(crops).flow, first)
    crops.path.unlink()
    assert np.array_equal(flow.changes_in(crops).flow, first)
