"""Footage in, one aligned crop for each frame out."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from zoo_data.errors import VideoError
from zoo_data.faces.absence import causes
from zoo_data.faces.choice import NobodyThere, check_face_choice, choose
from zoo_data.faces.detection import Detector, Face
from zoo_data.faces.flags import Flag
from zoo_data.faces.geometry import Patch, to_pairs
from zoo_data.faces.hiding import THUMBNAIL_PIXELS
from zoo_data.faces.smoothing import Sighting, steady
from zoo_data.faces.template import TEMPLATE
from zoo_data.faces.tracking import Tracker
from zoo_data.faces.yunet import YuNet
from zoo_data.system.threads import prefetched
from zoo_data.video import Frame, Overview, Reader, read_frames, require_reader

CROP_VERSION = 10  # raise it with any change that alters crops, so that stored ones are made again
PATCH_SPAN = 1.5  # in crop widths: room for smoothing to move the crop
BLACK = 8  # compression leaves a black frame a little above 0


@dataclass(frozen=True)
class CropSettings:
    size: int = 224
    detector: Literal["yunet", "mtcnn"] = "yunet"
    reader: Reader = "pyav"


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """One frame's face. Without one, `image` is None and the coordinates are NaN."""

    time: float
    image: np.ndarray | None  # uint8 (size, size, 3), RGB
    box: np.ndarray  # (4,): x, y, width and height in upright pixels
    landmarks: np.ndarray  # (5, 2) in upright pixels, in the template's order
    flags: Flag = Flag.NONE
    thumbnail: np.ndarray | None = None  # RGB, the same for crops of any size: it tells whether the face is hidden

    @classmethod
    def missing(cls, time: float, flags: Flag = Flag.NONE) -> "FaceCrop":
        return cls(time, None, np.full(4, np.nan, np.float32), np.full((5, 2), np.nan, np.float32), flags)


def require_detector(settings: CropSettings) -> None:
    """Fetch and check now all that cropping will need."""
    require_reader(settings.reader)
    load_detector(settings)


def load_detector(settings: CropSettings) -> Detector:
    if settings.detector == "yunet":
        return YuNet()
    from zoo_data.faces.mtcnn import MTCNN  # imports torch

    return MTCNN()


def crop_footage(
    path: Path, face: str, settings: CropSettings, fps: float | None = None
) -> Generator[FaceCrop, None, None]:
    """One crop for each frame of a video, folder or image, in order. `face` says whose."""

    def read() -> Generator[Frame, None, None]:
        return read_frames(path, reader=settings.reader, fps=fps)

    face = check_face_choice(face)
    if face == "cropped":
        with decoded_ahead(read(), convert=True) as frames:
            yield from (_whole_frame(frame, settings.size) for frame in frames)
        return
    try:
        yield from crop_faces(read, face, load_detector(settings), settings.size, Overview(path))
    except NobodyThere as error:
        raise VideoError(
            f"{path} has no face {face}: {error}. Give a point on the face, in pixels from the top left "
            "of the upright picture, and a moment when it shows."
        ) from error


def crop_faces(
    read: Callable[[], Generator[Frame, None, None]],
    face: str,
    detector: Detector,
    size: int,
    overview: Overview | None = None,
) -> Generator[FaceCrop, None, None]:
    """`read` is called twice: to choose the person, which mostly takes only the opening, and to follow them."""

    def keep(frame: Frame, found: Face | None, flags: Flag) -> Sighting | FaceCrop:
        if found is None:
            return FaceCrop.missing(frame.time, flags | _damage(frame))
        patch = Patch.cut(frame.image, found.pose.widened(PATCH_SPAN), PATCH_SPAN * size)
        return Sighting(frame.time, found, patch, flags | _damage(frame))

    with decoded_ahead(read()) as frames:  # choosing looks at few of them
        people = choose(frames, face, detector, overview)
    if people is None:
        yield from (FaceCrop.missing(frame.time, flags | _damage(frame)) for frame, flags in causes(read(), detector))
        return
    with decoded_ahead(read(), convert=True) as frames:
        for result in steady(keep(*tracked) for tracked in Tracker(people, detector).track(frames)):
            yield _aligned(result, size) if isinstance(result, Sighting) else result


def _aligned(sighting: Sighting, size: int) -> FaceCrop:
    face = sighting.face
    image = cv2.cvtColor(sighting.patch.view(face.pose, size), cv2.COLOR_BGR2RGB)
    thumbnail = cv2.cvtColor(face.patch.view(face.pose, THUMBNAIL_PIXELS), cv2.COLOR_BGR2RGB)
    box = to_pairs(np.array([face.centre - face.extent / 2, face.extent])).ravel()
    return FaceCrop(sighting.time, image, box, to_pairs(face.landmarks), sighting.flags, thumbnail)


def _damage(frame: Frame) -> Flag:
    return Flag.DAMAGED if frame.damaged else Flag.NONE


def _whole_frame(frame: Frame, size: int) -> FaceCrop:
    if frame.image.max() <= BLACK:
        return FaceCrop.missing(frame.time, _damage(frame) or Flag.DARK)
    height, width = frame.image.shape[:2]
    box = np.array([0, 0, width, height], np.float32)
    # Shrinking by a whole factor is several times faster.
    factor = min(math.ceil(max(height, width) / THUMBNAIL_PIXELS), 4)
    thumbnail = _resized(cv2.resize(frame.image, (factor * THUMBNAIL_PIXELS,) * 2), THUMBNAIL_PIXELS)
    return FaceCrop(frame.time, _resized(frame.image, size), box, TEMPLATE * box[2:], thumbnail=thumbnail)


def _resized(image: np.ndarray, size: int) -> np.ndarray:
    interpolation = cv2.INTER_AREA if max(image.shape[:2]) > size else cv2.INTER_LINEAR
    return cv2.cvtColor(cv2.resize(image, (size, size), interpolation=interpolation), cv2.COLOR_BGR2RGB)


@contextmanager
def decoded_ahead(frames: Generator[Frame, None, None], convert: bool = False) -> Iterator[Iterator[Frame]]:
    """The same frames and errors, from a thread. With `convert`, it also makes each frame's pixels ready."""

    def decode(_: int) -> Frame | None:
        if (frame := next(frames, None)) and convert:
            frame.image  # noqa: B018
        return frame

    with closing(frames), closing(prefetched(decode, count(), 1, ahead=4)) as coming:
        yield iter(partial(next, coming), None)
