"""Eyes and mouth, which change shape too much to be warped and so are drawn anew in every frame.

Each edge is a height per column, so a whole run of frames takes a few array operations. Per-frame
values are (frames, 1, 1, 1) and images (frames, 3, rows, columns).
"""

import numpy as np

from zoo_data.corpora.synthetic.canvas import EYE_X, EYE_Y, MOUTH_Y, Canvas, bell, paint, rgb
from zoo_data.corpora.synthetic.muscles import JAW_DROP
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.portrait import SHADOW

Strengths = dict[int, np.ndarray]


class Patch:
    """A box of a run of frames (frames, rows, columns, 3), copied out with colours first for speed."""

    def __init__(self, canvas: Canvas, frames: np.ndarray, half_width: float, top: float, bottom: float):
        rows, columns = canvas.window(half_width, top, bottom)
        self.x, self.y, self.pixel = canvas.x[:, columns], canvas.y[rows], canvas.pixel
        self._view = frames[:, rows, columns].transpose(0, 3, 1, 2)
        self.image = self._view.copy()

    def inside(self, distance: np.ndarray) -> np.ndarray:
        """The share of each pixel that an edge this far past its centre covers."""
        return (distance / self.pixel + 0.5).clip(0, 1)

    def between(self, top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return self.inside(self.y - top) - self.inside(self.y - bottom)

    def put_back(self) -> None:
        self._view[:] = self.image


def draw_eyes(canvas: Canvas, person: Person, frames: np.ndarray, au: Strengths, gaze: np.ndarray) -> None:
    patch = Patch(canvas, frames, EYE_X + 0.125, EYE_Y - 0.09, EYE_Y + 0.05)
    x, y, image = patch.x, patch.y, patch.image
    along = (abs(x) - EYE_X) / person.eye_width  # -1 at the inner corner, 1 at the outer
    arch = (1 - along**2).clip(0)
    corners = EYE_Y + 0.008 - person.eye_tilt * along
    rise = 0.66 * (1 + 0.4 * au[5]) * (1 - 0.45 * au[7]) * (1 - 0.2 * au[6]) * (1 - 0.2 * au[4])
    sag = 0.34 - 0.3 * np.maximum(au[6], au[7]) - 0.1 * np.minimum(au[6], au[7]) - 0.05 * au[9]
    lower = corners + person.eye_opening * sag * arch * (1 + 0.2 * along)
    open_lid = corners - person.eye_opening * rise * arch**0.75 * (1 - 0.15 * along)
    upper = np.minimum(open_lid + au[43] * (lower - open_lid), lower)

    crease = 0.24 * bell(y - open_lid + 0.024, 0.008) * (1 - 0.6 * au[43]) + 0.2 * bell(y - lower, 0.009)
    image *= 1 - crease * (1.25 - along**2).clip(0, 1) ** 0.5 * SHADOW

    across, down = x - np.sign(x) * EYE_X - gaze, y - EYE_Y + 0.004
    radius, iris = np.sqrt(across**2 + down**2), 0.42 * person.eye_width
    eyeball = rgb(0.95, 0.93, 0.91) * (0.78 + 0.22 * person.skin[0]) * (0.72 + 0.28 * arch) + 0 * radius
    paint(
        eyeball,
        patch.inside(iris - radius),
        rgb(*person.iris) * (1.25 - 0.8 * (radius / iris) ** 4 + 9 * down),
    )
    paint(eyeball, patch.inside(0.42 * iris - radius), (0.04, 0.03, 0.04))
    eyeball *= 1 - 0.4 * bell(y - upper, 0.018)
    eyeball += 0.8 * bell(across + 0.012, 0.007) * bell(down + 0.011, 0.007)
    paint(image, patch.between(upper, lower), eyeball)

    lashes = person.lashes * (1 - ((along - 0.1) / 1.1) ** 2).clip(0) ** 0.5 * (1 + 0.3 * along)
    paint(image, 0.92 * patch.between(upper - lashes, upper), (0.11, 0.07, 0.07))
    patch.put_back()


def draw_mouth(canvas: Canvas, person: Person, frames: np.ndarray, au: Strengths) -> None:
    patch = Patch(canvas, frames, 0.26, MOUTH_Y - 0.13, MOUTH_Y + 0.19)
    x, y, image = patch.x, patch.y, patch.image
    along = x / (person.mouth_width * (1 + 0.24 * au[12] + 0.22 * au[20] - 0.12 * au[26]))
    arch = (1 - along**2).clip(0)
    square = (1 - along**4).clip(0)  # a grimace opens the mouth right to its corners; a smile does not
    seam = MOUTH_Y + 0.006 * arch + au[12] * (0.054 * arch - 0.05) + (0.02 * au[20] + 0.004 * au[10]) * (1 - arch)
    seam = seam + 0.3 * JAW_DROP * au[26] * (1 - arch) - 0.016 * au[9] * arch
    top = seam - (0.036 * au[10] + 0.012 * au[9]) * square - 0.018 * au[25] * arch**0.7
    bottom = seam + (0.024 * au[25] + JAW_DROP * au[26]) * arch**0.7 + 0.016 * au[20] * au[25] * square
    bottom = bottom + 0.022 * au[12] * au[25] * arch
    thickness = person.lip_thickness * (1 - 0.22 * au[12] - 0.2 * au[20])
    upper_edge = top - thickness * 0.85 * arch * (1 - 0.25 * bell(along, 0.15))
    lower_edge = bottom + thickness * 1.2 * arch**0.75

    dimples = 0.22 * bell(abs(along) - 1, 0.11) * bell(y - seam, 0.016)
    image *= 1 - (dimples + 0.17 * arch**2 * bell(y - lower_edge - 0.012, 0.018)) * SHADOW
    lips = rgb(*person.lips)
    paint(image, patch.between(upper_edge, top), lips * (0.92 - 0.16 * bell(y - top, 0.016)))
    gloss = bell(y - bottom - 0.55 * thickness, 0.013) * bell(along, 0.5)
    paint(image, patch.between(bottom, lower_edge), lips * (0.96 + 0.1 * gloss) + 0.07 * gloss)

    bite = MOUTH_Y + 0.014 - 0.008 * (1 - arch) + au[12] * (0.045 * arch - 0.03)
    teeth = patch.inside(bite - y) + 0.75 * patch.inside(y - bite - 0.005 - 1.15 * JAW_DROP * au[26])
    teeth *= (0.25 + 0.75 * arch) * (1 - 0.1 * np.cos(x * (np.pi / 0.036)) ** 12)
    paint(image, patch.between(top, bottom), rgb(0.22, 0.07, 0.08) + teeth * rgb(0.73, 0.85, 0.8))
    line = 0.0035 * (1.1 - along**2).clip(0) ** 0.25
    paint(image, 0.7 * patch.between(top - line, top + line), 0.35 * lips)
    patch.put_back()
