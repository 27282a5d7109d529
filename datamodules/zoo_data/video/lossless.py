"""Frames from memory as a video file, since finding a face and its landmarks takes several passes over them."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from zoo_data.errors import InputError


def write_lossless(frames: Iterable[np.ndarray], fps: float, folder: Path) -> Path:
    """`frames` are RGB uint8 (height, width, 3), and only one at a time is held."""
    if not 0 < fps < 10_000:
        raise InputError(f"fps is the number of frames a second, so it cannot be {fps}.")
    frames = map(np.asarray, frames)
    if (first := next(frames, None)) is None:
        raise InputError("There are no frames.")
    with av.open(path := folder / "frames.avi", "w") as container:
        stream: Any = container.add_stream("huffyuv", Fraction(fps).limit_denominator(1001))
        for number, frame in enumerate(chain([first], frames)):
            if frame.dtype != np.uint8 or frame.shape != (*first.shape[:2], 3):
                raise InputError(
                    f"Frame {number} is {frame.dtype} {frame.shape}. Give RGB uint8 (height, width, 3), of one size."
                )
            if not number:
                encoder = stream.codec_context
                encoder.pix_fmt, (encoder.height, encoder.width) = "rgb24", frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")))
        container.mux(stream.encode())
    return path
