"""Where in long rated intervals the episodes are likely to be, before any model can say.

Random clips show an untrained model so few episodes that it never starts to learn. The scout has little to fit: it
tries unusual frames as patterns, and keeps the one whose strongest match in each interval best follows the ratings.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from zoo_data.sampling.clips import Stretch

EVERY, SIDE, COMPONENTS = 8, 16, 96
PATTERNS_PER_INTERVAL, MOST_PATTERNS, REFINEMENTS = 8, 512, 2
FRAMES_AT_ONCE = 64


def scout(intervals: Sequence[Stretch], labels: np.ndarray) -> list[np.ndarray]:
    """For each interval, a score for each tick: -inf where it was not looked at. The labels must differ."""
    looked_at = [np.flatnonzero(s.video.timeline.has_face[s.ticks.start : s.ticks.stop])[::EVERY] for s in intervals]
    changes = [_changes(interval, ticks) for interval, ticks in zip(intervals, looked_at, strict=True)]
    # Whitening lets a rare expression count for more than constant nodding and talking.
    variances, axes = np.linalg.eigh(sum(own.T @ own for own in changes) / sum(map(len, changes)))
    whitening = (axes[:, -COMPONENTS:] / np.sqrt(variances[-COMPONENTS:] + 1e-4)).astype(np.float32)
    changes = [own @ whitening for own in changes]

    ratings = labels - labels.mean()
    rated_high = [own for own, rating in zip(changes, ratings, strict=True) if rating > 0]
    patterns = np.concatenate([own[peaks((own**2).sum(axis=1), PATTERNS_PER_INTERVAL, 4)] for own in rated_high])
    patterns = patterns[:: -(-len(patterns) // MOST_PATTERNS)]
    for _ in range(REFINEMENTS):
        matches = np.array([own[(own @ patterns.T).argmax(axis=0)] for own in changes])
        patterns = np.tensordot(ratings.astype(np.float32), matches, axes=1)
    strongest = np.array([(own @ patterns.T).max(axis=0) for own in changes])
    best = patterns[(ratings @ strongest / (strongest.std(axis=0) + 1e-9)).argmax()]

    traces = [np.full(len(interval.ticks), -np.inf) for interval in intervals]
    for trace, ticks, own in zip(traces, looked_at, changes, strict=True):
        trace[ticks] = own @ best
    return traces


def _changes(interval: Stretch, ticks: np.ndarray) -> np.ndarray:
    """Small grey faces, without their lighting and minus the interval's median."""
    video = interval.video
    frames = video.timeline.shown[interval.ticks.start + ticks]
    crops = (
        crop for part in np.array_split(frames, len(frames) // FRAMES_AT_ONCE + 1) for crop in video.crops.read(part)
    )
    small = (
        cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), None, 0, 0, cv2.INTER_AREA) for crop in crops
    )
    faces = np.array([face.ravel() for face in small], np.float32)
    faces = (faces - faces.mean(axis=1, keepdims=True)) / (faces.std(axis=1, keepdims=True) + 1)
    return faces - np.median(faces, axis=0)


def peaks(trace: np.ndarray, count: int, apart: int) -> list[int]:
    """Up to `count` places of the highest values, highest first and at least `apart` from each other."""
    trace, found = np.nan_to_num(trace, nan=-np.inf, neginf=-np.inf), list[int]()
    while len(found) < count and trace[peak := int(trace.argmax())] > -np.inf:
        found.append(peak)
        trace[max(peak - apart + 1, 0) : peak + apart] = -np.inf
    return found
