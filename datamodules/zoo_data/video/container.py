"""Video files, decoded by PyAV or decord."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from zoo_data.errors import VideoError
from zoo_data.video.damage import SoundPictures
from zoo_data.video.frame import DEFAULT_FPS, SAMPLES, Frame, bits_used, check_size, to_8_bits
from zoo_data.video.integrity import check_structure, damaged

# FFmpeg would draw any text file as a film.
TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}
NO_TIMESTAMPS = 0x80  # FFmpeg's flag for raw streams
THREADED_PIXELS = 500_000  # smaller frames decode faster than faces are found in them
# PyAV 18 refuses a file whose tags are not UTF-8 unless told otherwise. Later versions accept it and lack the option.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True)
class Display:
    """How the container says that its stored pictures are to be shown."""

    pixel_aspect: float
    transpose: bool
    flip_x: bool
    flip_y: bool

    @classmethod
    def of(cls, stream: av.VideoStream, picture: av.VideoFrame) -> "Display":
        matrix = picture.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32, 5).tolist()
        transpose = abs(b) > abs(a)
        x_sign, y_sign = (c, b) if transpose else (a, d)
        return cls(float(stream.sample_aspect_ratio or 1), transpose, x_sign < 0, y_sign < 0)

    def square_width(self, width: int) -> int:
        return max(1, round(width * self.pixel_aspect))

    def show(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        if self.square_width(width) != width:
            image = cv2.resize(image, (self.square_width(width), height))
        if self.transpose:
            image = cv2.transpose(image)
        if self.flip_x or self.flip_y:
            image = cv2.flip(image, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return np.ascontiguousarray(image)


class Clock:
    """Makes stamps that may be missing, repeated or reset into times that rise from 0."""

    def __init__(self, fps: float) -> None:
        self.step = 1 / fps
        self.origin: float | None = None
        self.last = -self.step
        self.frames = 0

    @property
    def stamp(self) -> float | None:
        """The last frame's, as mended."""
        return None if self.origin is None else self.origin + self.last

    @property
    def usual_step(self) -> float:
        """The frames so far tell it better than a header, unless they are few."""
        return self.last / (self.frames - 1) if self.frames > 25 else self.step

    def time(self, stamp: float | None) -> float:
        self.frames += 1
        if stamp is None:
            self.last += self.step
        else:
            if self.origin is None or stamp - self.origin < self.last - 4 * self.step:
                self.origin = stamp - (self.last + self.step)  # the start, or recordings joined end to end
            time = stamp - self.origin
            self.last = time if time > self.last + 1e-6 else self.last + self.step / 100
        return round(self.last, 9)


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    # FFmpeg gets an open file and no protocols, so neither a name nor a playlist can lead it elsewhere.
    options = {"protocol_whitelist": "none", "pattern_type": "none"}
    try:
        if not path.stat().st_size:
            raise VideoError(f"{path} is empty. Copy or export it again.")
        with path.open("rb") as file, av.open(file, "r", options=options, **ANY_METADATA) as container:
            films = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
            if not films or container.format.name in TEXT_FORMATS:
                raise VideoError(f"{path} has no video stream. Name a video, a folder of frames or an image.")
            best = container.streams.best("video")
            stream = next((film for film in films if film is best), films[0])
            if stream.codec_context is None:
                raise VideoError(f"{path} uses a codec that FFmpeg cannot decode. Export it as H.264.")
            check_size(path, stream.codec_context.width, stream.codec_context.height)
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        raise VideoError(
            f"{path} cannot be read as a video ({error.strerror}). Check that it plays, or export it again."
        ) from error


def count_frames(path: Path) -> int:
    with open_video(path) as (container, stream):
        return stream.frames or round((container.duration or 0) / av.time_base * frame_rate(stream))


def frame_rate(stream: av.VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or DEFAULT_FPS)


def decode(path: Path, fps: float | None = None) -> Iterator[Frame]:
    holes = check_structure(path)
    with open_video(path) as (container, stream):
        decoder = stream.codec_context
        if decoder.width * decoder.height > THREADED_PIXELS:
            decoder.thread_type = "AUTO"
        else:
            decoder.thread_count = 1
        untimed = bool(container.format.flags & NO_TIMESTAMPS)
        clock = Clock(fps if fps and untimed else frame_rate(stream))
        pictures = SoundPictures(path, container, stream, frame_rate(stream), holes)
        renderer, interrupted = Renderer(path, stream), False

        def lost(before: float | None) -> Iterator[Frame]:
            if untimed:
                raise damaged(path, "some frames are broken, and it has no timestamps to count them by")
            for stamp in pictures.missing(clock.stamp, before, clock.usual_step):
                yield Frame.lost(clock.time(stamp), renderer.shape)

        for picture in pictures:
            if picture is None:
                interrupted = True
                continue
            render, stamp = renderer.prepare(picture), None if untimed else pictures.seconds(picture)
            if interrupted and (stamp is not None or untimed):
                yield from lost(stamp)
                interrupted = False
            yield Frame(clock.time(stamp), render)
            pictures.forget(math.inf if clock.stamp is None else clock.stamp)
        if not renderer.shape:
            raise damaged(path, "no frame can be decoded")
        if interrupted:
            yield from lost(None)


