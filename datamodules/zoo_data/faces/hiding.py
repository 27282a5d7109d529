"""Find the frames in which a face is covered, washed out or blurred.

An expression moves the marks of a face about, and adds wrinkles. It does not wipe them out or bring in new colours.
So each frame is compared with the clear face of the same recording, for what is missing and what is foreign.
"""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import IO

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from zoo_data.faces.template import TEMPLATE

THUMBNAIL_PIXELS = 32
SAMPLES, CLEAREST, FRAMES_AT_ONCE = 48, 5, 64
AS_CLEAR = 0.4  # a smaller lead in clarity comes from the expression
# Rows and columns of a thumbnail: each eye with its brow, the nose and the mouth. They may have shifted a little.
PARTS = [np.s_[5:15, 5:14], np.s_[5:15, 18:27], np.s_[14:22, 11:21], np.s_[22:30, 9:23]]
SHIFT = 2
LOWER_FACE, SYMMETRY_WIDTH = np.s_[16:30, 5:27], 14
SKIN = np.s_[2:30:2, 8:25:2]  # forehead to chin, without hair or background
FAINT_MARKS, FAINT_DETAIL = np.array([0.01, 0.005]), 0.005  # in logarithms: about the noise of a camera
# Each measure's limit lies just beyond what strong grimaces reach.
LOST_STRUCTURE = np.array([0.48, 0.48, 0.32, 0.5])  # for each part
REPLACED_MOUTH = 0.82
LOST_DETAIL_ANYWHERE, LOST_DETAIL_ALL_OVER = 1.25, 0.55
FOREIGN_COLOUR, FOREIGN_SHARE = 0.2, 0.75
MOST_FOREIGN = 0.6  # the share of a clear face that is not of its skin's colour
# More than this comes from an open mouth or a stare, and need not last.
MOST_CONTRAST, MOST_DETAIL, MOST_MARKS = np.array([0.15, 0.03]), 0.06, 0.3
MOUTH, DARK_IN_MOUTH = np.s_[20:, 9:23], -0.5
# A part that still has the marks of any face is no loss, even if the clear face has a wide open mouth there.
CREDIT_FOR_MARKS = np.array([[0.6, 0], [0.6, 0], [0.6, 2], [0.6, 3]])  # for each part's brightness and redness
# As shares of the limit. A hidden stretch lasts for as long as the doubt does, and doubtful frames are no reference.
DOUBTFUL = 0.8
# From log red, green and blue. Lips, flushing and an open mouth change redness, so blue against the rest counts most.
COLOUR_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
COLOUR_WEIGHTS = np.array([0.15, 0.45, 1], np.float32)[:, None, None]
THUMBNAIL_SHAPE = (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS, 3)
UNCHANGED = 0.2  # of a thumbnail's mean brightness, in every pixel


@dataclass(frozen=True)
class _Maps:
    """What is measured in some thumbnails, a row for each. The light's strength and colour cancel out."""

    marks: np.ndarray  # (frames, 2, pixels, pixels): brightness and redness, without broad shading
    detail: np.ndarray  # (frames, windows): how much fine detail there is
    colour: np.ndarray  # (frames, 3, pixels, pixels): brightness, redness and yellowness, less the skin's

    @classmethod
    def of(cls, thumbnails: np.ndarray) -> "_Maps":
        pixels = thumbnails.reshape(len(thumbnails), -1, 3).transpose(0, 2, 1).astype(np.float32, order="C")
        logs = np.log(pixels + 0.08 * pixels.mean(axis=(1, 2), keepdims=True) + 1)
        planes = (COLOUR_AXES @ logs).reshape(-1, 3, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS)
        marks = _blurred(planes[:, :2], 0.8) - _blurred(planes[:, :2], 3.0)
        detail = _windows(np.abs(planes[:, 0] - _blurred(planes[:, 0], 0.9)).clip(0, MOST_DETAIL))
        colour = planes - _median(planes[..., *SKIN].reshape(len(planes), 3, -1), axis=2)[..., None]
        mouth = colour[..., *MOUTH]
        mouth *= (mouth[:, :1] > DARK_IN_MOUTH) | (mouth[:, 1:2] < 0)  # an open mouth's dark red is the face's own
        return cls(marks, detail, colour * COLOUR_WEIGHTS)

    def median(self, chosen: np.ndarray) -> "_Maps":
        return _Maps(*(_median(getattr(self, own.name)[chosen], axis=0) for own in fields(self)))


