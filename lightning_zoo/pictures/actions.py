"""The parts of a face that have moved, drawn on a frame."""

from collections.abc import Mapping

import cv2
import numpy as np

from lightning_zoo.features.action_units.actions import VISIBLE, by_part, risen
from lightning_zoo.pictures.overlay import PANEL, write_label
from zoo_data.faces.mesh import TWINS, points_of

# Lines through the landmarks of the face's right half.
LINES = {
    "brows": [70, 63, 105, 66, 107],
    "lids": [33, 161, 160, 159, 158, 157, 133, 154, 153, 145, 144, 163, 33],
    "cheeks": [116, 117, 118, 101, 36],
    "nose": [6, 122, 188, 174, 198, 209, 49],
    "upper_lip": [40, 39, 37, 0],
    "lip_corners": [40, 185, 61, 146, 91],
    "jaw": [136, 150, 149, 176, 148, 152],
}
AT_REST, MOVED = (235, 235, 235), (0, 110, 255)
LINE_HEIGHT, SUBPIXEL_BITS = 24, 4


def draw_actions(mesh: np.ndarray, units: Mapping[str, float], picture: np.ndarray, zoom: np.ndarray) -> None:
    """`picture` is BGR, and `zoom` times the size of the frame in which `mesh` was found."""
    if np.isnan(mesh["scale"]):
        return
    points = (points_of(mesh)[:, :2] * zoom * 2**SUBPIXEL_BITS).round().astype(np.int32)
    for part, moved in by_part(units).items():
        colour, width = (MOVED, 1 + round(moved / 2)) if moved >= VISIBLE else (AT_REST, 1)
        lines = [points[LINES[part]], points[TWINS[LINES[part]]]]
        cv2.polylines(picture, lines, False, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)
    for number, words in enumerate(risen(units)):
        write_label(picture, words, (0, len(picture) - number * LINE_HEIGHT), 0.45, PANEL)
