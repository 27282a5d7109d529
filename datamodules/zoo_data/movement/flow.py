"""How each frame differs from its video's usual face. This is the slow step, so it is cached beside the crops."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from zoo_data.faces.template import TEMPLATE
from zoo_data.store.crops import Crops
from zoo_data.system.cache import cached_array

FLOW_VERSION = 2  # raise it with any change that alters the flow, so that stored ones are made again
# Every crop is brought to one size, so that its own size changes no measure.
PIXELS, CELLS = 64, 16
EYE, EYE_SEARCH = (12, 8), (18, 14)  # width and height in pixels
ROW = np.dtype([("flow", "<f2", (CELLS, CELLS, 2)), ("eyes", "<f2", 2)])
CHUNK, SAMPLE = 128, 48


class Changes(NamedTuple):
    """A row for each frame with a face."""

    flow: np.ndarray  # (frames, CELLS, CELLS, x and y): how far each patch lies from its usual place, in crop widths
    eyes: np.ndarray  # (frames, 2): 0 where an eye looks as usual, and about 0.3 where it is shut


def changes_in(crops: Crops) -> Changes:
    rows = cached_array("movement", (crops.path.name, FLOW_VERSION), lambda: np.fromiter(_rows(crops), ROW))
    return Changes(rows["flow"].astype(np.float32) / PIXELS, rows["eyes"].astype(np.float32))


def _rows(crops: Crops) -> Iterator[np.ndarray]:
    # Flow between neighbouring frames would drift when summed, and drown slow movement in noise.
    frames = np.flatnonzero(crops.has_face)
    usual = np.median(list(_details(crops, frames[:: 1 + len(frames) // SAMPLE])), axis=0)
    for detail in _details(crops, frames):
        flow = np.empty((PIXELS, PIXELS, 2), np.float32)
        cv2.calcOpticalFlowFarneback(
            usual, detail, flow, pyr_scale=0.5, levels=1, winsize=7, iterations=2, poly_n=5, poly_sigma=1.1, flags=0
        )
        cells = cv2.resize(flow, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        yield np.array((cells, [_unlikeness(detail, usual, eye) for eye in TEMPLATE[:2]]), ROW)


def _unlikeness(detail: np.ndarray, usual: np.ndarray, eye: np.ndarray) -> float:
    """One minus the correlation of an eye with its usual self, at the best place nearby."""
    centre = (eye * PIXELS).tolist()
    seen, known = cv2.getRectSubPix(detail, EYE_SEARCH, centre), cv2.getRectSubPix(usual, EYE, centre)
    return 1 - float(cv2.matchTemplate(seen, known, cv2.TM_CCOEFF_NORMED).max())


def _details(crops: Crops, frames: np.ndarray) -> Iterator[np.ndarray]:
    """Local contrast, which exposure, broad shading and the skin's tone hardly change."""
    interpolation = cv2.INTER_AREA if crops.size > PIXELS else cv2.INTER_CUBIC
    for start in range(0, len(frames), CHUNK):
        for image in crops.read(frames[start : start + CHUNK]):
            grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (PIXELS, PIXELS), interpolation=interpolation)
            light = np.log(grey.astype(np.float32) + 10)
            # Farneback's method expects the contrast of 8-bit pictures, and damps the flow of fainter ones.
            yield 200 * (cv2.GaussianBlur(light, (0, 0), 0.6) - cv2.GaussianBlur(light, (0, 0), 4))
