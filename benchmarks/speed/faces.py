"""Video files to aligned crops."""

from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.speed.setting import Setting
from zoo_data.faces import CropSettings, crop_footage
from zoo_data.faces.template import TEMPLATE
from zoo_data.video import read_frames

FPS, FRAMES, SIZE = 25, 750, 224
PIXELS_FOR_MTCNN = 12_000_000  # it treats every frame alike, so a few will do


def film(setting: Setting, height: int) -> Path:
    """The start of `--video`, played to and fro for 30 s in a 16:9 H.264 frame."""
    path, width = setting.scratch / f"{height}p.mp4", height * 16 // 9
    if path.exists():
        return path
    assert setting.video
    pictures = []
    for frame in islice(read_frames(setting.video), 3 * FPS):
        scale = min(height / frame.image.shape[0], width / frame.image.shape[1])
        margin = (np.array([width, height]) - scale * np.array(frame.image.shape[1::-1])) / 2
        place = np.column_stack([scale * np.eye(2), margin])
        image = cv2.warpAffine(frame.image, place, (width, height), borderMode=cv2.BORDER_REPLICATE)
        pictures.append(av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p"))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast"}, width=width, height=height)
        for number, picture in enumerate(islice(cycle(pictures + pictures[::-1]), FRAMES)):
            picture.pts = number
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def _tracked(setting: Setting, height: int) -> float:
    def crop() -> None:
        crops = crop_footage(film(setting, height), "largest", CropSettings(SIZE))
        faces = sum(crop.image is not None for crop in crops)
        if faces < 0.9 * FRAMES:
            raise ValueError(f"Only {faces} of {FRAMES} frames show a face. Choose another --video.")

    return setting.fastest(crop, 2) / FRAMES


def _mtcnn(setting: Setting, height: int) -> float:
    from zoo_data.faces.mtcnn import MTCNN  # imports torch, which would count towards our side's memory

    detector, frames = MTCNN(), PIXELS_FOR_MTCNN * 9 // (16 * height**2)

    def crop() -> None:
        for frame in islice(read_frames(film(setting, height)), frames):
            for face in sorted(detector.detect(frame.image), key=lambda face: face[2] * face[3])[-1:]:
                matrix, _ = cv2.estimateAffinePartial2D(face[4:14].reshape(5, 2), TEMPLATE * SIZE, method=cv2.LMEDS)
                cv2.warpAffine(frame.image, matrix, (SIZE, SIZE))

    return setting.fastest(crop, 2) / frames


prepare, tracked, mtcnn = (partial(function, height=360) for function in (film, _tracked, _mtcnn))
prepare_hd, tracked_hd, mtcnn_hd = (partial(function, height=1080) for function in (film, _tracked, _mtcnn))
