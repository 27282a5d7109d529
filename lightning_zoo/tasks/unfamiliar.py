"""Footage that is unlike a run's training footage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lightning_zoo.tasks.base import Scorer
from zoo_data.corpus import Recording
from zoo_data.labels.videos import Video
from zoo_data.store.crops import Crops

# A calm face takes out most of what a camera adds, so a run that uses one may go further.
LIMIT, LIMIT_WITH_CALM_FACE = 1.5, 2.0


def limit_of(method: Scorer) -> float:
    return LIMIT_WITH_CALM_FACE if method.takes_reference else LIMIT


def with_distances(method: Scorer, videos: Sequence[Video]) -> list[Video]:
    return [replace(video, distance=method.familiarity.distance(video.crops)) for video in videos]


def too_unfamiliar(method: Scorer, crops: Mapping[Recording, Crops]) -> dict[Recording, str]:
    """The recordings beyond the limit, each with a line that says so."""
    distances, limit = {own: method.familiarity.distance(crops[own]) for own in crops}, limit_of(method)
    return {
        recording: f"{recording.name}: unlike the training footage (distance {distance:.2f}, limit {limit:g})"
        for recording, distance in distances.items()
        if distance > limit
    }


def why_withheld(method: Scorer) -> str:
    cause = f"The camera, the light or the faces differ too much from those in {method.task.target}"
    if method.task.synthetic:
        cause = "The run has seen only synthetic faces"
    return f"{cause}, so a score could be far off. Train on footage like yours, or say --unfamiliar score."


def familiarity_of(method: Scorer, crops: Mapping[Recording, Crops]) -> dict[str, float]:
    """For metrics.json. It is empty where the run cannot tell."""
    distances = np.array([method.familiarity.distance(own) for own in crops.values() if own.has_face.any()])
    if not (method.familiarity.fitted and len(distances)):
        return {}
    limit = limit_of(method)
    beyond, median = int((distances > limit).sum()), float(np.median(distances))
    return {"recordings": len(distances), "beyond_limit": beyond, "median_distance": median, "limit": limit}


def describe_familiarity(found: Mapping[str, float]) -> str:
    return (
        f"Distance from the training footage: median {found['median_distance']:.2f}, where up to 1 is usual. "
        f"{found['beyond_limit']} of {found['recordings']} recordings are beyond {found['limit']:g}, where predict "
        "gives no score."
    )
