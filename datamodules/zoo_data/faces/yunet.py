"""OpenCV's YuNet detector and its weights."""

import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from zoo_data.errors import InputError

SETTING = "LIGHTNING_ZOO_DETECTOR"
HUB_REPO, HUB_FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
HUB_SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
REMEDY = (
    f"Set {SETTING} to a copy of {HUB_FILE} from huggingface.co/{HUB_REPO}, or run "
    'pip install ".[mtcnn]" and use --data.detector mtcnn, which needs no download.'
)


class YuNet:
    smallest_face = 12

    def __init__(self) -> None:
        path = find_weights()
        try:
            # OpenCV cannot open every path on Windows.
            self._for_squares, self._for_frames = _networks(path.read_bytes(), threading.get_ident())
        except (OSError, cv2.error) as error:
            raise InputError(f"{path} is not a YuNet model that OpenCV can load. {REMEDY}") from error

    def __call__(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        network = self._for_squares if height == width else self._for_frames
        network.setInputSize((width, height))
        rows = network.detect(image)[1]
        return np.empty((0, 15), np.float32) if rows is None else rows


@lru_cache(maxsize=4)  # loading is slow beside cropping a still; threads cannot share a network
def _networks(weights: bytes, thread: int) -> list[cv2.FaceDetectorYN]:
    """A network is laid out anew whenever its input changes size, so squares get their own."""
    # OpenCV 5 warns about a back end that nobody asked for.
    verbosity = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    try:
        model, config = np.frombuffer(weights, np.uint8), np.empty(0, np.uint8)
        networks = [cv2.FaceDetectorYN.create("onnx", model, config, (32, 32), 0.5) for _ in range(2)]
    finally:
        cv2.utils.logging.setLogLevel(verbosity)
    networks[0].detect(np.zeros((32, 32, 3), np.uint8))  # another kind of model fails only when it runs
    return networks


def find_weights() -> Path:
    if local := os.environ.get(SETTING):
        path = Path(local).expanduser()
        if not path.is_file():
            raise InputError(f"{SETTING} names {path}, which is not a file. {REMEDY}")
        return path
    path = _from_hub()
    if hashlib.sha256(path.read_bytes()).hexdigest() != HUB_SHA256:
        raise InputError(f"{path} fails its SHA-256 check. Delete it to fetch it again. {REMEDY}")
    return path


def _from_hub() -> Path:
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(HUB_REPO, HUB_FILE), str):
        return Path(cached)
    try:
        # One attempt first: the download itself retries for a long time when there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(HUB_REPO, HUB_FILE), timeout=5)
        return Path(hub.hf_hub_download(HUB_REPO, HUB_FILE))
    except Exception as error:  # the types depend on the hub's HTTP library, which changes
        raise InputError(
            f"The face detector's weights could not be fetched ({type(error).__name__}). {REMEDY}"
        ) from error
