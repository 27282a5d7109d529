"""The intensity labels that readers derive from action units and from valence."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.ndimage import median_filter

from zoo_data.corpus import FrameTable, Rating
from zoo_data.errors import InputError
from zoo_data.scale import Scale

SIX_LEVELS = Scale.between(0, 5)

# PSPI adds up the strongest unit of each group.
PSPI_GROUPS = ((4,), (6, 7), (9, 10), (43,))
_PSPI_LEVELS = (np.arange(17), (0, 1, 2, 3, 4, 4) + (5,) * 11)


def pspi_levels(pspi: np.ndarray) -> np.ndarray:
    """The six usual levels: 0, 1, 2, 3, 4-5, and 6 or more."""
    return np.interp(pspi, *_PSPI_LEVELS)


def highest(labels: FrameTable) -> tuple[Rating, ...]:
    """One rating for the whole recording: its highest frame label, if it has any."""
    coded = labels.values[~np.isnan(labels.values)]
    return (Rating(float(coded.max()), labels.origin),) if len(coded) else ()


class UnitLabel:
    """One action unit, or as much of PSPI as `units` cover. Each unit is coded from 0 to `top`."""

    def __init__(self, label: Literal["pspi_levels", "pspi"] | int, units: Sequence[int], top: int) -> None:
        wanted = ((label,),) if isinstance(label, int) else PSPI_GROUPS
        groups = [coded for group in wanted if (coded := [unit for unit in group if unit in units])]
        if not groups:
            listed = ", ".join(map(str, units)) or "none"
            raise InputError(f"label {label} needs an action unit that is not coded here. Coded: {listed}.")
        self._columns = [[units.index(unit) for unit in group] for group in groups]
        self._in_levels = label == "pspi_levels"
        self.scale = SIX_LEVELS if self._in_levels else Scale.between(0, top * len(groups))
        coding = "presence" if top == 1 else "intensity"
        used = "AU" + ", AU".join(str(unit) for group in groups for unit in group)
        self.measures = f"{used} {coding}"
        if not isinstance(label, int):
            self.measures = f"partial PSPI{' level' if self._in_levels else ''} (from {self.measures})"

    def of(self, codes: np.ndarray) -> np.ndarray:
        """The label for each row of (rows, units); NaN where a unit that it needs is not coded."""
        total = np.sum([codes[:, columns].max(axis=1) for columns in self._columns], axis=0)
        return pspi_levels(total) if self._in_levels else total


Affect = Literal["valence_strength", "valence", "arousal"]


class AffectLabel:
    """Valence or arousal as rated, or the strength of valence, which reaches level 5 at `peak`."""

    def __init__(self, label: Affect, peak: float = 1.0) -> None:
        self.peak, self.is_strength = peak, label == "valence_strength"
        self.dimension, self.measures = label.removesuffix("_strength"), label.replace("_", " ")
        self.scale = SIX_LEVELS if self.is_strength else Scale.between(-1, 1, whole=False)

    def of(self, ratings: np.ndarray) -> np.ndarray:
        if not self.is_strength:
            return np.clip(ratings, -1, 1)
        strength = np.abs(ratings)
        coded = ~np.isnan(strength)
        strength[coded] = median_filter(strength[coded], size=3, mode="nearest")
        return SIX_LEVELS.high * np.minimum(strength / self.peak, 1)