def key_frames(path: Path, start: int, stride: int) -> Iterator[tuple[int, Frame]]:
    """Key frames at least `stride` apart, with about their numbers but no times. No other frame is decoded."""
    with open_video(path) as (container, stream):
        renderer = Renderer(path, stream)
        for number, picture in _key_pictures(container, stream, start, stride):
            yield number, Frame(math.nan, renderer.prepare(picture))


def _key_pictures(
    container: InputContainer, stream: av.VideoStream, due: int, stride: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    decoder = stream.codec_context
    decoder.thread_count = 1
    for number, packet in enumerate(container.demux(stream)):
        if number >= due and packet.is_keyframe and packet.size:
            due = number + stride
            with suppress(av.FFmpegError):  # damage is reported when all frames are read
                yield from ((number, picture) for picture in [*decoder.decode(packet), *decoder.decode(None)])
            decoder.flush_buffers()


class Renderer:
    """Turns one stream's pictures into upright 8-bit BGR."""

    def __init__(self, path: Path, stream: av.VideoStream) -> None:
        self.path, self.stream = path, stream
        self.shape: tuple[int, ...] = ()  # of the last picture, upright
        self._display: Display | None = None
        self._bits = 16
        self._reformatter = VideoReformatter()  # shared, because setting one up costs more than using it

    def prepare(self, picture: av.VideoFrame) -> Callable[[], np.ndarray]:
        if self._display is None:
            self._display, self._bits = Display.of(self.stream, picture), self._bits_used(picture.format)
        shape = picture.height, self._display.square_width(picture.width)
        check_size(self.path, *shape[::-1])
        self.shape = shape[::-1] if self._display.transpose else shape
        return partial(self._render, picture, self._display)

    def _render(self, picture: av.VideoFrame, display: Display) -> np.ndarray:
        if self._bits == 16:
            return display.show(self._convert(picture, "bgr24"))
        return display.show(to_8_bits(self._convert(picture, "bgr48le"), self._bits))

    def _convert(self, picture: av.VideoFrame, pixels: str) -> np.ndarray:
        try:
            return self._reformatter.reformat(picture, format=pixels, threads=1).to_ndarray()
        except av.FFmpegError as error:
            raise VideoError(
                f"{self.path} stores its colours in a way that FFmpeg cannot convert, such as YCgCo. "
                "Export it with the usual BT.709 colours."
            ) from error

    def _bits_used(self, pixels: av.VideoFormat) -> int:
        # Only raw camera data leaves bits unused. YUV is always scaled to its whole range.
        if pixels.components[0].bits <= 8 or not (pixels.is_rgb or len(pixels.components) == 1):
            return 16
        with open_video(self.path) as (container, stream):
            samples = _key_pictures(container, stream, 0, max(count_frames(self.path) // SAMPLES, 1))
            return bits_used(self._convert(picture, "bgr48le") for _, picture in samples)


def decode_with_decord(path: Path) -> Iterator[Frame]:
    """For labels whose frames were numbered by it."""
    import decord

    if check_structure(path):
        raise damaged(path, "part of it is overwritten, which only --data.reader pyav can step over")
    with open_video(path) as (container, stream):
        clock = Clock(frame_rate(stream))
        if (first := next(iter(SoundPictures(path, container, stream, frame_rate(stream), False)), None)) is None:
            raise damaged(path, "its first frame cannot be decoded")
        display, turns = Display.of(stream, first), round(first.rotation / 90)

    def render(rgb: np.ndarray) -> np.ndarray:
        # decord passes the padding of narrow rows off as a fourth channel.
        height, width = rgb.shape[:2]
        rgb = rgb.reshape(height, -1)[:, : 3 * width].reshape(height, width, 3)
        # It turns frames but ignores mirroring and the pixels' shape, so go back to the stored picture.
        return display.show(np.ascontiguousarray(np.rot90(rgb, -turns)[..., ::-1]))

    try:
        video = decord.VideoReader(str(path.resolve()))  # absolute, so that it cannot pass for a URL
        for number in range(len(video)):
            rgb = video.next().asnumpy()  # in order: its seeking is unreliable
            yield Frame(clock.time(float(video.get_frame_timestamp(number)[0])), partial(render, rgb))
    except (decord.DECORDError, RuntimeError, StopIteration) as error:
        raise VideoError(f"decord cannot decode {path}. Use --data.reader pyav.") from error
