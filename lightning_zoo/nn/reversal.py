"""Gradient reversal (Ganin and Lempitsky 2015)."""

import math

from torch import Tensor


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient is multiplied by -`strength` on its way back."""
    frozen = features.detach()
    return frozen - strength * (features - frozen)


def reversal_strength(progress: float) -> float:
    """Rises from 0 towards 1, so that the discriminator is ignored while it still guesses."""
    return 2 / (1 + math.exp(-10 * progress)) - 1
