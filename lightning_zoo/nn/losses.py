"""Soft labels, masked losses, and gradient reversal for the domain loss. Labels are level numbers, from 0."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

EPSILON = 1e-8


def gaussian_labels(labels: Tensor, levels: int, variance: float) -> Tensor:
    """(...) -> (..., levels): a bell round each label, divided by its sum."""
    distances = torch.arange(levels, device=labels.device) - labels[..., None]
    return (-distances.square() / (2 * variance)).softmax(dim=-1)


def smoothed_labels(labels: Tensor, levels: int, smoothing: float) -> Tensor:
    """(...) -> (..., levels): the nearest level, with `smoothing` spread evenly over all."""
    nearest = F.one_hot(labels.round().long().clamp(0, levels - 1), levels)
    return nearest * (1 - smoothing) + smoothing / levels


def soft_cross_entropy(probabilities: Tensor, soft_labels: Tensor) -> Tensor:
    return -(soft_labels * (probabilities + EPSILON).log()).sum(dim=-1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return values.where(mask, 0).sum() / mask.sum().clamp(min=1)


def squared_error(levels: Tensor, labels: Tensor) -> Tensor:
    """The mean over the frames whose label is not NaN."""
    return masked_mean((levels.float() - labels.nan_to_num()).square(), labels.isfinite())


def domain_loss(logits: Tensor, mask: Tensor, domain: int) -> Tensor:
    """Logistic loss of two logits a frame, (..., 2), against the one-hot `domain`."""
    wanted = torch.zeros_like(logits)
    wanted[..., domain] = 1
    return masked_mean(F.binary_cross_entropy_with_logits(logits, wanted, reduction="none").mean(dim=-1), mask)


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient is multiplied by -`strength` on its way back (Ganin and Lempitsky 2015)."""
    frozen = features.detach()
    return frozen - strength * (features - frozen)


def reversal_strength(progress: float) -> float:
    """Rises from 0 towards 1, so that the discriminator is ignored while it still guesses."""
    return 2 / (1 + math.exp(-10 * progress)) - 1
