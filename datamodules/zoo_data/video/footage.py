"""Pick the way to read a path."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from natsort import natsorted, ns

from zoo_data.errors import InputError, VideoError
from zoo_data.video.container import count_frames, decode, decode_with_decord, key_frames
from zoo_data.video.frame import DEFAULT_FPS, Frame
from zoo_data.video.stills import count_pages, is_image, read_stills

Reader = Literal["pyav", "decord"]
OVERVIEW_PICTURES, OVERVIEW_STRIDE = 12, 100


def footage_files(path: Path) -> list[Path]:
    """The file itself, or a folder's frames in natural order."""
    try:
        if path.is_file():
            return [path]
        if not path.is_dir():
            raise VideoError(f"{path} does not exist, or is no ordinary file. Check the path.")
        images = [file for file in path.iterdir() if is_image(file) and not file.name.startswith(".")]
    except OSError as error:
        raise VideoError(f"{path} cannot be read ({error.strerror}). Check the path and its permissions.") from error
    if not images:
        raise VideoError(f"{path} is a folder without images. Name a video or the folder that holds the frames.")
    return natsorted(sorted(images), key=lambda file: file.stem, alg=ns.IGNORECASE)


def read_frames(path: Path, *, reader: Reader = "pyav", fps: float | None = None) -> Generator[Frame, None, None]:
    """Every frame, in order. `fps` times footage that has no timestamps of its own."""
    files = footage_files(path)
    if is_image(files[0]):
        yield from read_stills(files, fps or DEFAULT_FPS)
    elif reader == "decord":
        require_reader(reader)
        yield from decode_with_decord(path)
    else:
        yield from decode(path, fps)


def estimate_length(path: Path) -> int:
    """About how many frames there are, by the header. It is 0 where that cannot be told."""
    try:
        files = footage_files(path)
        if not is_image(files[0]):
            return count_frames(path)
        return len(files) if len(files) > 1 else count_pages(files[0])
    except VideoError:
        return 0  # reading the frames will report it


@dataclass
class Overview:
    """What can be known of all the footage without decoding it all."""

    path: Path

    @cached_property
    def length(self) -> int:
        return estimate_length(self.path)

    def pictures(self, start: int) -> Iterator[tuple[int, Frame]]:
        """A few frames from number `start` on, with about their numbers. There may be none."""
        files, stride = footage_files(self.path), max(self.length // OVERVIEW_PICTURES, OVERVIEW_STRIDE)
        start = max(start, stride)
        if not is_image(files[0]):
            yield from key_frames(self.path, start, stride)
        for number in range(start, len(files), stride):
            with suppress(VideoError):  # damage is reported when all frames are read
                yield number, next(read_stills([files[number]], DEFAULT_FPS))


def require_reader(reader: Reader) -> None:
    if reader == "decord" and find_spec("decord") is None:
        raise InputError('The decord reader is an extra. Run pip install ".[decord]", or use --data.reader pyav.')