def hidden_frames(read: Callable[[np.ndarray], np.ndarray], lengths: np.ndarray) -> np.ndarray:
    """Which of a recording's RGB thumbnails show a hidden face.

    `read` gives the thumbnails with some numbers, and `lengths` says for how many frames each one stands.
    """
    if (count := len(lengths)) < 2:
        return np.zeros(count, bool)
    moments = (np.arange(SAMPLES) + 0.5) / SAMPLES * lengths.sum()
    sampled, repeats = np.unique(np.searchsorted(np.cumsum(lengths), moments), return_counts=True)
    clear = _clear_face(_Maps.of(read(sampled)), repeats)
    if _foreign_shares(_squared(clear.colour)).mean() > MOST_FOREIGN:
        return np.zeros(count, bool)  # no frame shows a face to compare with
    batches = (np.arange(first, min(first + FRAMES_AT_ONCE, count)) for first in range(0, count, FRAMES_AT_ONCE))
    evidence = np.concatenate([_evidence(_Maps.of(read(batch)), clear) for batch in batches])
    stretch = np.cumsum(evidence < DOUBTFUL)
    return (evidence >= DOUBTFUL) & np.isin(stretch, stretch[evidence >= 1])


def _clear_face(samples: _Maps, repeats: np.ndarray) -> _Maps:
    """A covering may last for most of a recording, so this starts from the frames that are most like a face."""
    numbers, clarity = np.repeat(np.arange(len(repeats)), repeats), np.repeat(_clarity(samples), repeats)
    clearest = clarity >= np.sort(clarity)[-CLEAREST] - AS_CLEAR
    alike = _evidence(samples, samples.median(numbers[clearest]))[numbers] < DOUBTFUL
    return samples.median(numbers[clearest | alike])


def _clarity(maps: _Maps) -> np.ndarray:
    """High for a symmetric face of one colour, with detail all over and the marks of any face in each part."""
    marks = np.log(_plain_marks(maps)[..., 0].clip(0.02) / MOST_MARKS)
    plain = marks.clip(max=0).sum(axis=0) - 2 * marks[-1].clip(0)  # a shut mouth is the better reference
    detail = np.log(maps.detail + FAINT_DETAIL)
    flat = (_median(detail, axis=0) - detail).max(axis=1) + 2 * (np.log(2 * FAINT_DETAIL) - detail.min(axis=1)).clip(0)
    return plain - flat + 5 * _symmetry(maps) - 8 * _foreign_shares(_squared(maps.colour)).max(axis=1)


def _evidence(maps: _Maps, clear: _Maps) -> np.ndarray:
    """For each frame, 1 or more if it is hidden."""
    flat = np.log((clear.detail + FAINT_DETAIL) / (maps.detail + FAINT_DETAIL))
    foreign = _foreign_shares(np.minimum(_squared(maps.colour), _squared(maps.colour - clear.colour)))
    measures = [
        *_lost_structure(maps, clear),
        flat.max(axis=1) / LOST_DETAIL_ANYWHERE,
        _median(flat, axis=1)[:, 0] / LOST_DETAIL_ALL_OVER,
        foreign.max(axis=1) / FOREIGN_SHARE,
    ]
    return np.max(measures, axis=0)


def _squared(colours: np.ndarray) -> np.ndarray:
    return np.einsum("fcyx,fcyx->fyx", colours, colours)


