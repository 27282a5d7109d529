import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from data.clips import film, texture, write_video
from zoo_data.errors import InputError
from zoo_data.video import estimate_length, footage_files, read_frames
from zoo_data.video.container import Clock


def times(path, **options):
    return [frame.time for frame in read_frames(path, **options)]


def first_image(path, **options):
    return next(read_frames(path, **options)).image


def alike(one, other, within=12):
    return one.shape == other.shape and np.abs(one.astype(int) - other).mean() < within


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mp4", "libx264", {"sound_seconds": 4}),
        ("a.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mov", "libx264", {"pixels": "yuv420p10le"}),
        ("a.mkv", "libx264", {"sound_seconds": 4}),
        ("a.webm", "libvpx", {"live": "1"}),
        ("a.avi", "libx264", {}),
        ("a.avi", "mpeg4", {"codec_options": {"bf": "2"}}),
        ("a.flv", "flv", {}),
        ("a.wmv", "wmv2", {}),
        ("a.ts", "libx264", {}),
        ("a.mpg", "mpeg2video", {}),
        ("a.h264", "libx264", {}),
    ],
)
def test_every_frame_comes_in_order_with_its_time(tmp_path, name, codec, options):
    images = film()
    frames = list(read_frames(write_video(tmp_path / name, images, codec, **options)))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 25, abs=1e-3)
    assert all(alike(frame.image, image, 20) for frame, image in zip(frames, images, strict=True))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")])
def test_variable_frame_rate(tmp_path, name, codec):
    ticks = [0, 1, 2, 7, 12, 13, 60]
    assert times(write_video(tmp_path / name, film(7), codec, ticks=ticks)) == pytest.approx(np.array(ticks) / 25)


def test_edit_list_hides_the_frames_before_a_cut(tmp_path):
    path = write_video(tmp_path / "a.mp4", film(), ticks=range(-10, 20))
    assert estimate_length(path) == 30
    assert times(path) == pytest.approx(np.arange(20) / 25)
    assert alike(first_image(path), texture(10))


def test_fps_times_only_footage_without_timestamps(tmp_path):
    assert times(write_video(tmp_path / "a.h264", film(3)), fps=10) == pytest.approx([0, 0.1, 0.2])
    assert times(write_video(tmp_path / "a.mp4", film(3)), fps=10) == pytest.approx([0, 0.04, 0.08])


def test_clock_rises_through_missing_repeated_and_reset_stamps():
    clock = Clock(10)
    result = [clock.time(stamp) for stamp in [5, 5.1, 5.1, 5.3, None, 0, 0.1]]
    assert result == pytest.approx([0, 0.1, 0.101, 0.3, 0.4, 0.5, 0.6])


@pytest.mark.parametrize("reader", ["pyav", "decord"])
@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_mirror_metadata(tmp_path, turns, mirror, reader):
    if reader == "decord":
        pytest.importorskip("decord")
    path = write_video(
        tmp_path / "a.mp4",
        film(2),
        configure=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirror),
    )
    expected = np.rot90(texture(0), turns)
    assert alike(first_image(path, reader=reader), np.fliplr(expected) if mirror else expected)


def test_non_square_pixels_are_stretched_before_turning(tmp_path):
    def configure(stream):
        stream.codec_context.sample_aspect_ratio = 2
        stream.set_display_rotation(90)

    path = write_video(tmp_path / "a.mp4", film(2), configure=configure)
    assert alike(first_image(path), np.rot90(texture(0, 48, 128)))


@pytest.mark.parametrize("pixels", ["gray", "gray16le", "yuv420p"])
def test_grey_and_odd_sizes(tmp_path, pixels):
    grey = texture(0, 37, 51)[..., [0, 0, 0]]
    assert alike(first_image(write_video(tmp_path / "a.mkv", [grey], "ffv1", pixels=pixels)), grey, 3)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mpeg4")])
def test_tags_in_another_encoding(tmp_path, name, codec):
    def configure(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = stream.metadata["handler_name"] = "Seance"

    path = write_video(tmp_path / name, film(3), codec, configure=configure)
    assert b"Seance" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Seance", "Séance".encode("latin-1")))
    assert len(times(path)) == 3


def test_resolution_may_change(tmp_path):
    parts = [write_video(tmp_path / f"{side}.ts", [texture(0, side, side)] * 10) for side in (32, 64)]
    joined = tmp_path / "joined.ts"
    joined.write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_frames(joined))
    assert [len(frame.image) for frame in frames] == [32] * 10 + [64] * 10
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx")])
def test_stream_copy_may_begin_between_key_frames(tmp_path, name, codec):
    whole = write_video(tmp_path / name, [texture(0)] * 30, codec, codec_options={"g": "10", "bf": "0"})
    with av.open(whole) as source, av.open(tmp_path / f"cut-{name}", "w") as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in list(source.demux())[5:25]:
            packet.stream = stream
            cut.mux(packet)
    assert times(tmp_path / f"cut-{name}") == pytest.approx(np.arange(15) / 25)


