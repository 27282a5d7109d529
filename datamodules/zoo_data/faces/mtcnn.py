"""MTCNN (Zhang et al. 2016): the `mtcnn` package's weights, run by torch so that TensorFlow is not needed."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional
from torchvision.ops import nms

from zoo_data.errors import InputError

PYRAMID_STEP = 0.709
THRESHOLDS = 0.6, 0.7, 0.7


class Network:
    """One stage. `pools` gives each convolution's pooling: its size, and whether it keeps the ragged edge."""

    def __init__(self, path: Path, pools: list[tuple[int, bool] | None]) -> None:
        import joblib

        self.arrays = [torch.from_numpy(np.array(array, np.float32)) for array in joblib.load(path)]
        # Keras keeps (height, width, in, out).
        self.arrays = [array.permute(3, 2, 0, 1).contiguous() if array.ndim == 4 else array for array in self.arrays]
        self.pools = pools

    def __call__(self, x: torch.Tensor) -> list[torch.Tensor]:
        """The heads' outputs: box offsets, landmarks in the last stage, and the probability of a face."""
        arrays = iter(self.arrays)
        for pool in self.pools:
            x = functional.prelu(_layer(x, next(arrays), next(arrays)), next(arrays).flatten())
            if pool:
                x = functional.max_pool2d(x, pool[0], 2, ceil_mode=pool[1])
        *heads, logits = (_layer(x, weight, next(arrays)) for weight in arrays)
        return [*heads, logits.softmax(1)[:, 1]]


def _layer(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    if weight.ndim == 4:
        return functional.conv2d(x, weight, bias)
    return (x.permute(0, 3, 2, 1).flatten(1) if x.ndim == 4 else x) @ weight + bias


class MTCNN:
    smallest_face = 20

    def __init__(self) -> None:
        package = find_spec("mtcnn")  # importing it would ask for TensorFlow
        folder = Path(package.origin).parent / "assets" / "weights" if package and package.origin else None
        if folder is None or not folder.is_dir():
            raise InputError(
                'The MTCNN detector is an extra. Run pip install ".[mtcnn]", or use --data.detector yunet.'
            )
        self.propose = Network(folder / "pnet.lz4", [(2, True), None, None])
        self.refine = Network(folder / "rnet.lz4", [(3, True), (3, False), None, None])
        self.output = Network(folder / "onet.lz4", [(3, True), (3, False), (2, True), None, None])

    def __call__(self, image: np.ndarray) -> np.ndarray:
        # The networks are so small that more threads only wait for each other.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return self.detect(image)
        finally:
            torch.set_num_threads(threads)

    @torch.inference_mode()
    def detect(self, image: np.ndarray) -> np.ndarray:
        rgb = (cv2.cvtColor(image, cv2.COLOR_BGR2RGB).astype(np.float32) - 127.5) / 128
        proposals = torch.cat([torch.empty(0, 5), *self._scan(rgb)])
        boxes = _squared(proposals[nms(proposals[:, :4], proposals[:, 4], 0.7), :4])

        offsets, scores = self.refine(_cut(rgb, boxes, 24))
        kept = _survivors(boxes, scores, THRESHOLDS[1], 0.7)
        boxes = _squared(_moved(boxes[kept], offsets[kept]))

        offsets, marks, scores = self.output(_cut(rgb, boxes, 48))
        sides = boxes[:, 2:] - boxes[:, :2]
        landmarks = boxes[:, None, :2] + marks.reshape(-1, 2, 5).transpose(1, 2) * sides[:, None] - 0.5
        boxes = _moved(boxes, offsets)
        rows = torch.cat([boxes[:, :2], boxes[:, 2:] - boxes[:, :2], landmarks.flatten(1), scores[:, None]], 1)
        return rows[_survivors(boxes, scores, THRESHOLDS[2], 0.3)].numpy()

    def _scan(self, rgb: np.ndarray) -> Iterator[torch.Tensor]:
        """Boxes and scores from a 12-pixel window, slid in steps of 2 over each picture of a pyramid."""
        scale = 12 / self.smallest_face
        while min(rgb.shape[:2]) * scale >= 12:
            scaled = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            offsets, scores = self.propose(torch.from_numpy(scaled).permute(2, 0, 1)[None])
            y, x = torch.nonzero(scores[0] >= THRESHOLDS[0], as_tuple=True)
            corners = 2.0 * torch.stack([x, y], 1)
            boxes, scores = torch.cat([corners, corners + 12], 1) / scale, scores[0, y, x]
            yield torch.cat([_moved(boxes, offsets[0, :, y, x].T), scores[:, None]], 1)[nms(boxes, scores, 0.5)]
            scale *= PYRAMID_STEP


def _survivors(boxes: torch.Tensor, scores: torch.Tensor, threshold: float, overlap: float) -> torch.Tensor:
    order = nms(boxes, scores, overlap)
    return order[scores[order] >= threshold]


def _moved(boxes: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    return boxes + offsets * (boxes[:, 2:] - boxes[:, :2]).repeat(1, 2)


def _squared(boxes: torch.Tensor) -> torch.Tensor:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    half = (boxes[:, 2:] - boxes[:, :2]).amax(1, keepdim=True).clamp(min=2) / 2
    return torch.cat([centres - half, centres + half], 1)


def _cut(rgb: np.ndarray, boxes: torch.Tensor, size: int) -> torch.Tensor:
    crops = np.empty((len(boxes), size, size, 3), np.float32)
    for crop, (left, top, right, bottom) in zip(crops, boxes.tolist(), strict=True):
        side, centre = round(right - left), ((left + right - 1) / 2, (top + bottom - 1) / 2)
        crop[:] = cv2.resize(cv2.getRectSubPix(rgb, (side, side), centre), (size, size), interpolation=cv2.INTER_AREA)
    return torch.from_numpy(crops).permute(0, 3, 1, 2)
