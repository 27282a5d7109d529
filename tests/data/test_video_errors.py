import wave

import cv2
import numpy as np
import pytest
from PIL import Image

from data.clips import film, texture, write_video
from zoo_data.errors import VideoError
from zoo_data.video import estimate_length, read_frames
from zoo_data.video.frame import MAX_SIDE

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


def panning(length=100):
    grain = np.random.default_rng(0).integers(0, 60, (100, 225, 3), np.uint8)
    view = cv2.add(texture(1, 400, 900), cv2.resize(grain, (900, 400)))
    return [view[n : n + 96, 3 * n : 3 * n + 128] for n in range(length)]


def overwrite(path, start, end):
    data = np.fromfile(path, np.uint8)
    data[int(start * len(data)) : int(end * len(data))] = 0
    data.tofile(path)


def gap(path, clean):
    """The damaged frames' numbers. All others must be just as in the clean file."""
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx([frame.time for frame in clean], abs=2e-3)
    for frame, original in zip(frames, clean, strict=True):
        assert np.array_equal(frame.image, 0 * original.image if frame.damaged else original.image)
    return [number for number, frame in enumerate(frames) if frame.damaged]


EVERY_20 = {"g": "20", "sc_threshold": "0"}


@pytest.mark.parametrize(
    ("name", "codec", "codec_options"),
    [
        *((name, "libx264", EVERY_20) for name in ("a.mp4", "a.mkv", "a.flv", "a.ts")),
        ("a.webm", "libvpx", {"g": "20"}),
        ("a.mpg", "mpeg2video", {"g": "20", "bf": "2"}),
    ],
)
def test_a_hole_is_a_gap_that_shifts_no_other_frame(tmp_path, name, codec, codec_options):
    path = write_video(tmp_path / name, panning(), codec, codec_options=codec_options)
    clean = list(read_frames(path))
    overwrite(path, 0.45, 0.55)
    lost = gap(path, clean)
    assert lost and lost[0] > 20 and lost[-1] < 80


@pytest.mark.parametrize("b_frames", ["0", "3"])
def test_lost_network_packets_are_a_gap_up_to_the_next_key_frame(tmp_path, b_frames):
    path = write_video(tmp_path / "a.ts", panning(), codec_options=EVERY_20 | {"bf": b_frames})
    clean, whole = list(read_frames(path)), path.read_bytes()
    start = len(whole) // 2 // 188 * 188
    path.write_bytes(whole[:start] + whole[start + 8 * 188 :])
    lost = gap(path, clean)
    assert lost == list(range(lost[0], 60)) and lost[0] >= 40


def test_damage_keeps_a_variable_frame_rate(tmp_path):
    ticks = np.cumsum(np.arange(100) % 3 + 1).tolist()
    path = write_video(tmp_path / "a.mp4", panning(), ticks=ticks, codec_options=EVERY_20)
    clean = list(read_frames(path))
    overwrite(path, 0.45, 0.5)
    assert gap(path, clean)


def test_damage_is_noticed_by_a_threaded_decoder(tmp_path):
    images = [texture(seed, 720, 960) for seed in range(6)]
    path = write_video(tmp_path / "a.mp4", images, codec_options={"preset": "ultrafast"})
    clean = list(read_frames(path))
    overwrite(path, 0.6, 0.62)
    assert gap(path, clean)[-1] == 5


@pytest.mark.parametrize(
    ("name", "codec", "start", "end"),
    [("a.mkv", "libx264", 0.5, 1), ("a.avi", "mpeg4", 0.4, 0.6)],
    ids=["the end is lost", "later times are shifted"],
)
def test_damage_after_which_frames_cannot_be_numbered_is_refused(tmp_path, name, codec, start, end):
    path = write_video(tmp_path / name, film(60), codec)
    overwrite(path, start, end)
    assert "corrupt" in refusal(path)


def test_a_file_without_a_sound_frame_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4", film(), movflags="faststart")
    overwrite(path, (path.read_bytes().index(b"mdat") + 5) / path.stat().st_size, 1)
    assert "no frame can be decoded" in refusal(path)


@pytest.mark.parametrize("broken", [0, 2, 4])
def test_a_broken_image_in_a_folder_is_a_gap(tmp_path, broken):
    for number, image in enumerate(film(5)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
    clean = list(read_frames(tmp_path))
    (tmp_path / f"{broken}.png").write_bytes(b"")
    assert gap(tmp_path, clean) == [broken]


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.webp"])
def test_cut_stack(tmp_path, name):
    first, *rest = map(Image.fromarray, film(10))
    first.save(path := tmp_path / name, save_all=True, append_images=rest)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "export it again" in refusal(path)


def test_a_colour_matrix_that_ffmpeg_cannot_convert(tmp_path):
    path = write_video(tmp_path / "a.mp4", film(2), codec_options={"x264-params": "colormatrix=YCgCo"})
    with pytest.raises(VideoError, match=r"a\.mp4.*YCgCo"):
        [frame.image for frame in read_frames(path)]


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
