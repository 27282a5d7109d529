"""Optical flow from a video's usual face to each of its frames, cached beside the crops."""

import zlib
from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from zoo_data.files import cache_folder, digest, replacing
from zoo_data.store import Crops

FLOW_VERSION = 1  # raise it with any change that alters the flow, so that stored ones are made again
# Every crop is brought to one size, so that its own size changes no measure.
PIXELS, CELLS = 64, 16
STORED = np.dtype("<f2")
CHUNK, SAMPLE = 128, 48


def skin_flow(crops: Crops) -> np.ndarray:
    """(frames with a face, CELLS, CELLS, x and y): how far each patch lies from its usual place, in crop widths."""
    path = cache_folder("movement") / f"{digest((crops.path.name, FLOW_VERSION))}.flow"
    stored = path.read_bytes() if path.exists() else b""
    content = stored[:-4]
    if not content or stored[-4:] != _checksum(content):
        content = b"".join(flow.astype(STORED).tobytes() for flow in _flows(crops))
        with replacing(path, 0o600) as draft:
            draft.write_bytes(content + _checksum(content))
    return np.frombuffer(content, STORED).reshape(-1, CELLS, CELLS, 2).astype(np.float32) / PIXELS


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _flows(crops: Crops) -> Iterator[np.ndarray]:
    # Flow between neighbouring frames would drift when summed, and drown slow movement in noise.
    frames = np.flatnonzero(crops.has_face)
    usual = _usual_face(np.stack(list(_details(crops, frames[:: -(-len(frames) // SAMPLE)]))))
    for detail in _details(crops, frames):
        flow = np.empty((PIXELS, PIXELS, 2), np.float32)
        cv2.calcOpticalFlowFarneback(
            usual, detail, flow, pyr_scale=0.5, levels=1, winsize=7, iterations=2, poly_n=5, poly_sigma=1.1, flags=0
        )
        yield cv2.resize(flow, (CELLS, CELLS), interpolation=cv2.INTER_AREA)


def _usual_face(sample: np.ndarray) -> np.ndarray:
    """The mean of the quarter of the frames that are most alike. A median of all would blend two expressions."""
    rows = sample.reshape(len(sample), -1)
    distances, count = cdist(rows, rows), 1 + len(rows) // 4
    centre = np.sort(distances)[:, :count].sum(1).argmin()
    return sample[distances[centre].argsort()[:count]].mean(0)


def _details(crops: Crops, frames: np.ndarray) -> Iterator[np.ndarray]:
    """Local contrast, which exposure, broad shading and the skin's tone hardly change."""
    interpolation = cv2.INTER_AREA if crops.size > PIXELS else cv2.INTER_CUBIC
    for start in range(0, len(frames), CHUNK):
        for image in crops.read(frames[start : start + CHUNK]):
            grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (PIXELS, PIXELS), interpolation=interpolation)
            light = np.log(grey.astype(np.float32) + 10)
            # Farneback's method expects the contrast of 8-bit pictures, and damps the flow of fainter ones.
            yield 200 * (cv2.GaussianBlur(light, (0, 0), 0.6) - cv2.GaussianBlur(light, (0, 0), 4))