def _foreign_shares(squared_distances: np.ndarray) -> np.ndarray:
    """For each window. Teeth and the whites of the eyes are far from the skin's colour too, but fill none."""
    return _windows(np.minimum(squared_distances / FOREIGN_COLOUR**2, 1))


def _lost_structure(maps: _Maps, clear: _Maps) -> np.ndarray:
    """As shares of the limits: how much of each part is gone, and last how far something else is in the mouth's place.

    A grimace loses pattern but keeps contrast, and a hand loses both. Pale lips have less contrast than fingers.
    """
    usual, now = (np.array([own.marks[..., *part].std(axis=(2, 3)) for part in PARTS]) for own in (clear, maps))
    contrast = np.minimum(now / usual.clip(1e-6, MOST_CONTRAST), 1)
    pattern = np.array([_kept_pattern(maps.marks, clear.marks[0], part) for part in PARTS])
    weights = usual**2 / (usual**2 + FAINT_MARKS**2) * np.ones_like(now)
    weights[..., 1] *= contrast[..., 1].max(axis=0)  # a camera may turn to grey at night
    weights /= np.maximum(weights.sum(axis=2, keepdims=True), 1)
    credit = _plain_marks(maps).clip(0) * CREDIT_FOR_MARKS[:, None]
    lost = (weights * (1 - (contrast + pattern.clip(0, 1)) / 2) - credit).sum(axis=2)
    unlike = (weights * (1 - pattern * usual / (now + 1e-6)))[-1].sum(axis=1)
    replaced = unlike - credit[-1, :, 1] + (_symmetry(clear) - _symmetry(maps)) / 2
    return np.vstack([lost / LOST_STRUCTURE[:, None], replaced / REPLACED_MOUTH])


