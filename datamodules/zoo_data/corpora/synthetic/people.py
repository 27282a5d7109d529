"""What one invented person looks like at rest. Lengths are shares of the crop's side, colours RGB in 0-1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

Colour = tuple[float, ...]

SKIN_RAMP = np.array([[246, 212, 192], [232, 187, 156], [204, 153, 116], [160, 110, 80], [112, 75, 57]]) / 255
HAIR_RAMP = np.array([[212, 172, 108], [150, 88, 48], [84, 56, 40], [44, 34, 32], [24, 21, 24]]) / 255
IRIS_RAMP = np.array([[92, 132, 164], [100, 122, 84], [108, 70, 38], [60, 38, 26]]) / 255
GREY_HAIR = np.array([0.74, 0.73, 0.72])


@dataclass(frozen=True)
class Person:
    age: int
    sex: str
    skin: Colour
    hair: Colour
    brow_colour: Colour
    iris: Colour
    lips: Colour
    shirt: Colour
    face_width: float  # from the midline, as are all widths
    jaw_width: float
    chin: float
    hairline: float
    parting: float
    fringe: float
    hair_length: float
    brow_height: float
    brow_arch: float
    brow_thickness: float
    eye_width: float
    eye_opening: float
    eye_tilt: float
    lashes: float
    nose_width: float
    mouth_width: float
    lip_thickness: float
    wrinkles: float
    beard: float
    glasses: float  # 0 for none, else the lens's superellipse exponent: 2 is round, 4 nearly square
    expressiveness: float
    texture_seed: int

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        between = rng.uniform
        tone, age = rng.random(2)
        rugged = rng.random() < 0.5
        skin = _along(SKIN_RAMP, tone) * between(0.99, 1.01, 3)
        young_hair = _along(HAIR_RAMP, between(min(1.3 * tone, 0.85) - 0.15, 1))
        hair = young_hair + (GREY_HAIR - young_hair) * np.clip(5 * (age - 0.78), 0, 1)
        redness = between(0.3, 0.6) if rugged else between(0.6, 1.1)
        return cls(
            age=round(40 + 45 * age),
            sex="male" if rugged else "female",
            skin=tuple(skin),
            hair=tuple(hair),
            brow_colour=tuple(np.minimum(0.45 * young_hair + 0.2 * hair, 0.32 * skin)),
            iris=tuple(_along(IRIS_RAMP, between(min(1.6 * tone, 0.8) - 0.2, 1))),
            lips=tuple(skin * (np.array([0.9, 0.8, 0.84]) - redness * np.array([0.04, 0.27, 0.19]))),
            shirt=tuple(between(0.25, 0.6, 3)),
            face_width=between(0.39, 0.44),
            jaw_width=between(0.3, 0.345) if rugged else between(0.28, 0.32),
            chin=between(1.02, 1.07) if rugged else between(0.99, 1.04),
            hairline=between(-0.07, 0.04),
            parting=between(-0.22, 0.22),
            fringe=between(0, 0.3) if rugged else between(0.4, 1),
            hair_length=between(0.28, 0.4) if rugged else between(0.65, 1.3),
            brow_height=between(0.208, 0.226),
            brow_arch=between(0.014, 0.028),
            brow_thickness=between(0.03, 0.042) if rugged else between(0.022, 0.032),
            eye_width=between(0.086, 0.1),
            eye_opening=between(0.066, 0.082),
            eye_tilt=between(0, 0.011),
            lashes=between(0.009, 0.012) if rugged else between(0.013, 0.017),
            nose_width=between(0.078, 0.1) + 0.015 * tone,
            mouth_width=between(0.152, 0.175),
            lip_thickness=between(0.028, 0.042) + 0.012 * tone,
            wrinkles=age**2,
            beard=between(0.3, 0.9) if rugged and rng.random() < 0.5 else 0,
            glasses=between(2, 4) if rng.random() < 0.22 else 0,
            expressiveness=between(0.88, 1.12),
            texture_seed=int(rng.integers(2**31)),
        )


def _along(ramp: np.ndarray, position: float) -> np.ndarray:
    stops = np.linspace(0, 1, len(ramp))
    return np.array([np.interp(position, stops, channel) for channel in ramp.T])
