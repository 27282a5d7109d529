"""Clip augmentation: one draw per clip, made on the host and applied on the device."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zoo_data.errors import InputError


@dataclass
class Augmentation:
    """How training clips vary. All frames of a clip change alike.

    Args:
        flip: Chance of a left-right mirror.
        rotate: Largest turn, in degrees.
        zoom: Largest change of size, as a share, drawn for each axis.
        shift: Largest move, as a share of the crop.
        gain: Largest change of exposure, as a share.
        tint: Largest further change of each colour, as a share.
        lift: Largest change of the black point, as a share of white.
        albumentations: Further transforms by name, such as `{GaussNoise: {p: 0.5}}`. They run on the host.
    """

    flip: float = 0.5
    rotate: float = 0.0
    zoom: float = 0.0
    shift: float = 0.0
    gain: float = 0.0
    tint: float = 0.0
    lift: float = 0.0
    albumentations: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.albumentations:
            self._compose(seed=0)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Ten numbers: a 2x3 affine map, three colour gains and a black point."""

        def spread(largest: float, count: int) -> np.ndarray:
            return rng.uniform(-largest, largest, count)

        (angle,) = np.radians(spread(self.rotate, 1))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        stretch = np.exp(spread(self.zoom, 2)) * [-1 if rng.random() < self.flip else 1, 1]
        affine = np.column_stack([turn * stretch, spread(2 * self.shift, 2)])
        gains = np.exp(spread(self.gain, 1) + spread(self.tint, 3))
        return np.concatenate([affine.ravel(), gains, spread(self.lift, 1)]).astype(np.float32)

    def on_host(self, clip: np.ndarray, rng: np.random.Generator) -> None:
        if self.albumentations and clip.dtype == np.uint8:  # or it holds features
            clip[:] = self._compose(int(rng.integers(2**31)))(images=clip)["images"]

    def _compose(self, seed: int) -> Any:
        os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or the import asks the web for a newer release
        import albumentations

        try:
            transforms = [getattr(albumentations, name)(**options) for name, options in self.albumentations.items()]
            return albumentations.Compose(transforms, seed=seed, strict=True)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"--data.augmentation.albumentations: {error}") from None
