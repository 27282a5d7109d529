"""The encoder that the shallow methods share."""

from collections.abc import Iterable, Sequence

import numpy as np

from lightning_zoo.features.calm import Calm, find_calm, fit_calm
from lightning_zoo.features.encoder import Arrays, Encoder, Features
from lightning_zoo.features.projection import Projection
from zoo_data.examples import Example
from zoo_data.labelled import Video
from zoo_data.steps import by_person
from zoo_data.task import Task

# Faces differ more between people than with pain, so at full weight a method learns who the training people are.
UNREFERENCED_WEIGHT = 0.2


class FrameEncoder(Encoder):
    """With a reference, a row's first half is the change from the person's calm face, and its second the face."""

    def __init__(self, options: Features, task: Task) -> None:
        self.projection, self.reference, self.task = Projection(options, task.crop.size), options.reference, task

    def describe(self) -> str:
        return self.projection.describe() + " with a calm reference" * self.reference

    def collect(self, videos: Iterable[Video]) -> None:
        self.projection.collect(videos)

    def fit(self, videos: Sequence[Video]) -> Arrays:
        fitted = self.projection.fit(videos)
        if not self.reference:
            return fitted
        people = []
        for own in by_person(videos):
            pairs = zip(own, self.projection.encode(fitted, own), strict=True)
            people.append([Example(video, rows, self.task.scale) for video, rows in pairs])
        fitted |= fit_calm(people, self.task)
        change, weight = 0.0, 1e-6
        for examples in people:
            faces = [example.features for example in examples]
            calm = find_calm(fitted, [example.video for example in examples], faces)
            rises = np.concatenate(calm.rises)
            change += rises @ (np.concatenate(faces) - _calm_face(faces, calm))
            weight += rises @ rises
        return fitted | {"change_per_level": np.asarray(change / weight, np.float32)}

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        faces = self.projection.encode(fitted, videos)
        if not self.reference:
            return faces
        calm = find_calm(fitted, videos, faces)
        reference = _calm_face(faces, calm) - calm.pain * fitted["change_per_level"]
        return [np.hstack([rows - reference, UNREFERENCED_WEIGHT * rows]) for rows in faces]

    def calm(self, fitted: Arrays, videos: Sequence[Video]) -> Calm:
        """The calm frames of one person's videos, for encoders that make a reference of their own."""
        return find_calm(fitted, videos, self.projection.encode(fitted, videos))


def _calm_face(faces: Sequence[np.ndarray], calm: Calm) -> np.ndarray:
    return np.concatenate(faces)[np.concatenate(calm.frames)].mean(axis=0)
