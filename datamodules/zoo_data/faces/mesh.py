"""A face's dense landmarks, split into the pose of the head and the shape that is left without it."""

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.transform import Rotation

from zoo_data.faces.landmarker import POINTS

# Points that expressions hardly move, and where they lie on MediaPipe's average face, in centimetres:
# to the image's right, downwards and away from the camera.
RIGID = {
    10: (0, -8.26, -4.48),
    151: (0, -6.55, -5.03),
    168: (0, -3.27, -5.24),
    6: (0, -2.47, -5.79),
    197: (0, -1.73, -6.32),
    195: (0, -1.06, -6.77),
    21: (-7.09, -5.43, -0.1),
    251: (7.09, -5.43, -0.1),
    33: (-4.45, -2.66, -3.17),
    263: (4.45, -2.66, -3.17),
    133: (-1.86, -2.59, -3.76),
    362: (1.86, -2.59, -3.76),
    127: (-7.74, -2.36, 2.01),
    356: (7.74, -2.36, 2.01),
    234: (-7.66, -0.67, 2.44),
    454: (7.66, -0.67, 2.44),
}
AVERAGE = np.array(list(RIGID.values())) - np.mean(list(RIGID.values()), axis=0)

# For each point, its twin in a mirror. The network numbers one half of the face and then the other, irises last.
_MIDLINE = [0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200]
_ONE_HALF = [*np.setdiff1d(range(248), _MIDLINE), *range(468, 473)]
_OTHER_HALF = [*range(248, 468), 473, 476, 475, 474, 477]
TWINS = np.arange(POINTS)
TWINS[_ONE_HALF], TWINS[_OTHER_HALF] = _OTHER_HALF, _ONE_HALF
MIRROR = np.array([-1, 1, 1], np.float32)

# `shape` is the face seen from the front, in centimetres of an average head. `centre` and `scale` place it in the
# upright picture, in pixels. The angles are in degrees: yaw turns the nose to the picture's right, pitch raises it,
# and roll is clockwise.
MESH = np.dtype(
    [
        ("shape", "<f2", (POINTS, 3)),
        ("centre", "<f4", 2),
        ("scale", "<f4"),
        ("yaw", "<f4"),
        ("pitch", "<f4"),
        ("roll", "<f4"),
    ]
)
NO_MESH = np.full((), np.nan, MESH)


def mesh_of(points: np.ndarray) -> np.ndarray:
    """One row of `MESH`, from the landmarker's points (478, 3)."""
    if not np.isfinite(points).all():
        return NO_MESH
    rigid = points[list(RIGID)]
    centre = rigid.mean(axis=0)
    # SciPy's Rotation would do, but costs a tenth as much as the network.
    turn = orthogonal_procrustes(rigid - centre, AVERAGE, check_finite=False)[0]
    frontal = (points - centre) @ turn
    scale = np.vdot(frontal[list(RIGID)], AVERAGE) / np.vdot(AVERAGE, AVERAGE)
    roll, yaw, pitch = np.degrees(
        np.arctan2([turn[1, 0], -turn[2, 0], turn[2, 1]], [turn[0, 0], np.hypot(*turn[:2, 0]), turn[2, 2]])
    )
    return np.array((frontal / scale, centre[:2], scale, -yaw, -pitch, roll), MESH)


def points_of(mesh: np.ndarray) -> np.ndarray:
    """Undoes `mesh_of`, but for the depth's zero."""
    turn = Rotation.from_euler("ZYX", [mesh["roll"], -mesh["yaw"], -mesh["pitch"]], degrees=True)
    return turn.apply(mesh["shape"].astype(float) * mesh["scale"]) + np.append(mesh["centre"], 0)
