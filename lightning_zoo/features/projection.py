"""Raw features, z-scored and reduced to their principal components."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lightning_zoo.features.appearance import mirrored_histograms
from lightning_zoo.features.encoder import Encoder
from lightning_zoo.features.options import Features
from lightning_zoo.features.raw import RawFeatures, chunks, openface_file
from lightning_zoo.solvers.arrays import Arrays, section, with_prefix
from zoo_data.errors import InputError, NothingMeasured
from zoo_data.faces.mesh import MIRROR, TWINS
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.videos import Video

SAMPLED_FRAMES = 8000
MESH_WEIGHT = 0.3  # speech moves landmarks much as pain does, and texture less so
NAMES = {"mesh": "landmarks", "hog": "texture", "flow": "flow"}


class Projection(Encoder):
    """Components keep their relative spread, and their mean variance is 1.

    Given a `mirror` of raw rows, the components hold only what a face shares with its mirror image. If the features
    are `optional`, a video without any gets the training mean.
    """

    def __init__(
        self,
        options: Features,
        size: int,
        mirror: Callable[[np.ndarray], np.ndarray] | None = None,
        optional: bool = False,
    ) -> None:
        if options.components < 0:
            raise InputError(f"--model.features.components is {options.components}. Give a count, or 0 for all.")
        self.options, self.raw, self.mirror, self.optional = options, RawFeatures(options, size), mirror, optional

    @property
    def name(self) -> str:
        options = self.options
        return f"{options.backbone} embedding" if options.kind == "embedding" else options.kind

    def describe(self, fitted: Arrays) -> str:
        return self.name

    def collect(self, videos: Iterable[Video]) -> None:
        for video in videos:
            if video.timeline.has_face.any():
                self.raw.of(video)

    def fit(self, videos: Sequence[Video]) -> Arrays:
        self._require_own_files(videos)
        fitted = {
            "own_landmarks": np.array(all(video.landmarks for video in videos)),
            "network": np.frombuffer(self.raw.network.encode(), np.uint8),
        }
        parts = []
        for video, rows in zip(videos, sampled_rows(videos, SAMPLED_FRAMES), strict=True):
            parts.append(self._raw(fitted, video)[rows])
            self._require_width(video, parts[-1], parts[0].shape[1])
        sample = np.concatenate(parts, dtype=np.float32)
        if not len(sample := sample[np.isfinite(sample).all(axis=1)]):
            raise InputError(f"No training frame has {self.name} features. Choose another --model.features.kind.")
        if self.mirror and self.options.components:
            sample = (sample + self.mirror(sample)) / 2
        mean, spread = sample.mean(axis=0), sample.std(axis=0)
        # A feature that hardly varies in training must not explode on a new person.
        fitted |= {"mean": mean, "spread": np.maximum(spread, 0.01 * np.median(spread) + 1e-6)}
        if self.options.components:
            count = min(self.options.components, *sample.shape)
            _, strengths, axes = randomized_svd((sample - mean) / fitted["spread"], count, n_iter=3, random_state=0)
            fitted["axes"] = (axes.T / (np.sqrt(np.mean(strengths**2) / len(sample)) or 1)).astype(np.float32)
        return fitted

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        if fitted["network"].tobytes().decode() != self.raw.network:
            raise InputError(
                f"The {self.options.backbone} weights ({self.options.weights}) are not those that the run was trained "
                "with. Restore that file or that release of timm and PyTorch, or train again."
            )
        self._require_own_files(videos)
        return [self._project(fitted, video) for video in videos]

    def _project(self, fitted: Arrays, video: Video) -> np.ndarray:
        raw = self._raw(fitted, video)
        self._require_width(video, raw, len(fitted["mean"]))
        scaled = ((rows - fitted["mean"]) / fitted["spread"] for rows in chunks(raw))
        rows = np.concatenate([part @ fitted["axes"] if "axes" in fitted else part for part in scaled])
        known = np.isfinite(rows).all(axis=1)
        if not known.any() and self.optional:
            return np.zeros_like(rows)
        if not known.any():
            raise NothingMeasured(
                f"No frame of {video.name} has {self.name} features. Mend them, or leave it out.", video.crops
            )
        if not known.all():
            for column in rows.T:
                column[~known] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), column[known])
        return rows

    def _raw(self, fitted: Arrays, video: Video) -> np.ndarray:
        if self.options.kind != "landmarks":
            return self.raw.of(video)
        if fitted["own_landmarks"] and not video.landmarks:
            raise InputError(
                f"The run was trained on its corpus's own landmarks, and {video.name} has none: a detector finds only "
                f"{len(TEMPLATE)}. For new videos, train with another --model.features.kind."
            )
        return self.raw.of(video if fitted["own_landmarks"] else replace(video, landmarks=None))

    def _require_width(self, video: Video, rows: np.ndarray, width: int) -> None:
        if rows.shape[1] != width:
            raise InputError(
                f"{video.name} has {rows.shape[1]} {self.name} features a frame, and training has {width}. "
                "Make them in the same way for all videos."
            )

    def _require_own_files(self, videos: Sequence[Video]) -> None:
        owners: dict[object, Video] = {}
        for video in videos if self.options.kind == "openface" else ():
            file = openface_file(video, self.options.folder)
            if (owner := owners.setdefault(file, video)).path != video.path:
                raise InputError(
                    f"{owner.name} and {video.name} would share {file}. Rename one, or keep each file beside its video."
                )


class FaceProjection(Encoder):
    """The features called `face`: the shape of the landmarks and the texture of the skin.

    Where most training faces were drawn or came cropped, it is texture alone, and needs no landmarker.
    """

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


def _mirrored_shapes(rows: np.ndarray) -> np.ndarray:
    return (rows.reshape(len(rows), -1, 3)[:, TWINS] * MIRROR).reshape(rows.shape)


def sampled_rows(videos: Sequence[Video], most: int) -> list[np.ndarray]:
    """For each video, its part of up to `most` rows that are spread evenly over all of them."""
    edges = np.cumsum([0, *(len(video.face_frames) for video in videos)])
    chosen = np.linspace(0, edges[-1] - 1, min(most, edges[-1])).round().astype(int)
    parts = np.split(chosen, np.searchsorted(chosen, edges[1:-1]))
    return [part - first for part, first in zip(parts, edges, strict=False)]
