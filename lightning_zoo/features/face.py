"""The features called `face`: the shape of the landmarks and the texture of the skin."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from lightning_zoo.features.appearance import mirrored_histograms
from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.options import Features
from lightning_zoo.features.projection import Projection
from lightning_zoo.solvers.arrays import Arrays, section, with_prefix
from zoo_data.faces.mesh import TWINS
from zoo_data.labels.videos import Video

MESH_WEIGHT = 0.3  # speech moves landmarks much as pain does, and texture less so
NAMES = {"mesh": "landmarks", "hog": "texture", "flow": "flow"}


class FaceProjection(Encoder):
    """Where most training faces were drawn or came cropped, it is texture alone, and needs no landmarker."""

    def __init__(self, options: Features, size: int, flow: bool = False) -> None:
        self.options, self.flow, half = options, flow, -(-options.components // 2)
        self.parts = {
            kind: Projection(replace(options, kind=kind, components=half), size, mirror, optional=True)
            for kind, mirror in [("hog", mirrored_histograms), ("mesh", _mirrored_shapes), ("flow", None)]
        }

    def describe(self, fitted: Arrays) -> str:
        return " and ".join(name for kind, name in NAMES.items() if section(fitted, kind))

    def collect(self, videos: Iterable[Video]) -> None:
        for video in videos:
            for kind in self._kinds_for([video]):
                self.parts[kind].collect([video])

    def fit(self, videos: Sequence[Video]) -> Arrays:
        fitted: Arrays = {}
        for kind in self._kinds_for(videos):
            own = self.parts[kind].fit(videos)
            fitted |= with_prefix(kind, own | {"spread": own["spread"] / (MESH_WEIGHT if kind == "mesh" else 1)})
        return fitted

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        parts = [part.encode(own, videos) for kind, part in self.parts.items() if (own := section(fitted, kind))]
        return [np.hstack(rows) for rows in zip(*parts, strict=True)]

    def _kinds_for(self, videos: Sequence[Video]) -> list[str]:
        landmarks = self.options.most_need_landmarks([video.crops for video in videos])
        return ["hog", *["mesh"] * int(landmarks), *["flow"] * self.flow]


def projection_for(options: Features, size: int) -> Encoder:
    return FaceProjection(options, size) if options.kind == "face" else Projection(options, size)


def _mirrored_shapes(rows: np.ndarray) -> np.ndarray:
    return (rows.reshape(len(rows), -1, 3)[:, TWINS] * np.array([-1, 1, 1], np.float32)).reshape(rows.shape)
