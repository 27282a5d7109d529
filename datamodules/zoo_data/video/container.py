"""Video files, decoded by PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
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
from zoo_data.video.frame import DEFAULT_FPS, Frame, check_size
from zoo_data.video.integrity import check_structure, damaged

# FFmpeg would draw any text file as a film.
TEXT_FORMATS = {"tty", "bin", "adf", "idf", "xbin"}
# These may be joined or entered anywhere, so a broken packet alone proves nothing.
BROADCAST_FORMATS = {"mpegts", "mpeg", "mpegvideo", "h264", "hevc"}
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

    def time(self, stamp: float | None) -> float:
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
    check_structure(path)
    reformatter = VideoReformatter()  # shared, because setting one up costs more than using it

    def render(picture: av.VideoFrame, display: Display) -> np.ndarray:
        return display.show(reformatter.reformat(picture, format="bgr24", threads=1).to_ndarray())

    with open_video(path) as (container, stream):
        untimed = bool(container.format.flags & NO_TIMESTAMPS)
        clock = Clock(fps if fps and untimed else frame_rate(stream))
        display = None
        for picture in pictures(path, container, stream):
            display = display or Display.of(stream, picture)
            check_size(path, display.square_width(picture.width), picture.height)
            # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
            ticks = None if untimed else picture.dts if container.format.name == "avi" else picture.pts
            stamp = None if ticks is None or not stream.time_base else float(ticks * stream.time_base)
            yield Frame(clock.time(stamp), partial(render, picture, display))


def pictures(path: Path, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    if decoder.width * decoder.height > THREADED_PIXELS:
        decoder.thread_type = "AUTO"
    else:
        decoder.thread_count = 1
    broadcast = container.format.name in BROADCAST_FORMATS
    # AVI's demuxer steps over damage without a word, but its index lists every packet.
    listed = len(stream.index_entries) if container.format.name == "avi" else 0
    packets = frames = key_frames = 0
    for packet in container.demux(stream):
        if packet.is_corrupt and not broadcast:
            raise damaged(path, f"frame {frames} is incomplete")
        if not packet.size and packet.dts is not None:
            continue  # stands for a repeated frame, but would tell the decoder that the stream is over
        packets += bool(packet.size)
        key_frames += packet.is_keyframe
        try:
            decoded = stream.decode(packet)
        except av.FFmpegError as error:
            if not frames and (broadcast or not key_frames):
                continue  # the recording begins between key frames
            raise damaged(path, f"decoding fails near frame {frames}") from error
        for picture in decoded:
            if picture.is_corrupt:
                raise damaged(path, f"frame {frames} decodes with errors")
            frames += 1
            yield picture
    if packets < listed:
        raise damaged(path, f"it holds {packets} of its {listed} frames")
    if not frames:
        raise damaged(path, "no frame can be decoded")
