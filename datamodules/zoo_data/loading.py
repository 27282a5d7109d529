"""From stretches of videos to tensors."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch

from zoo_data.batch import Clips
from zoo_data.labelled import Video

Request = TypeVar("Request")
Loaded = TypeVar("Loaded")
MOST_BYTES_KEPT = 1 << 29


@dataclass(frozen=True)
class Stretch:
    video: Video
    ticks: range


def tiles(video: Video, ticks: range, length: int) -> list[Stretch]:
    """Cut `ticks` into stretches of at most `length`, leaving out those that show no face."""
    pieces = (ticks[start : start + length] for start in range(0, len(ticks), length))
    return [Stretch(video, piece) for piece in pieces if video.timeline.shows_face(piece)]


class Decoded:
    """For videos that are read again and again. If they are small together, each is decoded only once."""

    def __init__(self, videos: Sequence[Video]) -> None:
        small = sum(len(video.crops) * 3 * video.crops.size**2 for video in videos) <= MOST_BYTES_KEPT
        self._kept: dict[Video, np.ndarray | None] = dict.fromkeys(videos if small else ())

    def read(self, video: Video, frames: np.ndarray, out: np.ndarray) -> None:
        if video not in self._kept:
            video.crops.read(frames, out=out)
            return
        if (whole := self._kept[video]) is None:
            whole = self._kept[video] = video.crops.read(np.arange(len(video.crops)))
        out[:] = whole[frames]


def load_clips(stretches: Sequence[Stretch], length: int, decoded: Decoded | None = None) -> Clips:
    """One clip of `length` frames for each stretch, which must show a face."""
    size, decoded = stretches[0].video.crops.size, decoded or Decoded(())
    shape = (len(stretches), length, size, size, 3)
    frames = torch.empty(shape, dtype=torch.uint8, pin_memory=torch.cuda.is_initialized())
    mask = np.zeros(shape[:2], bool)
    for clip, seen, stretch in zip(frames.numpy(), mask, stretches, strict=True):
        timeline, ticks = stretch.video.timeline, stretch.ticks
        seen[: len(ticks)] = timeline.has_face[ticks.start : ticks.stop]
        # Black frames would disturb their neighbours and the batch statistics, so repeat the nearest face.
        faces = np.flatnonzero(seen)
        nearest = faces[np.rint(np.interp(np.arange(length), faces, np.arange(len(faces)))).astype(int)]
        decoded.read(stretch.video, timeline.shown[ticks.start + nearest], clip)
    return Clips(frames, torch.from_numpy(mask))


def prefetched(load: Callable[[Request], Loaded], requests: Iterable[Request], threads: int) -> Iterator[Loaded]:
    """Load ahead, in order. Decoding releases the GIL, so threads serve and nothing is forked or copied."""
    if not threads:
        yield from map(load, requests)
        return
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Loaded]] = deque()
        for request in requests:
            ahead.append(pool.submit(load, request))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def loading_threads(device: torch.device) -> int:
    """On a CPU the network already uses every core."""
    return 0 if device.type == "cpu" else min(8, torch.get_num_threads())