def test_broadcast_may_begin_between_key_frames(tmp_path):
    path = write_video(tmp_path / "a.ts", film(), codec_options={"g": "10", "sc_threshold": "0"})
    path.write_bytes(path.read_bytes()[188 * 12 :])
    assert len(times(path)) == 20


@pytest.mark.parametrize("name", ["http:clip.mp4", "concat:a|b.mp4", "100%d é.mp4", "-.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "a.mp4", film(3)).rename(tmp_path / name)
    assert len(times(path.relative_to(tmp_path))) == 3


def test_folder_in_natural_order_without_clutter(tmp_path):
    folder = tmp_path / "séance 1"
    (folder / "more.png").mkdir(parents=True)
    names = ["frame1.png", "Frame2.PNG", "frame10.jpg"]
    for name, image in zip(names, film(3), strict=True):
        Image.fromarray(image[..., ::-1]).save(folder / name)
    for name in [".DS_Store", "._frame1.png", "Thumbs.db", "notes.txt"]:
        (folder / name).write_text("clutter")
    assert [file.name for file in footage_files(folder)] == names
    assert estimate_length(folder) == 3
    assert times(folder) == [0, 0.04, 0.08]
    assert times(folder, fps=10) == [0, 0.1, 0.2]
    assert np.array_equal(first_image(folder), texture(0))


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_image_is_turned_by_exif(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(texture(0)[..., ::-1]).save(tmp_path / name, exif=exif)
    assert alike(first_image(tmp_path / name), np.rot90(texture(0), -1))


def test_sixteen_bit_image_is_scaled(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.full((8, 8), 100 * 257, np.uint16))
    assert (first_image(tmp_path / "a.png") == 100).all()


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("form", ["folder", "stack", "video"])
def test_unused_high_bits_are_dropped_alike_from_all_frames(tmp_path, form, bits):
    images = [texture(0) // 8, texture(1), texture(2) // 8]
    deep = [np.rint(image / 255 * (2**bits - 1)).astype(np.uint16) for image in images]
    path = tmp_path / {"folder": "", "stack": "a.tif", "video": "a.mkv"}[form]
    if form == "folder":
        for number, image in enumerate(deep):
            cv2.imwrite(str(path / f"{number}.png"), image)
    elif form == "stack":
        cv2.imwritemulti(str(path), deep)
    else:
        write_video(path, deep, "ffv1", pixels="gbrp16le", codec_options={"g": "1"})
    assert all(alike(frame.image, image, 1) for frame, image in zip(read_frames(path), images, strict=True))


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.webp", "a.avif", "a.gif"])
def test_every_page_is_a_frame(tmp_path, name, monkeypatch):
    monkeypatch.setattr("zoo_data.video.stills.PIXELS_AT_ONCE", 3 * 48 * 64)
    first, *rest = (Image.fromarray(image[..., ::-1]) for image in film(4))
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=[100, 200, 100, 100])
    frames = list(read_frames(tmp_path / name, fps=5))
    expected = [0, 0.2, 0.4, 0.6] if name == "a.tif" else [0, 0.1, 0.3, 0.4]
    assert [frame.time for frame in frames] == pytest.approx(expected)
    assert all(alike(frame.image, image, 15) for frame, image in zip(frames, film(4), strict=True))
    assert estimate_length(tmp_path / name) == 4


@pytest.mark.parametrize(("name", "kind"), [("a.tif", "TIFF"), ("a.jpg", "MPO")])
def test_a_preview_is_no_frame(tmp_path, name, kind):
    preview = Image.fromarray(texture(0, 12, 16))
    Image.fromarray(texture(0)).save(tmp_path / name, kind, save_all=True, append_images=[preview])
    assert [frame.image.shape for frame in read_frames(tmp_path / name)] == [(48, 64, 3)]


def test_decord_agrees_with_pyav(tmp_path):
    pytest.importorskip("decord")
    path = write_video(tmp_path / "é.mp4", film())
    for ours, theirs in zip(read_frames(path), read_frames(path, reader="decord"), strict=True):
        assert theirs.time == pytest.approx(ours.time, abs=1e-4)
        assert alike(ours.image, theirs.image, 4)


def test_missing_decord_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "decord", None)
    with pytest.raises(InputError, match=r"\[decord\]"):
        times(write_video(tmp_path / "a.mp4", film(2)), reader="decord")


def test_workers_need_no_heavy_imports():
    code = "import sys, zoo_data.faces; assert not {'torch', 'lightning', 'decord'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
