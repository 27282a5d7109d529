"""Pick the way to read a path."""

from collections.abc import Generator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from natsort import natsorted, ns

from zoo_data.errors import InputError, VideoError
from zoo_data.video.container import count_frames, decode
from zoo_data.video.decord_reader import decode_with_decord
from zoo_data.video.frame import DEFAULT_FPS, Frame
from zoo_data.video.stills import is_image, read_stills

Reader = Literal["pyav", "decord"]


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
        return len(files) if is_image(files[0]) else count_frames(path)
    except VideoError:
        return 0  # reading the frames will report it


def require_reader(reader: Reader) -> None:
    if reader == "decord" and find_spec("decord") is None:
        raise InputError('The decord reader is an extra. Run pip install ".[decord]", or use --data.reader pyav.')
