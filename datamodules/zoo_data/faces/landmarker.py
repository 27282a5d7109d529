"""MediaPipe's Face Landmarker network, run by LiteRT: 478 points of a face, in three dimensions."""

import hashlib
import io
import os
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cv2
import numpy as np

from zoo_data.errors import InputError
from zoo_data.faces.exposure import brighten
from zoo_data.faces.geometry import Patch, Similarity, to_complex
from zoo_data.system.cache import cache_folder
from zoo_data.system.files import replacing

SETTING, FILE = "LIGHTNING_ZOO_LANDMARKER", "face_landmarker.task"
URL = f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{FILE}"
SHA256, BYTES = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff", 3_758_596
WITHOUT = "--model.backbone hog for a network, --model.landmarks false for dynamics, or another --model.features.kind."
POINTS, PIXELS = 478, 256
OUTER_EYE_CORNERS = 33, 263
SQUARE_SPAN = 1.5  # in lengths of the face, as the network was trained
WELL_PLACED = 0.2  # how far a square may be from the one that its own points ask for, as a share of its side


class Landmarker:
    """Up to `threads` threads may use one at the same time."""

    def __init__(self, threads: int = 1) -> None:
        if find_spec("ai_edge_litert") is None:
            raise InputError(
                "Landmarks need the package ai-edge-litert, which is not made for every kind of computer. Install it, "
                f"or do without: {WITHOUT}"
            )
        from ai_edge_litert.interpreter import Interpreter

        network = zipfile.ZipFile(io.BytesIO(read_model())).read("face_landmarks_detector.tflite")
        self._idle: SimpleQueue[Any] = SimpleQueue()
        with _without_stderr():  # LiteRT announces its back end there, and has no switch for that
            for _ in range(threads):
                interpreter = Interpreter(model_content=network, num_threads=1)
                interpreter.allocate_tensors()
                self._idle.put(interpreter)
        self._input = interpreter.get_input_details()[0]["index"]
        self._outputs = [own["index"] for own in interpreter.get_output_details()[:2]]

    def __call__(self, image: np.ndarray, square: Similarity) -> np.ndarray:
        """The points (478, 3) of the face in `square` of a BGR image, in pixels; NaN if it holds none.

        Depth grows away from the camera. No frame depends on another, so a bad stretch spoils nothing after it.
        """
        points, seen = self._run(image, square)
        better = square_round(points)
        if max(abs(better.shift - square.shift), abs(better.scale - square.scale)) > WELL_PLACED * abs(square.scale):
            points, seen = self._run(image, better)
        return points if seen else np.full_like(points, np.nan)

    def _run(self, image: np.ndarray, square: Similarity) -> tuple[np.ndarray, bool]:
        view = Patch.cut(image, square, PIXELS).view(square, PIXELS, cv2.BORDER_CONSTANT)
        pixels = cv2.cvtColor(brighten(view), cv2.COLOR_BGR2RGB)[None] * np.float32(1 / 255)
        interpreter = self._idle.get()
        try:
            interpreter.set_tensor(self._input, pixels)
            interpreter.invoke()
            points, logit = (interpreter.get_tensor(index) for index in self._outputs)
        finally:
            self._idle.put(interpreter)
        points, place = points.reshape(POINTS, 3), square.from_pixels(PIXELS)
        flat = place(to_complex(points[:, :2] - 0.5))  # the network counts from a pixel's corner
        return np.column_stack([flat.real, flat.imag, points[:, 2] * abs(place.scale)]), logit.item() > 0


def square_round(points: np.ndarray) -> Similarity:
    """The view that the network expects of a face with these points: centred, with the eyes horizontal."""
    flat = to_complex(points[:, :2])
    turn = np.exp(1j * np.angle(flat[OUTER_EYE_CORNERS[1]] - flat[OUTER_EYE_CORNERS[0]]))
    upright = flat / turn
    low, high = complex(upright.real.min(), upright.imag.min()), complex(upright.real.max(), upright.imag.max())
    return Similarity(SQUARE_SPAN * max((high - low).real, (high - low).imag, 1) * turn, (low + high) / 2 * turn)


def read_model() -> bytes:
    """From the file that the user names, or else from the cache, into which it is fetched once."""
    remedy = f"Set {SETTING} to a copy of {URL}"
    if local := os.environ.get(SETTING):
        path = Path(local).expanduser()
        if not path.is_file():
            raise InputError(f"{SETTING} names {path}, which is not a file. {remedy}")
        if not _is_model(model := path.read_bytes()):
            raise InputError(f"{SETTING} names {path}, which fails its SHA-256 check. {remedy}")
        return model
    path = cache_folder("models") / FILE
    if path.is_file() and _is_model(model := path.read_bytes()):
        return model
    remedy += f". Training can do without landmarks: {WITHOUT}"
    try:
        with urllib.request.urlopen(URL, timeout=10) as response:
            model = response.read(BYTES + 1)
    except (OSError, HTTPException) as error:
        raise InputError(f"The face landmarker could not be fetched ({error}). {remedy}") from error
    if not _is_model(model):
        raise InputError(f"The face landmarker that was fetched fails its SHA-256 check. {remedy}")
    with replacing(path) as draft:
        draft.write_bytes(model)
    return model


def is_at_hand() -> bool:
    """Whether landmarks can be found without a download."""
    file = Path(os.environ.get(SETTING) or cache_folder("models") / FILE).expanduser()
    return bool(find_spec("ai_edge_litert")) and file.is_file()


def _is_model(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


@contextmanager
def _without_stderr() -> Iterator[None]:
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
