import wave

import numpy as np
import pytest
from PIL import Image

from data.clips import film, texture, write_video
from zoo_data.errors import VideoError
from zoo_data.video import MAX_SIDE, estimate_length, read_frames

CONTAINERS = [
    ("a.mp4", "libx264", {}),
    ("a.mp4", "libx264", {"movflags": "faststart"}),
    ("a.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
    ("a.mkv", "libx264", {}),
    ("a.webm", "libvpx", {}),
    ("a.webm", "libvpx", {"live": "1"}),
    ("a.avi", "mpeg4", {}),
    ("a.flv", "flv", {}),
    ("a.wmv", "wmv2", {}),
    ("a.mpg", "mpeg2video", {}),
    ("a.ts", "libx264", {}),
]


def refusal(path):
    with pytest.raises(VideoError) as caught:
        list(read_frames(path))
    assert path.name in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_cut_file(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, film(), codec, **options)
    whole = path.read_bytes()
    for share in (0.5, 0.8):
        path.write_bytes(whole[: int(share * len(whole)) + 1])
        assert "truncated" in refusal(path)


@pytest.mark.parametrize(("name", "codec", "options"), [case for case in CONTAINERS if case[0] != "a.wmv"])
def test_hole_in_the_middle(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, film(60), codec, **options)
    data = np.fromfile(path, np.uint8)
    data[len(data) * 4 // 10 : len(data) * 6 // 10] = 0
    data.tofile(path)
    assert "corrupt" in refusal(path)


def test_damage_is_noticed_by_a_threaded_decoder(tmp_path):
    images = [texture(seed, 720, 960) for seed in range(6)]
    path = write_video(tmp_path / "a.mp4", images, codec_options={"preset": "ultrafast"})
    data = np.fromfile(path, np.uint8)
    data[len(data) // 2 + 500 :][:200] = 0
    data.tofile(path)
    assert "corrupt" in refusal(path)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")])
@pytest.mark.parametrize("trailer", [bytes(100), b"camera notes" * 9, b"\xa3\x4f\xff"])
def test_bytes_after_the_end_are_no_damage(tmp_path, name, codec, trailer):
    path = write_video(tmp_path / name, film(5), codec)
    path.write_bytes(path.read_bytes() + trailer)
    assert len(list(read_frames(path))) == 5


def test_missing_and_empty(tmp_path):
    assert "does not exist" in refusal(tmp_path / "a.mp4")
    assert estimate_length(tmp_path / "a.mp4") == 0
    assert "without images" in refusal(tmp_path)
    (tmp_path / "a.mp4").touch()
    assert "empty" in refusal(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.txt", "a.csv", "a.png"])
def test_text_is_no_video(tmp_path, name):
    (tmp_path / name).write_text("video,subject\n" * 500)
    refusal(tmp_path / name)


def test_sound_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    assert "no video stream" in refusal(tmp_path / "a.wav")


def test_playlist_opens_no_other_file(tmp_path):
    write_video(tmp_path / "other.mp4", film(3))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    refusal(tmp_path / "list.mp4")


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_cut_image(tmp_path, name):
    path = tmp_path / name
    Image.fromarray(texture(0, 200, 200)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in refusal(path)


def test_frames_above_8k(tmp_path):
    wide = np.zeros((16, MAX_SIDE + 16, 3), np.uint8)
    Image.fromarray(wide).save(tmp_path / "a.png")
    assert "limit" in refusal(tmp_path / "a.png")
    assert "limit" in refusal(write_video(tmp_path / "a.mkv", [wide], "ffv1"))
