"""What each action unit does to the skin at full strength: where it pulls, and which folds it raises."""

import numpy as np

from zoo_data.corpora.synthetic.canvas import MOUTH_Y, NOSE_Y, Canvas, Points, both
from zoo_data.corpora.synthetic.motion import AU, UNITS
from zoo_data.corpora.synthetic.people import Person

JAW_DROP = 0.07


def pulls(canvas: Canvas, person: Person) -> np.ndarray:
    """How far the skin at each point has come, in canvas pixels: (units, rows, columns, x and y)."""
    brow, corner = person.brow_height, person.mouth_width + 0.04
    field = np.zeros((len(UNITS), canvas.side, canvas.side, 2), np.float32)
    for unit, patch, outward, down in (
        (1, (0.1, brow - 0.04, 0.12, 0.1), 0, -0.045),
        (2, (0.27, brow - 0.04, 0.11, 0.1), 0, -0.04),
        (4, (0.2, brow + 0.04, 0.2, 0.11), 0, 0.056),
        (4, (0.09, brow + 0.02, 0.12, 0.1), -0.028, 0),
        (6, (0.25, 0.49, 0.12, 0.1), 0.004, -0.035),
        (9, (0.06, NOSE_Y, 0.1, 0.11), 0.006, -0.04),
        (9, (0.06, brow + 0.03, 0.09, 0.07), 0, 0.008),
        (10, (0.09, 0.68, 0.12, 0.08), 0.008, -0.028),
        (12, (corner, MOUTH_Y - 0.08, 0.12, 0.14), 0.026, -0.028),
        (20, (corner, MOUTH_Y + 0.03, 0.11, 0.1), 0.025, 0.012),
    ):
        reach = both(canvas.blob(*patch))
        field[AU[unit], ..., 0] += outward * reach * np.tanh(canvas.x / 0.04)
        field[AU[unit], ..., 1] += down * reach
    below_lips = ((canvas.y - MOUTH_Y + 0.04) / 0.12).clip(0, 1)
    field[AU[26], ..., 1] = JAW_DROP * below_lips * canvas.blob(0, 1, 0.4, 1)
    return field / canvas.pixel


def folds(canvas: Canvas, person: Person) -> np.ndarray:
    """How much darker (or, below 0, lighter) the resting skin gets: (units, rows, columns)."""
    blob, brow, nose, mouth = canvas.blob, person.brow_height, person.nose_width, person.mouth_width

    def creases(*paths: Points, width: float = 0.013) -> np.ndarray:
        """Dark lines, each in a wider and lighter bulge."""
        lines = np.maximum.reduce([canvas.stroke(path, width, 0.42 * width) for path in paths])
        return 1.3 * lines - 0.5 * canvas.blur(lines, 1.4 * width)

    forehead = (brow - 0.075, brow - 0.115, brow - 0.155)
    frown = creases([(0.06, brow - 0.11), (0.04, brow - 0.04), (0.05, brow + 0.04)], width=0.022)
    crows_feet = creases(
        [(0.31, 0.335), (0.35, 0.32), (0.385, 0.295)],
        [(0.315, 0.36), (0.355, 0.365), (0.395, 0.36)],
        [(0.3, 0.385), (0.345, 0.405), (0.38, 0.44)],
        width=0.011,
    )
    eye_bag = creases([(0.1, 0.41), (0.19, 0.462), (0.32, 0.44)], width=0.02)
    lower_lid = creases([(0.1, 0.368), (0.2, 0.392), (0.305, 0.368)], width=0.016)
    nose_lines = creases(
        [(-0.05, 0.325), (0, 0.335), (0.05, 0.325)],
        [(0.012, 0.375), (0.055, 0.395), (0.095, 0.445)],
        [(0.018, 0.43), (0.06, 0.455), (0.1, 0.505)],
        width=0.015,
    )
    beside_nose = creases([(nose - 0.015, 0.53), (nose + 0.04, 0.59), (nose + 0.07, 0.68)], width=0.022)
    sneer = creases([(nose, 0.575), (nose + 0.085, 0.655), (mouth + 0.06, 0.81)], width=0.028)
    smile = creases([(nose + 0.03, 0.62), (mouth + 0.05, 0.71), (mouth + 0.07, 0.85)], width=0.022)
    shades = {
        1: 0.22 * creases(*([(-0.16, y + 0.008), (0, y), (0.16, y + 0.008)] for y in forehead), width=0.009),
        2: 0.2 * creases(*([(0.12, y + 0.008), (0.22, y), (0.31, y + 0.02)] for y in forehead), width=0.009),
        4: 0.55 * frown + 0.16 * blob(0, brow, 0.09, 0.07) + 0.2 * blob(0.13, brow + 0.045, 0.09, 0.03),
        6: 0.42 * crows_feet + 0.42 * eye_bag - 0.12 * blob(0.24, 0.54, 0.08, 0.045),
        7: 0.42 * lower_lid + 0.18 * blob(0.2, 0.34, 0.13, 0.055),
        9: 0.48 * nose_lines + 0.4 * beside_nose + 0.12 * blob(0, 0.38, 0.09, 0.08),
        10: 0.46 * sneer + 0.1 * blob(0.05, 0.69, 0.1, 0.04),
        12: 0.2 * smile - 0.06 * blob(0.24, 0.6, 0.09, 0.07),
        20: 0.25 * creases([(mouth + 0.02, 0.76), (mouth + 0.04, 0.83), (mouth + 0.02, 0.92)], width=0.016),
    }
    right = np.stack([shades.get(unit, np.zeros_like(frown)) for unit in UNITS])
    whole = np.where(canvas.x >= 0, right, right[..., ::-1])
    # Bulges catch the light that folds lose. Otherwise a darker picture would give pain away.
    return whole - whole.mean((1, 2), keepdims=True)
