"""An active appearance model's features: the face's shape (S-PTS), and its look once warped to the mean (C-APP)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lightning_zoo.features.projection import SAMPLED_FRAMES, Projection, sampled_rows
from lightning_zoo.features.raw import Frames, chunks
from lightning_zoo.solvers.arrays import Arrays
from lightning_zoo.solvers.mesh import Mesh, aligned_to, procrustes_mean
from zoo_data.errors import InputError
from zoo_data.faces.geometry import pose_of, to_complex, to_pairs
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.alignment import align
from zoo_data.labels.videos import Video


def shapes_in_crops(video: Video, *, own: bool) -> np.ndarray:
    """For each tick with a face, the corpus's own landmarks or the detector's, in crop pixels. NaN if not given."""
    crops, frames = video.crops, video.face_frames
    detected, sides = crops.landmarks[frames], crops.boxes[frames, None, 2:]
    points = align(video.landmarks, video.times, video.name)[frames] if own and video.landmarks else detected
    if np.allclose(detected, TEMPLATE * sides):  # the frames were crops already, and may have been stretched
        shapes = to_complex(points / sides * crops.size - 0.5)
    else:
        to_crop = [pose_of(five).from_pixels(crops.size).inverse() for five in to_complex(detected)]
        shapes = np.array([move(shape) for move, shape in zip(to_crop, to_complex(points), strict=True)])
    return np.where(shapes.std(axis=1, keepdims=True) > 1e-3, shapes, np.nan)  # a lost track is all zeros


@dataclass(frozen=True, eq=False)
class WarpedFrames(Frames):
    mesh: Mesh
    shapes: np.ndarray

    @cached_property
    def images(self) -> np.ndarray:
        crops = self.video.crops.read(self.numbers)
        return np.array([self.mesh.warp(*pair) for pair in zip(crops, self.shapes, strict=True)])


class WarpedProjection(Projection):
    """A row is the shape, followed by the chosen kind of features of the warped crop."""

    @property
    def name(self) -> str:
        return f"shape and warped {super().name}"

    def collect(self, videos: Iterable[Video]) -> None:
        """Nothing is cached, as the warp differs with the training people."""

    def fit(self, videos: Sequence[Video]) -> Arrays:
        own = all(video.landmarks for video in videos)
        sampled = zip(videos, sampled_rows(videos, SAMPLED_FRAMES), strict=True)
        shapes = np.concatenate([shapes_in_crops(video, own=own)[rows] for video, rows in sampled])
        if not len(shapes := shapes[np.isfinite(shapes).all(axis=1)]):
            raise InputError("The corpus's landmark files give no training frame a shape. Mend or remove them.")
        self._mean = procrustes_mean(shapes)
        return super().fit(videos) | {"mean_shape": to_pairs(self._mean)}

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        self._mean = to_complex(fitted["mean_shape"])
        return super().encode(fitted, videos)

    def _raw(self, fitted: Arrays, video: Video) -> np.ndarray:
        mean, shapes = self._mean, shapes_in_crops(video, own=bool(fitted["own_landmarks"]))
        if shapes.shape[1] != len(mean):
            raise InputError(
                f"The run was trained on its corpus's own {len(mean)} landmarks, and {video.name} has "
                f"{shapes.shape[1]}. Give it the same landmarks, or train on a corpus without any."
            )
        lost, mesh = np.isnan(shapes).any(axis=1), Mesh(mean, video.crops.size)
        shapes[lost] = mean
        looks = [
            np.reshape(self.raw.extract(WarpedFrames(video, numbers, self.options, mesh, own)), (len(own), -1))
            for numbers, own in zip(chunks(video.face_frames), chunks(shapes), strict=True)
        ]
        points = to_pairs(aligned_to(shapes, mean)).reshape(len(shapes), -1)
        points[lost] = np.nan
        return np.hstack([points, np.concatenate(looks)], dtype=np.float32)
