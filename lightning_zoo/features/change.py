"""How a face's edges and skin have moved from its calm self."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lightning_zoo.features.calm import calmest
from lightning_zoo.features.encoder import Arrays, Encoder, Features
from lightning_zoo.features.looks import Rest, fit_looks, pain_at_rest
from lightning_zoo.features.projection import SAMPLED_FRAMES, sampled_rows
from lightning_zoo.features.raw import RawFeatures
from lightning_zoo.solvers.bag_regression import linear_scores
from lightning_zoo.solvers.bounded_regression import BoundedRegression, sharpness_for
from zoo_data.examples import Example, stacked_bags
from zoo_data.labelled import Video
from zoo_data.movement.flow import changes_in
from zoo_data.task import Task

COMPONENTS = {"edges": 96, "flow": 64}
SMOOTHED_SECONDS = 0.08
PENALTY, SHARPER = 0.3, 2.5
CHANGE, HELD, DOUBT = slice(-2), -2, -1


class ChangeEncoder(Encoder):
    """A row holds the frame's CHANGE from its video's calmest frames, which share its light. Then come the level
    that those frames are judged to have HELD, and the DOUBT in that judgement, as a spread in levels.
    """

    reference = True

    def __init__(self, task: Task, *, flow: bool, smooth: bool) -> None:
        self.task, self.smooth = task, smooth
        self.parts = ["edges", "flow"] if flow else ["edges"]
        self.histograms = RawFeatures(Features("hog"), task.crop.size)

    def describe(self) -> str:
        return f"{' and '.join(self.parts)} from the calm face"

    def collect(self, videos: Iterable[Video]) -> None:
        for video in videos:
            if video.timeline.has_face.any():
                self.histograms.of(video)
                if "flow" in self.parts:
                    changes_in(video.crops)

    def fit(self, videos: Sequence[Video]) -> Arrays:
        fitted: Arrays = {}
        for part in self.parts:
            fitted |= self._fit_axes(part, videos)
        # The median face is a poor reference, but good enough to learn which way pain moves a face.
        examples = [Example(video, self._from_median(fitted, video), self.task.scale) for video in videos]
        rows, bags, levels = stacked_bags(examples)
        sharpness = SHARPER * sharpness_for(bags, self.task)
        regression = BoundedRegression(rows, bags, levels, self.task.scale.levels - 1)
        fitted |= {"riser": regression.solve(sharpness, PENALTY), "highest": np.array(levels.max() or 1)}
        rises = np.concatenate([self._rises(fitted, example.features)[0] for example in examples])
        return fitted | self._fit_looks(videos, regression.spread(rises, by_mean=not sharpness))

    def _fit_looks(self, videos: Sequence[Video], levels: np.ndarray) -> Arrays:
        """From a guess at each row's level."""
        labelled = np.flatnonzero(np.isfinite(levels))
        chosen = np.zeros(len(levels), bool)
        chosen[labelled[:: len(labelled) // SAMPLED_FRAMES + 1]] = True
        lengths = [len(video.face_frames) for video in videos]
        pairs = zip(videos, np.split(chosen, np.cumsum(lengths)[:-1]), strict=True)
        faces = np.concatenate([self._raw("edges", video)[own] for video, own in pairs if own.any()])
        people = np.repeat(np.unique([video.subject for video in videos], return_inverse=True)[1], lengths)
        return fit_looks(faces, levels[chosen], people[chosen], self.task.scale.levels - 1)

    def encode(self, fitted: Arrays, videos: Sequence[Video]) -> list[np.ndarray]:
        changes, rests = [], []
        for video in videos:
            rows = self._from_median(fitted, video)
            rises, calm = self._rises(fitted, rows)
            edges = self._raw("edges", video).mean(axis=0, where=calm[:, None], dtype=float)
            looks = linear_scores(fitted["looks"], edges).item()
            changes.append(rows - rows[calm].mean(axis=0))
            rests.append(Rest(looks, np.quantile(rises, 0.99), video.known_calm))
        held, doubts = pain_at_rest(rests, float(fitted["highest"]))
        return [
            np.hstack([rows, np.full((len(rows), 2), [level, doubt * fitted["looks_error"]])], dtype=np.float32)
            for rows, level, doubt in zip(changes, held, doubts, strict=True)
        ]

    def _rises(self, fitted: Arrays, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many levels each of a video's rows lies above its calmest, and which those are."""
        (rises,), (calm,), _ = calmest(fitted["riser"], [rows], float(fitted["highest"]))
        return rises, calm

    def _from_median(self, fitted: Arrays, video: Video) -> np.ndarray:
        rows = np.hstack([self._raw(part, video) @ fitted[part] for part in self.parts])
        if self.smooth:
            rows = gaussian_filter1d(rows, SMOOTHED_SECONDS * self.task.fps, axis=0)
        return rows - np.median(rows, axis=0)

    def _fit_axes(self, part: str, videos: Sequence[Video]) -> Arrays:
        """The directions in which faces change within videos, scaled to a mean variance of 1."""
        pairs = zip(videos, sampled_rows(videos, SAMPLED_FRAMES), strict=True)
        samples = ((self._raw(part, video), rows) for video, rows in pairs if len(rows))
        # A still differs from its mean by rounding alone, which must not be scaled up.
        changes = np.concatenate([(raw[rows] - raw.mean(axis=0)) * np.ptp(raw, axis=0).any() for raw, rows in samples])
        variances, axes = np.linalg.eigh(changes.T @ changes / len(changes))
        kept = slice(-COMPONENTS[part], None)
        return {part: axes[:, kept] / (np.sqrt(variances[kept].mean()) or 1)}

    def _raw(self, part: str, video: Video) -> np.ndarray:
        if part == "edges":
            return self.histograms.of(video)
        flow = changes_in(video.crops).flow
        return flow.reshape(len(flow), -1)[np.cumsum(video.crops.has_face)[video.face_frames] - 1]
