"""Image files as frames: one each, or all the pages of a stack or an animation."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from zoo_data.errors import VideoError
from zoo_data.video.frame import MAX_SIDE, SAMPLES, Frame, bits_used, check_size, to_8_bits

# HEIC is listed in order to be refused: FFmpeg would read one tile of it as a video.
SUFFIXES = {".avif", ".bmp", ".heic", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
ANIMATED = {"AVIF", "PNG", "WEBP"}  # a JPEG's further pictures are previews or depth maps
FULL_DEPTH = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH  # OpenCV keeps 16 bits, where Pillow drops or clips them
PIXELS_AT_ONCE = 20_000_000  # OpenCV walks a stack from its first page at every call

Page = tuple[np.ndarray, Fraction]  # BGR in 8 or 16 bits, and the seconds for which it shows (0 if the file is silent)


class _Broken(VideoError):
    pass


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def count_pages(path: Path) -> int:
    with _opened(path) as header:
        return _count(header)


def read_stills(files: list[Path], fps: float) -> Iterator[Frame]:
    """A broken file among sound ones is one damaged frame."""
    bits = cache(lambda: bits_used(image for image in _samples(files) if image.dtype == np.uint16))
    time, step = Fraction(0), 1 / Fraction(fps)
    broken, shape, failure = 0, None, None

    def damaged() -> Iterator[Frame]:
        nonlocal time, broken
        while shape and broken:
            yield Frame.lost(float(time), shape)
            time, broken = time + step, broken - 1

    for file in files:
        pages = 0
        try:
            for image, seconds in _pages(file):
                shape, pages = image.shape[:2], pages + 1
                yield from damaged()
                deep = image.dtype == np.uint16
                yield Frame(float(time), partial(to_8_bits, image, bits()) if deep else partial(np.asarray, image))
                time += seconds or step
        except _Broken as error:
            if pages:  # how many more it held is unknown
                raise
            broken, failure = broken + 1, failure or error
    if failure and not shape:
        raise failure
    yield from damaged()


def _samples(files: list[Path]) -> Iterator[np.ndarray]:
    for file in files[:: -(-len(files) // SAMPLES)]:
        with suppress(_Broken):
            yield from (image for image, _ in islice(_pages(file, -(-count_pages(file) // SAMPLES)), SAMPLES))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Pillow gives the size and the number of pages without decoding."""
    try:
        with warnings.catch_warnings(action="ignore"):
            header = Image.open(path)
        with header:
            check_size(path, *header.size)
            yield header
    except Image.DecompressionBombError as error:
        raise VideoError(f"{path} is over the limit of {MAX_SIDE} pixels a side (8K). Scale it down.") from error
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, cv2.error) as error:
        raise _Broken(f"{path} is not a readable image ({error}). Copy or export it again.") from error


def _count(header: Image.Image) -> int:
    if header.format != "TIFF":
        return getattr(header, "n_frames", 1) if header.format in ANIMATED else 1
    try:
        # Pillow only warns where the list of pages is cut off.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore")
            warnings.filterwarnings("error", ".*(Corrupt|Truncated)")
            sizes = [page.size for page in ImageSequence.Iterator(header)]
    except UserWarning as warning:
        raise OSError("it is truncated") from warning
    return len(sizes) if len(set(sizes)) == 1 else 1  # pages of other sizes are previews


def _pages(path: Path, stride: int = 1) -> Iterator[Page]:
    """Pictures are turned as their EXIF orientation says. Only a stack heeds `stride`."""
    with _opened(path) as header:
        count = _count(header)
        if count > 1 and header.format in ANIMATED:
            # A PNG may begin with a picture for viewers that cannot play it.
            for page in islice(ImageSequence.Iterator(header), int(header.info.get("default_image", 0)), None):
                image = cv2.cvtColor(np.asarray(ImageOps.exif_transpose(page).convert("RGB")), cv2.COLOR_RGB2BGR)
                yield image, Fraction(page.info.get("duration", 0)) / 1000
            return
        if count == 1:
            yield _whole(path, cv2.imdecode(np.fromfile(path, np.uint8), FULL_DEPTH))
            return
        content = np.memmap(path, np.uint8, "r")
        at_once = 1 if stride > 1 else max(PIXELS_AT_ONCE // (header.width * header.height), 1)
        for first in range(0, count, stride * at_once):
            end = min(first + at_once, count)
            images = cv2.imdecodemulti(content, FULL_DEPTH, range=(first, end))[1]
            yield from (_whole(path, image) for image in (images if len(images) == end - first else [None]))


def _whole(path: Path, image: np.ndarray | None) -> Page:
    if image is None:
        raise _Broken(f"{path} is a truncated or corrupt image. Copy or export it again.")
    if image.dtype not in (np.uint8, np.uint16):
        raise VideoError(f"{path} has pixels of type {image.dtype}. Export it with 8 or 16 bits.")
    return image, Fraction(0)
