"""Image files as frames."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from zoo_data.errors import VideoError
from zoo_data.video.frame import MAX_SIDE, Frame, check_size

# HEIC is listed in order to be refused: FFmpeg would read one tile of it as a video.
SUFFIXES = {".avif", ".bmp", ".heic", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def read_stills(files: list[Path], fps: float) -> Iterator[Frame]:
    for number, file in enumerate(files):
        # Decoded now, so that a broken image is reported even if nobody asks for its pixels.
        yield Frame(number / fps, partial(np.asarray, read_image(file)))


def read_image(path: Path) -> np.ndarray:
    """BGR pixels, turned as the EXIF orientation says."""
    try:
        # Pillow gives the size without decoding; OpenCV scales 16-bit images where Pillow clips them.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as header:
            check_size(path, *header.size)
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except Image.DecompressionBombError as error:
        raise VideoError(f"{path} is over the limit of {MAX_SIDE} pixels a side (8K). Scale it down.") from error
    except (OSError, ValueError, cv2.error) as error:
        raise VideoError(f"{path} is not a readable image ({error}). Copy or export it again.") from error
    if image is None:
        raise VideoError(f"{path} is a truncated or corrupt image. Copy or export it again.")
    return image
