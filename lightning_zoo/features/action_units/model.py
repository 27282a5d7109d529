"""From one person's videos to the action units in every frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lightning_zoo.features.action_units.actions import WORDS
from lightning_zoo.features.action_units.grimace import HIGHEST, grimace, pspi
from lightning_zoo.features.action_units.inputs import inputs_of, measurable
from lightning_zoo.features.calm import find_calm
from lightning_zoo.solvers.arrays import Arrays, section
from zoo_data.labels.videos import Video
from zoo_data.store.crops import Crops
from zoo_data.store.meshes import CHUNK, meshes_in_chunks
from zoo_data.system.threads import prefetched
from zoo_data.video.timeline import Timeline, stretches

MODEL = Path(__file__).with_name("model.npz")
UNITS = tuple(WORDS)
COLUMNS = (*UNITS, "pspi", "grimace")
# A person's median face may be in pain, or smile, gape or sleep. The rest of each of these groups of units is found
# apart, so that an open mouth is no evidence of pain. The other units rest at their median.
GROUPS = {"pain": ("AU4", "AU6", "AU7", "AU9", "AU10"), "AU12": ("AU12",), "AU26": ("AU26",), "AU43": ("AU43",)}
FPS, THREADS = 25, 2
SMOOTHED_SECONDS = 0.03


@dataclass(frozen=True)
class Measured:
    """`values` has an array for each of `COLUMNS`, with NaN in frames without a face.

    `calm_face` says what the video was compared with. It is empty if there is no face at all.
    """

    values: Arrays
    calm_face: str


def measure_units(videos: Sequence[Video], model: Arrays | None = None) -> list[Measured]:
    """For each of one person's videos, cropped as `inputs.CROP` says. Their timelines may have any rate."""
    model = model or shipped_model()
    videos = [on_model_clock(video) for video in videos]
    scores = {video: scores_of(video, model["weights"]) for video in videos if video.timeline.has_face.any()}
    if not scores:
        return [_without_face(video) for video in videos]
    seen, rows = list(scores), list(scores.values())
    calms = {group: find_calm(section(model, group), seen, rows, FPS) for group in GROUPS}
    # Outside its own group, each of these faces is the median one. So no unit rests above its median.
    rest = np.min([calm.face[: len(UNITS)] for calm in calms.values()], axis=0)
    compared_with = calms["pain"].compared_with(seen)
    return [
        Measured(_per_frame(video.timeline, scores[video][:, : len(UNITS)] - rest), compared_with)
        if video in scores
        else _without_face(video)
        for video in videos
    ]


@cache
def shipped_model() -> Arrays:
    with np.load(MODEL) as file:
        return dict(file)


def on_model_clock(video: Video) -> Video:
    """Its distance from some run's training footage says nothing about this model."""
    return replace(video, timeline=Timeline(video.times, measurable(video), FPS), distance=0.0)


def scores_of(video: Video, weights: np.ndarray) -> np.ndarray:
    """For each tick with a face: the units before the calm face is taken off, then how each group looks."""
    frames, ticks = np.unique(video.face_frames, return_inverse=True)
    return frame_scores(video.crops, frames, weights)[ticks]


def frame_scores(crops: Crops, frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same for some frames, in rising order. NaN where the landmarker saw no face."""

    def score(chunk: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        own, meshes = chunk
        return inputs_of(meshes["shape"][own % CHUNK], crops.read(own)) @ weights[:-1] + weights[-1]

    chunks = zip(
        np.split(frames, np.searchsorted(frames, range(CHUNK, len(crops), CHUNK))), meshes_in_chunks(crops), strict=True
    )
    return np.concatenate(list(prefetched(score, (chunk for chunk in chunks if len(chunk[0])), THREADS)))


def _per_frame(timeline: Timeline, changes: np.ndarray) -> Arrays:
    ticks, grimaces = np.zeros((len(timeline), len(UNITS)), np.float32), np.zeros(len(timeline))
    ticks[timeline.has_face] = changes
    for own in stretches(timeline.has_face):  # nothing is smoothed across a gap
        ticks[own] = gaussian_filter1d(ticks[own], SMOOTHED_SECONDS * FPS, axis=0).clip(0, HIGHEST)
        grimaces[own] = grimace(dict(zip(UNITS, ticks[own].T, strict=True)), FPS)
    units = {unit: timeline.per_frame(own).astype(np.float32) for unit, own in zip(UNITS, ticks.T, strict=True)}
    return units | {"pspi": pspi(units), "grimace": timeline.per_frame(grimaces).astype(np.float32)}


def _without_face(video: Video) -> Measured:
    return Measured({name: np.full(len(video.times), np.nan, np.float32) for name in COLUMNS}, "")
