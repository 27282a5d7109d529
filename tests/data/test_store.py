import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

from data.clips import film, write_video
from data.damage import flipped
from zoo_data.corpora import SyntheticFaces
from zoo_data.corpus import Recording
from zoo_data.errors import VideoError
from zoo_data.faces import CropSettings, FaceCrop, Flag, crop_footage
from zoo_data.store.crops import Crops, write_crops
from zoo_data.store.filling import prepare_crops
from zoo_data.system.cache import cached_array

SMALL = CropSettings(32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def recording(tmp_path):
    return Recording("a", "a", write_video(tmp_path / "a.mp4", film()), "cropped")


def prepare(recording, settings=SMALL):
    return prepare_crops([recording], settings)[0]


def test_crops_come_back_in_any_order(recording):
    made = list(crop_footage(recording.footage, "cropped", SMALL))
    crops = prepare(recording)
    assert crops.times.tolist() == [crop.time for crop in made]
    for frame, image in zip([7, 0, 7], crops.read(np.array([7, 0, 7])), strict=True):
        assert np.abs(image.astype(int) - made[frame].image).mean() < 15
        assert np.abs(image.astype(int) - made[frame + 1].image).mean() > 30


def test_the_store_survives_a_move_of_both_cache_and_videos(recording, cache, tmp_path, monkeypatch):
    name = prepare(recording).path.name
    moved = shutil.copytree(cache, tmp_path / "elsewhere") / "crops" / name
    written = moved.stat().st_ino
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "elsewhere"))
    renamed = recording.footage.rename(tmp_path / "renamed.mp4")
    assert prepare(replace(recording, footage=renamed)).path == moved
    assert moved.stat().st_ino == written


def test_other_settings_or_content_never_reuse_crops(recording, monkeypatch):
    monkeypatch.setattr("zoo_data.system.cache.REMEMBER_ABOVE_BYTES", 0)
    assert len(prepare(recording)) == 30
    assert prepare(recording, CropSettings(40)).read(np.arange(1)).shape == (1, 40, 40, 3)
    write_video(recording.footage, film(12))
    assert len(prepare(recording)) == 12


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_the_owner_can_read_the_store(recording, cache):
    prepare(recording)
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [cache, *cache.rglob("*")])


def test_flags_are_kept_and_checked_and_need_no_room_where_there_are_none(tmp_path):
    path, flags = tmp_path / "a.crops", [Flag.NONE, Flag.OTHER_FACE | Flag.DARK, Flag.DAMAGED]
    write_crops(path, map(FaceCrop.missing, range(3)))
    assert path.stat().st_size == 3 * 80 + 16 and not Crops.open(path, 32).flags.any()
    write_crops(path, map(FaceCrop.missing, range(3), flags))
    assert Crops.open(path, 32).flags.tolist() == flags
    path.write_bytes(flipped(path.read_bytes(), 0))
    assert Crops.open(path, 32) is None


def test_a_failed_write_leaves_nothing(recording, tmp_path):
    def failing():
        yield from crop_footage(recording.footage, "cropped", SMALL)
        raise OSError

    with pytest.raises(OSError):
        write_crops(tmp_path / "a.crops", failing())
    assert not list(tmp_path.glob("a.crops*"))


def test_a_cut_damaged_or_deleted_file_is_made_again(recording, cache):
    path = prepare(recording).path
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert prepare(recording).path.read_bytes() == whole
    crops, frames = prepare(recording), np.arange(30)
    images = crops.read(frames)
    for spoil in (lambda: path.write_bytes(whole[:700] + bytes(20) + whole[720:]), lambda: shutil.rmtree(cache)):
        spoil()
        with ThreadPoolExecutor(3) as threads:
            assert all(np.array_equal(own, images) for own in threads.map(crops.read, [frames] * 3))
        assert path.read_bytes() == whole


def test_a_video_that_is_replaced_while_in_use_leaves_no_crops_under_the_old_name(recording, cache, monkeypatch):
    def replaced_first(footage, *options):
        write_video(footage, film(12))
        return crop_footage(footage, *options)

    monkeypatch.setattr("zoo_data.store.filling.crop_footage", replaced_first)
    assert "has changed" in str(prepare(recording))
    assert not list(cache.rglob("*.crops"))


def test_no_flipped_bit_passes_in_a_cached_array(cache):
    array = np.arange(1000)
    cached_array("arrays", "key", array.copy)
    (path,) = (cache / "arrays").iterdir()
    whole = path.read_bytes()
    for place in [*range(200), *range(len(whole) - 90, len(whole))]:
        path.write_bytes(flipped(whole, place))
        assert np.array_equal(cached_array("arrays", "key", array.copy), array)


def test_a_damaged_fingerprint_never_passes_one_video_off_as_another(recording, cache, tmp_path, monkeypatch):
    monkeypatch.setattr("zoo_data.system.cache.REMEMBER_ABOVE_BYTES", 0)
    both = [recording, replace(recording, footage=write_video(tmp_path / "b.mp4", film(12)))]
    for _ in range(2):
        assert [len(prepare(own)) for own in both] == [30, 12]
        for note in (cache / "fingerprints").iterdir():
            note.write_bytes(bytes(note.stat().st_size))  # as a power cut may leave it


def test_bad_videos_do_not_stop_the_others(recording, tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    bad = [replace(recording, footage=tmp_path / name) for name in ("text.mp4", "missing.mp4")]
    text, missing, good = prepare_crops([*bad, recording], SMALL)
    assert isinstance(text, VideoError) and "text.mp4" in str(text)
    assert isinstance(missing, VideoError) and "missing.mp4" in str(missing)
    assert len(good) == 30


def test_several_processes_fill_one_store_from_a_script_without_a_main_guard(cache, tmp_path):
    script = tmp_path / "fill.py"
    script.write_text(
        "from zoo_data.corpora import SyntheticFaces\n"
        "from zoo_data.faces import CropSettings\n"
        "from zoo_data.store.filling import prepare_crops\n"
        "faces = SyntheticFaces(people=4, seconds=2).describe().recordings\n"
        "print(sum(len(crops.read(range(len(crops)))) for crops in prepare_crops(faces, CropSettings(32))))\n"
    )
    processes = [subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) for _ in range(2)]
    frames = sum(r.footage.length for r in SyntheticFaces(people=4, seconds=2).describe().recordings)
    assert [int(process.communicate(timeout=120)[0]) for process in processes] == [frames, frames]
    assert len(list(cache.rglob("*.crops"))) == 16
    assert not list(cache.rglob("*.part"))


def test_biovid_would_fit_in_25_gb(real_data, detector_weights):
    clips = [real_data / "videos/bbaf2n.mpg", *sorted(real_data.glob("london_faces/smiling/*.jpg"))[:5]]
    for crops in prepare_crops([Recording("a", "a", clip) for clip in clips], CropSettings(224)):
        assert crops.has_face.all()
        assert crops.path.stat().st_size / len(crops) * 1_200_000 < 25e9


def test_a_corpus_gives_a_tiff_stack_its_frame_rate(tmp_path):
    cv2.imwritemulti(str(tmp_path / "a.tif"), film(3))
    crops = prepare(Recording("a", "a", tmp_path / "a.tif", "cropped", fps=10))
    assert crops.times == pytest.approx([0, 0.1, 0.2])
