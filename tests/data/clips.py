"""Write small videos, and draw stand-ins for faces that a few lines of code can detect."""

from fractions import Fraction

import av
import cv2
import numpy as np

from zoo_data.faces.template import TEMPLATE


def texture(seed, height=48, width=64):
    """A smooth random BGR picture."""
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def film(length=30):
    return [texture(seed) for seed in range(length)]


def write_video(
    path,
    images,
    codec="libx264",
    *,
    pixels="yuv420p",
    ticks=None,
    sound_seconds=0,
    configure=None,
    codec_options=None,
    **container_options,
):
    """Write BGR images at 25 fps, or at the given `ticks` of 1/25 s."""
    with av.open(f"file:{path}", "w", options=container_options) as container:
        stream = container.add_stream(codec, rate=25, options=codec_options)
        encoder = stream.codec_context
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = pixels, 1
        if codec != "libx264":
            encoder.bit_rate = 2_000_000
        if configure:
            configure(stream)
        if sound_seconds:
            sound = container.add_stream("aac", rate=8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound_seconds), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
        for tick, image in zip(ticks or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(image), "bgr48le" if image.itemsize > 1 else "bgr24"
            )
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def scene(*placed, shape=(180, 320)):
    """A grey frame with pictures on it, each given as (image, x, y, height) round its centre."""
    frame = np.full((*shape, 3), 90, np.uint8)
    for image, x, y, height in filter(None, placed):
        scale = height / image.shape[0]
        if scale < 0.5:
            image, scale = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), 1
        matrix = np.array([[scale, 0, x - scale * image.shape[1] / 2], [0, scale, y - scale * image.shape[0] / 2]])
        cv2.warpAffine(image, matrix, shape[::-1], frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def tile(seed):
    """A stand-in for a face: a square whose blue marks it out and whose pattern tells whose it is."""
    image = texture(seed, 64, 64)
    image[..., 0] = 255
    return image


class TileDetector:
    smallest_face = 12

    def __init__(self, jitter=0.0, blue=172):
        self.jitter, self.blue, self.random, self.calls = jitter, blue, np.random.default_rng(0), 0

    def __call__(self, image):
        self.calls += 1
        stats = cv2.connectedComponentsWithStats((image[..., 0] > self.blue).astype(np.uint8))[2]
        rows = []
        for x, y, width, height, area in stats[1:]:
            if min(width, height) >= max(self.smallest_face, 0.8 * max(width, height)) and area > 0.9 * width * height:
                marks = (TEMPLATE + self.random.normal(0, self.jitter, 2)) * (width, height) + (
                    x - 0.5,
                    y - 0.5,
                )
                rows.append([x, y, width, height, *marks.ravel(), 0.95])
        return np.array(rows, np.float32).reshape(-1, 15)
