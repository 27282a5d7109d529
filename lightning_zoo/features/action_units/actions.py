"""The units in plain words, and where each one moves the face."""

from collections.abc import Mapping

import numpy as np

WORDS = {
    "AU1": "inner brows raised",
    "AU2": "outer brows raised",
    "AU4": "brows lowered",
    "AU5": "upper lids raised",
    "AU6": "cheeks raised",
    "AU7": "lids tightened",
    "AU9": "nose wrinkled",
    "AU10": "upper lip raised",
    "AU12": "lip corners pulled up",
    "AU26": "jaw dropped",
    "AU43": "eyes closed",
}
PARTS = {
    "brows": ("AU1", "AU2", "AU4"),
    "lids": ("AU5", "AU7", "AU43"),
    "cheeks": ("AU6",),
    "nose": ("AU9",),
    "upper_lip": ("AU10",),
    "lip_corners": ("AU12",),
    "jaw": ("AU26",),
}
VISIBLE = 1.0  # a unit below this is as often noise as movement


def by_part(units: Mapping[str, float]) -> dict[str, float]:
    """How far each part of the face has moved: its strongest unit."""
    return {part: float(np.max([units[unit] for unit in own])) for part, own in PARTS.items()}


def risen(units: Mapping[str, float]) -> list[str]:
    """The visible units, the strongest first, as in `brows lowered 2.4`."""
    visible = sorted((unit for unit in WORDS if units[unit] >= VISIBLE), key=lambda unit: -units[unit])
    return [f"{WORDS[unit]} {units[unit]:.1f}" for unit in visible]
