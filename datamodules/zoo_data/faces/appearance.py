"""How alike two faces look: no face recognition, but enough to tell apart the few people in one video."""

from contextlib import suppress
from functools import cached_property

import cv2
import numpy as np

from zoo_data.faces.geometry import Patch, Similarity

PIXELS, MARGIN = 60, 6
FRAMING = Similarity(1.5, -0.15j)  # the crop, with the hairline and room to shift
INNER = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
CELLS, DIRECTIONS = 8, 8
SKIN = np.s_[14:52, 20:40]  # forehead to lips, without hair or background
BANDS = [np.s_[12:22, 20:40], np.s_[34:52, 20:40]]  # the forehead; cheeks to lips
WASHED_OUT = 0.5  # of another look's contrast
# From log blue, green and red. Posture and strain change brightness and redness, so blue against the rest counts most.
SKIN_AXES = np.array([[0.08, 0.08, 0.08], [0, -0.4, 0.4], [-1.25, 0.5, 0.75]]).T


class Look:
    """A thumbnail of an aligned face."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.pixels = pixels
        self.grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)

    @classmethod
    def of(cls, patch: Patch, pose: Similarity) -> "Look":
        return cls(patch.view(pose.after(FRAMING), PIXELS))

    @cached_property
    def edges(self) -> np.ndarray:
        """Histograms of gradient directions, scaled to length 1. Brightness and contrast cancel out."""
        across, down = cv2.spatialGradient(self.grey)
        strength, angle = cv2.cartToPolar(across[INNER].astype(np.float32), down[INNER].astype(np.float32))
        direction = np.rint(angle * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
        votes = np.eye(DIRECTIONS, dtype=np.float32)[direction] * strength[..., None]
        cells = cv2.resize(cv2.blur(votes, (3, 3)), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        cells = np.sqrt(np.abs(cells) / (cells.sum(-1, keepdims=True) + 0.3 * strength.mean() + 1e-6))
        centred = (cells - cells.mean()).ravel()
        return centred / (np.linalg.norm(centred) + 1e-6)

    @cached_property
    def tones(self) -> np.ndarray:
        """Coarse log colours, less the exposure."""
        cells = cv2.resize(self.pixels[INNER], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
        tones = np.log(cells + 10.0)
        return tones - tones.mean()

    @cached_property
    def skin(self) -> np.ndarray:
        """The median and upper quartile of the face's colours, which an expression moves about but hardly changes."""
        return _skin(self.pixels[SKIN])

    @cached_property
    def bands(self) -> np.ndarray:
        return np.array([_skin(self.pixels[band]) for band in BANDS])

    def band_change(self, other: "Look") -> float:
        """Like `skin_change`, in the upper or lower face, whichever changed less: the other may be covered."""
        return float(np.linalg.norm(self.bands - other.bands, axis=2).mean(axis=1).min())

    def differs_by_glare(self, other: "Look") -> bool:
        """Whether one of the two is washed out, so that their colours cannot be compared."""
        dim, bright = sorted((look.grey[SKIN] for look in (self, other)), key=np.mean)
        return bool(bright.std() / (bright.mean() + 1) < WASHED_OUT * dim.std() / (dim.mean() + 1))

    def skin_change(self, other: "Look") -> float:
        """About 0.01 for one person in one light, whatever the expression, and about 0.1 for two."""
        return float(np.linalg.norm(self.skin - other.skin, axis=1).mean())

    def likeness(self, other: "Look") -> float:
        """1 for equal pictures, about 0.95 for one person and about 0.7 for two in the same light."""
        return self.likeness_as_is(self._align(other))

    def likeness_as_is(self, other: "Look") -> float:
        return float(0.6 * (self.edges @ other.edges) + 0.4 * (1 - np.abs(self.tones - other.tones).mean()))

    def tone_change(self, other: "Look") -> float:
        """Tells people apart more sharply than `likeness`, but only while the light stays the same."""
        return float(np.abs(self.tones - self._align(other).tones).mean())

    def _align(self, other: "Look") -> "Look":
        """Take out the landmarks' error, which makes one face differ from itself as much as two do."""
        core = 2 * MARGIN
        matrix: np.ndarray = np.array([[1, 0, core], [0, 1, core]], np.float32)
        with suppress(cv2.error):  # raised when nothing matches; the comparison then says so
            template = self.grey[core:-core, core:-core]
            stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
            matrix = cv2.findTransformECC(template, other.grey, matrix.copy(), cv2.MOTION_AFFINE, stop)[1]
        # Only the rigid part: stretching would hide the difference between two faces' shapes.
        scale = complex(matrix[0, 0] + matrix[1, 1], matrix[1, 0] - matrix[0, 1]) / 2
        middle = (PIXELS - 1) / 2
        centre = complex(*matrix @ [middle - core, middle - core, 1])
        return Look(Similarity(scale, centre - scale * middle * (1 + 1j)).sample(other.pixels, PIXELS))


def _skin(pixels: np.ndarray) -> np.ndarray:
    colours = np.sort(np.log(pixels.reshape(-1, 3) + 10.0) @ SKIN_AXES, axis=0)
    return colours[[len(colours) // 2, 3 * len(colours) // 4]]
