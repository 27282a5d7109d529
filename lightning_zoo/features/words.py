"""Each block of a frame's optical flow as a visual word."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from lightning_zoo.features.appearance import grey, standardised
from lightning_zoo.features.calm import Calm
from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.frame_encoder import FrameEncoder
from lightning_zoo.features.projection import sampled_rows
from lightning_zoo.features.raw import chunks
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.flow import horn_schunck, rectified_channels
from zoo_data.labels.videos import Video, by_person

CONTRAST = 50  # in grey values: about the spread of a well-lit face
SAMPLED_PIXELS = 3_000_000
MOST_CALM_FRAMES = 256


@dataclass
class FlowWords(Encoder):
    """A row holds each block's word number. Flow starts at the calm face that `frames` finds, or the last frame."""

    frames: FrameEncoder | None
    words: int
    block: int
    smoothness: float
    iterations: int

    def __post_init__(self) -> None:
        self.reference = self.frames is not None

    def describe(self, fitted: Arrays) -> str:
        return f"{self.words} words of flow from the {'calm face' if self.frames else 'previous frame'}"

    def collect(self, videos: Iterable[Video]) -> None:
        if self.frames:
            self.frames.collect(videos)

    def fit(self, videos: Sequence[Video]) -> Arrays:
        fitted = self.frames.fit(videos) if self.frames else {}
        most = max(SAMPLED_PIXELS // videos[0].crops.size ** 2, self.words)
        sampled = dict(zip(videos, sampled_rows(videos, most), strict=True))
        flows: list[np.ndarray] = []
        rises: list[np.ndarray] = []
        for own in by_person(videos):
            calm = self.frames.encode_with_calm(fitted, own)[1] if self.frames else None
            for number, (video, start) in enumerate(zip(own, _starts(own, calm), strict=True)):
                flows += self._flows(video, sampled[video], start)
                rises.append(calm.levels[number][sampled[video]] if calm else np.zeros(len(sampled[video])))
        flow, rise = np.concatenate(flows), np.concatenate(rises).astype(np.float32)
        fitted["flow_per_level"] = np.tensordot(rise, flow, 1) / (rise @ rise + 1e-6)
        channels = rectified_channels(flow)
        fitted["usual_motion"] = np.array(np.median(_motion(channels)) + 1e-6, np.float32)
        blocks = self._blocks(fitted, channels).reshape(-1, 4 * self.block**2)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # still faces have few words
            clusters = KMeans(min(self.words, len(blocks)), n_init=1, max_iter=30, random_state=0).fit(blocks)
        return fitted | {"vocabulary": clusters.cluster_centers_}

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        calm = self.frames.encode_with_calm(fitted, videos)[1] if self.frames else None
        # Flow from a face in pain lacks the motion that led to that face.
        missed = (calm.calmest()[1] if calm else 0) * fitted["flow_per_level"]
        encoded = []
        for video, start in zip(videos, _starts(videos, calm), strict=True):
            flows = self._flows(video, np.arange(len(video.face_frames)), start)
            encoded.append(np.concatenate([self._nearest_words(fitted, flow + missed) for flow in flows]))
        return encoded

    def compared_with(self, fitted: Arrays, videos: Sequence[Video]) -> str:
        assert self.frames is not None
        return self.frames.compared_with(fitted, videos)

    def _flows(self, video: Video, rows: np.ndarray, start: np.ndarray | None) -> Iterator[np.ndarray]:
        for part in chunks(rows):
            before = _images(video, np.maximum(part - 1, 0)) if start is None else start
            yield horn_schunck(before, _images(video, part), self.smoothness, self.iterations)

    def _blocks(self, fitted: Arrays, channels: np.ndarray) -> np.ndarray:
        """(frames, blocks, values). Adding the usual motion to the divisor lets strong motion stay strong."""
        across, side = channels.shape[-1] // self.block, self.block
        scaled = channels[..., : across * side, : across * side] / (_motion(channels) + fitted["usual_motion"])
        blocks = scaled.reshape(-1, 4, across, side, across, side).transpose(0, 2, 4, 1, 3, 5)
        return blocks.reshape(len(channels), across**2, -1)

    def _nearest_words(self, fitted: Arrays, flow: np.ndarray) -> np.ndarray:
        blocks, vocabulary = self._blocks(fitted, rectified_channels(flow)), fitted["vocabulary"]
        return ((vocabulary**2).sum(axis=1) - 2 * blocks @ vocabulary.T).argmin(axis=2).astype(np.float32)


def _starts(videos: Sequence[Video], calm: Calm | None) -> list[np.ndarray | None]:
    """Each video's own calm face, as flow would follow a change of pose or light too. Without one, the person's."""
    if calm is None:
        return [None] * len(videos)
    faces, calmest = {}, calm.calmest()[0]
    for video, marks in zip(videos, calmest, strict=True):
        if len(rows := np.flatnonzero(marks)):
            faces[video] = _images(video, rows[:: len(rows) // MOST_CALM_FRAMES + 1]).mean(axis=0)
    usual = np.average(list(faces.values()), 0, [marks.sum() for marks in calmest if marks.any()])
    return [faces.get(video, usual) for video in videos]


def _images(video: Video, rows: np.ndarray) -> np.ndarray:
    return CONTRAST * standardised(grey(video.crops.read(video.face_frames[rows]), video.crops.size))


def _motion(channels: np.ndarray) -> np.ndarray:
    return np.sqrt((channels**2).mean(axis=(1, 2, 3), keepdims=True))
