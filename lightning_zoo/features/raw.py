"""Features as their kind computes them, cached beside the crops."""

import hashlib
import inspect
import uuid
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from lightning_zoo.features.embedding import embedder
from lightning_zoo.features.options import Features
from lightning_zoo.registry import FEATURES
from zoo_data.corpora.openface import openface_places
from zoo_data.errors import InputError
from zoo_data.labels.videos import Video
from zoo_data.movement.flow import FLOW_VERSION
from zoo_data.store.meshes import meshes_of
from zoo_data.system.cache import cache_path, cached_stream, fingerprint
from zoo_data.system.files import digest

FEATURE_VERSION = 5  # raise it with any change that alters built-in features, so that stored ones are made again
CHUNK = 256


@dataclass(frozen=True, eq=False)
class Frames:
    """Some frames of one video, all with a face. A kind of features turns them into an array with a row for each."""

    video: Video
    numbers: np.ndarray
    options: Features

    @cached_property
    def images(self) -> np.ndarray:
        """RGB crops, uint8 (frames, size, size, 3)."""
        return self.video.crops.read(self.numbers)

    @property
    def among_faces(self) -> np.ndarray:
        """Their places among the video's frames with a face."""
        return np.cumsum(self.video.crops.has_face)[self.numbers] - 1


class RawFeatures:
    def __init__(self, options: Features, size: int) -> None:
        self.options, self.size, self.extract = options, size, FEATURES.named(options.kind)

    @cached_property
    def network(self) -> str:
        """A digest of the weights behind an embedding."""
        options = self.options
        return embedder(options.backbone, options.weights, self.size).identity if options.kind == "embedding" else ""

    def of(self, video: Video) -> np.ndarray:
        """(ticks with a face, dimensions), mapped from disk. A row with NaN is no data."""
        if self.options.kind == "mesh":  # which the store holds already
            return mesh_shapes(video, video.face_frames)
        path = cache_path("features", f"{self._key(video)}.features")
        return cached_stream(path, partial(self._compute, video)).view("<f4").reshape(len(video.face_frames), -1)

    def _compute(self, video: Video) -> Iterator[np.ndarray]:
        widths = set()
        for numbers in chunks(video.face_frames):
            rows = np.asarray(self.extract(Frames(video, numbers, self.options)), "<f4")
            if rows.shape[:1] != numbers.shape or not rows.size:
                raise InputError(
                    f"The features '{self.options.kind}' have shape {rows.shape} for {len(numbers)} frames. "
                    "Return one row for each frame."
                )
            widths.add(rows[0].size)
            if len(widths) > 1:
                raise InputError(f"The features '{self.options.kind}' must give every frame equally many numbers.")
            yield rows

    def _key(self, video: Video) -> str:
        options = self.options
        content = hashlib.sha256(video.face_frames.tobytes())
        if video.landmarks:
            content.update(video.landmarks.values.tobytes() + video.landmarks.at.tobytes())
        table = fingerprint([openface_file(video, options.folder)]) if options.kind == "openface" else None
        settings = (FEATURE_VERSION, FLOW_VERSION, self._code, astuple(options))
        return digest((video.crops.path.name, content.hexdigest(), table, self.network, settings))

    @cached_property
    def _code(self) -> str:
        """So that editing a plug-in renews its features."""
        try:
            return digest(inspect.getsource(inspect.getmodule(self.extract) or self.extract))
        except (OSError, TypeError):  # typed at a prompt, so nothing stored can be trusted
            return uuid.uuid4().hex


def chunks(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK))


def mesh_shapes(video: Video, frames: np.ndarray) -> np.ndarray:
    return meshes_of(video.crops)["shape"][frames].reshape(len(frames), -1)


def openface_file(video: Video, folder: str | None) -> Path:
    if video.path is None:
        raise InputError(f"{video.name} is drawn, so has no OpenFace file. Choose another --model.features.kind.")
    places = openface_places(video.path, folder)
    if file := next((place for place in places if place.is_file()), None):
        return file
    raise InputError(
        f"{video.name} has no OpenFace file at {' or '.join(map(str, places))}. Run OpenFace's FeatureExtraction "
        "on the video, and put the CSV file there."
    )
