"""What a run's training footage was like, and how far other footage lies from it."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from lightning_zoo.features.appearance import SIDE, gradient_histograms, grey, mirrored_histograms
from lightning_zoo.nn.stored import WithArrays
from lightning_zoo.solvers.arrays import Arrays
from zoo_data.store.crops import Crops

MOST_RECORDINGS, FRAMES, COMPONENTS, FOLDS = 256, 8, 32, 4
USUAL_SHARE = 0.9


class Familiarity(WithArrays):
    """Distances compare the texture of faces, which depends on the camera and the light as well as on the person.

    A distance of 1 is that within which `USUAL_SHARE` of the training recordings lie from the other people's.
    """

    def fit(self, recordings: Sequence[tuple[str, Crops]]) -> None:
        """From each training recording's person and crops. One person is too few, and leaves the run without."""
        shown = [(person, crops) for person, crops in recordings if crops.has_face.any()]
        shown = [shown[number] for number in _spread(len(shown), MOST_RECORDINGS)]
        folds = np.unique([person for person, _ in shown], return_inverse=True)[1] % FOLDS
        self.fitted = {}
        if not folds.any():
            return
        textures, unseen = [_textures(crops) for _, crops in shown], []
        with threadpool_limits(1):  # so that every process gets the very same numbers
            for fold in np.unique(folds):
                others = _gaussian([own for own, its in zip(textures, folds, strict=True) if its != fold])
                unseen += [_distance(others, textures[number]) for number in np.flatnonzero(folds == fold)]
            self.fitted = _gaussian(textures) | {"usual": np.array(np.quantile(unseen, USUAL_SHARE) + 1e-6)}

    def distance(self, crops: Crops) -> float:
        """0 where it cannot be told."""
        if not (self.fitted and crops.has_face.any()):
            return 0.0
        # Rounded, since it bears on scores, which must not change with the number of threads.
        return round(_distance(self.fitted, _textures(crops)) / float(self.fitted["usual"]), 2)


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _textures(crops: Crops) -> np.ndarray:
    faces = np.flatnonzero(crops.has_face)
    frames = faces[_spread(len(faces), FRAMES)]
    rows = gradient_histograms(grey(crops.read(frames), SIDE)).reshape(len(frames), -1)
    return (rows + mirrored_histograms(rows)) / 2


def _gaussian(textures: list[np.ndarray]) -> Arrays:
    """Of single frames, so that the expressions in training count as familiar."""
    rows = np.concatenate(textures)
    mean = rows.mean(axis=0)
    _, strengths, axes = randomized_svd(rows - mean, min(COMPONENTS, len(rows)), n_iter=2, random_state=0)
    variances = strengths**2 / len(rows)
    # Every direction keeps the average variance, and the main ones have their own on top of it.
    shrinking = np.sqrt(variances / (variances + rows.var(axis=0).mean() + 1e-9))
    return {"mean": mean, "axes": (axes.T * shrinking).astype(np.float16)}


def _distance(gaussian: Arrays, textures: np.ndarray) -> float:
    """Mahalanobis's, but for a factor, of the median face."""
    offset = (np.median(textures, axis=0) - gaussian["mean"]).astype(float)
    return float(np.sqrt(max(offset @ offset - np.square(offset @ gaussian["axes"]).sum(), 0)))
