"""The encoder that most methods share: reduced features, measured from the person's calm face."""

from collections.abc import Iterable, Sequence

import numpy as np

from lightning_zoo.features.calm import Calm, find_calm
from lightning_zoo.features.calm_fit import fit_calm
from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.options import Features
from lightning_zoo.features.projection import FaceProjection, Projection
from lightning_zoo.solvers.arrays import Arrays, section, with_prefix
from zoo_data.examples import Example
from zoo_data.labels.spec import IntensitySpec
from zoo_data.labels.videos import Video, by_person

# Faces differ more between people than with pain, so at full weight a method learns who the training people are.
UNREFERENCED_WEIGHT = 0.2


class FrameEncoder(Encoder):
    """With a reference, a row's first half is the change from the person's calm face, and its second the face."""

    def __init__(self, options: Features, spec: IntensitySpec) -> None:
        self.projection: Encoder = (FaceProjection if options.kind == "face" else Projection)(options, spec.crop.size)
        self.reference, self.spec = options.reference, spec

    def describe(self, fitted: Arrays) -> str:
        return self.projection.describe(fitted) + " with a calm reference" * self.reference

    def collect(self, videos: Iterable[Video]) -> None:
        self.projection.collect(videos)

    def fit(self, videos: Sequence[Video]) -> Arrays:
        return self.with_calm(self.projection.fit(videos), videos)

    def with_calm(self, fitted: Arrays, labelled: Sequence[Video]) -> Arrays:
        """A fitted projection, and what these videos teach about calm faces."""
        if not self.reference:
            return fitted
        people = []
        for own in by_person(labelled):
            pairs = zip(own, self.projection.encode(fitted, own), strict=True)
            people.append([Example(video, rows, self.spec.scale) for video, rows in pairs])
        return fitted | with_prefix("calm", fit_calm(people, self.spec))

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        return self.encode_with_calm(fitted, videos)[0] if self.reference else self.projection.encode(fitted, videos)

    def compared_with(self, fitted: Arrays, videos: Sequence[Video]) -> str:
        return self.encode_with_calm(fitted, videos)[1].compared_with(videos)

    def encode_with_calm(self, fitted: Arrays, videos: Sequence[Video]) -> tuple[list[np.ndarray], Calm]:
        faces = self.projection.encode(fitted, videos)
        calm = find_calm(section(fitted, "calm"), videos, faces, self.spec.fps)
        return [np.hstack([rows - calm.face, UNREFERENCED_WEIGHT * rows]) for rows in faces], calm
