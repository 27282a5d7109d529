"""From stretches of videos to tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from zoo_data.batch import Clips
from zoo_data.labels.videos import Video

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

    def empty(self, video: Video, shape: tuple[int, int]) -> torch.Tensor:
        size = video.crops.size
        return torch.empty((*shape, size, size, 3), dtype=torch.uint8, pin_memory=torch.cuda.is_initialized())

    def read(self, video: Video, ticks: np.ndarray, out: np.ndarray) -> None:
        frames = video.timeline.shown[ticks]
        if video not in self._kept:
            video.crops.read(frames, out=out)
            return
        if (whole := self._kept[video]) is None:
            whole = self._kept[video] = video.crops.read(np.arange(len(video.crops)))
        out[:] = whole[frames]


class Encoded:
    """Features in place of crops. `rows` holds float32 (ticks with a face, features) for each video."""

    def __init__(self, rows: Mapping[Video, np.ndarray]) -> None:
        self.rows, self._row_at = rows, {video: np.cumsum(video.timeline.has_face) - 1 for video in rows}

    def empty(self, video: Video, shape: tuple[int, int]) -> torch.Tensor:
        return torch.empty((*shape, self.rows[video].shape[1]))

    def read(self, video: Video, ticks: np.ndarray, out: np.ndarray) -> None:
        out[:] = self.rows[video][self._row_at[video][ticks]]


def load_clips(stretches: Sequence[Stretch], length: int, content: Decoded | Encoded | None = None) -> Clips:
    """One clip of `length` frames for each stretch, which must show a face."""
    content, mask = content or Decoded(()), np.zeros((len(stretches), length), bool)
    frames = content.empty(stretches[0].video, (len(stretches), length))
    for clip, seen, stretch in zip(frames.numpy(), mask, stretches, strict=True):
        timeline, ticks = stretch.video.timeline, stretch.ticks
        seen[: len(ticks)] = timeline.has_face[ticks.start : ticks.stop]
        # Black frames would disturb their neighbours and the batch statistics, so repeat the nearest face.
        faces = np.flatnonzero(seen)
        nearest = faces[np.rint(np.interp(np.arange(length), faces, np.arange(len(faces)))).astype(int)]
        content.read(stretch.video, ticks.start + nearest, clip)
    return Clips(frames, torch.from_numpy(mask))


def loading_threads(device: torch.device) -> int:
    """On a CPU the network already uses every core."""
    return 0 if device.type == "cpu" else min(8, torch.get_num_threads())