def _symmetry(maps: _Maps) -> np.ndarray:
    """The correlation of the lower face with its mirror image, about the best axis."""
    strips = sliding_window_view(maps.marks[:, 0, *LOWER_FACE], SYMMETRY_WIDTH, axis=2)
    middle = strips[:, :, strips.shape[2] // 2]
    middle = middle - middle.mean(axis=(1, 2), keepdims=True)
    products = np.einsum("fyx,fysx->fs", middle[..., ::-1], strips)
    energies = np.einsum("fysx,fysx->fs", strips, strips) * (middle**2).sum(axis=(1, 2))[:, None]
    return (products / np.sqrt(energies + 1e-9)).max(axis=1)


def _plain_marks(maps: _Maps) -> np.ndarray:
    """(parts, frames, 2): how strongly the marks of any face show. Lips may be lighter than the skin, or darker."""
    marks = np.array([_kept_pattern(maps.marks, _plain_face(), part) for part in PARTS])
    marks[-1, :, 0] = np.maximum(marks[-1], _kept_pattern(maps.marks, -_plain_face(), PARTS[-1]))[:, 0]
    return marks


def _kept_pattern(marks: np.ndarray, reference: np.ndarray, part: tuple[slice, slice]) -> np.ndarray:
    """(frames, 2): how strongly a part of the reference shows in each frame, at its best shift."""
    rows, columns = (slice(side.start - SHIFT, side.stop + SHIFT) for side in part)
    pattern = reference[:, *part] - reference[:, *part].mean(axis=(1, 2), keepdims=True)
    pattern /= (pattern**2).sum(axis=(1, 2), keepdims=True) + 1e-6
    around, (height, width), steps = marks[..., rows, columns], pattern.shape[1:], 2 * SHIFT + 1
    shifted = np.zeros((*around.shape[1:], steps**2), np.float32)
    for number, (down, across) in enumerate(np.ndindex(steps, steps)):
        shifted[:, down : down + height, across : across + width, number] = pattern
    return (around.reshape(len(marks), 2, -1).swapaxes(0, 1) @ shifted.reshape(2, -1, steps**2)).max(axis=2).T


@cache
def _plain_face() -> np.ndarray:
    """The marks of a sketch: dark eyes, a light nose with a shadow below it, and a dark, red mouth."""
    y, x = (np.indices((THUMBNAIL_PIXELS,) * 2) + 0.5) / THUMBNAIL_PIXELS

    def spot(centre: np.ndarray, width: float, height: float) -> np.ndarray:
        return np.exp(-(((x - centre[0]) / width) ** 2) - ((y - centre[1]) / height) ** 2)

    left, right, nose, *corners = TEMPLATE
    dark = spot(left, 0.1, 0.05) + spot(right, 0.1, 0.05) + spot(np.mean(corners, axis=0), 0.18, 0.04)
    step = np.array([0, 0.06])
    sketch = (spot(nose - step, 0.06, 0.07) - spot(nose + step, 0.12, 0.04)) / 2 - dark
    return np.array([sketch, -sketch], np.float32)


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    """Several times faster than NumPy's. It keeps the axis."""
    return np.sort(values, axis=axis).take([values.shape[axis] // 2], axis=axis)


def _blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    return _gaussian(sigma) @ planes @ _gaussian(sigma).T


@cache
def _gaussian(sigma: float) -> np.ndarray:
    places = np.arange(THUMBNAIL_PIXELS, dtype=np.float32)
    weights = np.exp(-0.5 * np.minimum(((places - places[:, None]) / sigma) ** 2, 50))
    return weights / weights.sum(axis=1, keepdims=True)


def _windows(planes: np.ndarray) -> np.ndarray:
    """The means of overlapping windows, about an eye in size, from the brows to the lips."""
    rows, columns, inside = _window_layout()
    return (rows @ planes @ columns.T)[..., inside]


@cache
def _window_layout() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places, tops, lefts = np.arange(THUMBNAIL_PIXELS), np.arange(6, 25, 2)[:, None], np.arange(6, 19, 2)[:, None]
    rows, columns = (
        ((places >= first) & (places < first + side)).astype(np.float32) / side
        for first, side in ((tops, 6), (lefts, 8))
    )
    # A face narrows below the eyes, and a turn of the head brings the background in there.
    return rows, columns, np.abs(lefts.T - 12) <= np.where(tops <= 10, 6, np.where(tops <= 18, 4, 2))


class Thumbnails:
    """Keeps a recording's thumbnails until it ends, because its clear face may only come last.

    They wait in a `scratch` file, so memory hardly grows. One that is like the last is not kept or judged again.
    """

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch, self._count = scratch, 0
        self._kept_as = array("i")  # for each frame; -1 without a thumbnail
        self._last, self._tolerance = np.zeros(THUMBNAIL_SHAPE, np.uint8), -1.0

    def add(self, thumbnail: np.ndarray | None) -> None:
        if thumbnail is not None and cv2.norm(thumbnail, self._last, cv2.NORM_INF) > self._tolerance:
            self._scratch.write(thumbnail.tobytes())
            self._last, self._tolerance = thumbnail, UNCHANGED * sum(cv2.mean(thumbnail)) / 3
            self._count += 1
        self._kept_as.append(-1 if thumbnail is None else self._count - 1)

    def hidden(self) -> np.ndarray:
        """For each frame, whether it has a face that is hidden."""
        kept_as = np.array(self._kept_as, np.int32)
        hidden = hidden_frames(self._read, np.bincount(kept_as[kept_as >= 0]))
        return np.append(hidden, False)[kept_as]

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        thumbnails = np.empty((len(numbers), *THUMBNAIL_SHAPE), np.uint8)
        for thumbnail, number in zip(thumbnails, numbers.tolist(), strict=True):
            self._scratch.seek(number * thumbnail.size)
            thumbnail[:] = np.frombuffer(self._scratch.read(thumbnail.size), np.uint8).reshape(THUMBNAIL_SHAPE)
        return thumbnails
