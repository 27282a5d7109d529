"""How a face is filmed: the room, its light, the head's sway and the sensor. None of it knows the label."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from zoo_data.corpora.synthetic.face import Face
from zoo_data.corpora.synthetic.motion import FPS, blinks, wander
from zoo_data.corpora.synthetic.people import Colour, Person

# Frames are drawn in runs of about this many pixels: enough to spread NumPy's overhead, and little memory.
RUN_PIXELS = 80_000
PIVOT_DEPTH = 0.27  # that of the eyes and lips, which alignment holds still when the head turns


@dataclass(frozen=True)
class Room:
    """Pairs are ranges that each video draws from."""

    exposure: tuple[float, float]
    side_light: tuple[float, float]
    tint: Colour
    backdrop: Colour
    blur: float  # as a share of the crop's side
    noise: float  # in pixel values, of 255
    sway: float


STUDIO = Room((0.96, 1.04), (0, 0.15), (1.01, 1, 0.99), (0.86, 0.89, 0.93), blur=0, noise=0.8, sway=0.6)
WARD = Room((0.7, 0.94), (0.35, 0.8), (0.95, 1, 1.04), (0.56, 0.68, 0.68), blur=0.005, noise=3, sway=1)
CLINIC = Room((0.85, 1.02), (0.1, 0.5), (1, 1, 0.98), (0.78, 0.78, 0.72), blur=0.003, noise=2, sway=1.2)


def film(
    rng: np.random.Generator,
    room: Room,
    person: Person,
    units: np.ndarray,
    size: int,
    fps: float = FPS,
    seconds_between_blinks: float | None = 3.5,
) -> Iterator[np.ndarray]:
    """Yield one uint8 RGB crop for each row of units, which are as `Face.draw` takes them."""
    length = len(units)
    side = float(rng.choice([-1, 1]) * rng.uniform(*room.side_light))
    face = Face(person, size, (side, rng.uniform(0.2, 0.45)), tuple(room.backdrop * rng.uniform(0.98, 1.02, 3)))
    tint = room.tint * rng.uniform(0.985, 1.015, 3)
    exposure = rng.uniform(*room.exposure) * (1 + 0.08 * wander(rng, length, 2.5, fps))
    exposure /= person.skin[0] ** 0.25  # cameras open up a little for darker skin
    blink = blinks(rng, length, seconds_between_blinks, fps) if seconds_between_blinks else np.zeros(length)
    gaze = 0.014 * wander(rng, length, 0.9, fps)
    poses = _poses(rng, length, room.sway, fps)

    y, x = (np.mgrid[:size, :size].astype(np.float32) + 0.5) / size - 0.5
    left, top = face.canvas.to_pixels(x + 0.5), face.canvas.to_pixels(y + 0.5)
    relief = cv2.remap(face.canvas.blur(face.depth, 0.02), left, top, cv2.INTER_LINEAR) - PIVOT_DEPTH
    terms = np.stack([np.ones_like(x), x, y, relief]).reshape(4, -1) / face.canvas.pixel
    light = (255 * (1 + 0.4 * side * x)[..., None] * tint).astype(np.float32)
    # Each frame takes its noise from a random place in one pool, since fresh noise costs more than the face.
    noise = room.noise * rng.standard_normal(4 * light.size, np.float32)

    run = max(1, RUN_PIXELS // size**2)
    for start in range(0, length, run):
        span = slice(start, start + run)
        pictures = face.draw(units[span], blink[span], gaze[span])
        for picture, pose, gain in zip(pictures, poses[span], exposure[span], strict=True):
            across, down = (pose @ terms).reshape(2, size, size)
            crop = cv2.remap(picture, left + across, top + down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            if room.blur:
                crop = cv2.GaussianBlur(crop, (0, 0), room.blur * size)
            grain = noise[rng.integers(3 * light.size) :][: light.size].reshape(light.shape)
            yield cv2.addWeighted(crop * light, float(gain), grain, 1, 0, dtype=cv2.CV_8U)


def _poses(rng: np.random.Generator, length: int, sway: float, fps: float) -> np.ndarray:
    """What alignment leaves of the head's motion: (frames, 2, 4) shifts in x and y per 1, x, y and depth."""

    def drift(reach: float, jitter: float) -> np.ndarray:
        return sway * (reach * wander(rng, length, 1.6, fps) + rng.normal(0, jitter, length))

    zoom, roll = drift(0.018, 0.001), drift(0.025, 0.001)
    across = [drift(0.009, 0.001), zoom, -roll, drift(0.2, 0)]
    down = [drift(0.009, 0.001), roll, zoom, drift(0.12, 0)]
    return np.array([across, down], np.float32).transpose(2, 0, 1).copy()
