"""Multiple-instance pooling.

Each kind gives weights (bags, frames) whose rows sum to 1, from `members`, bool (bags, frames).
"""

import torch
from torch import Tensor, nn


def mean_weights(members: Tensor) -> Tensor:
    return members / members.sum(dim=1, keepdim=True)


def adaptive_weights(members: Tensor, levels: Tensor) -> Tensor:
    """Equal weights on the frames that reach their bag's highest level. `levels` is (frames,)."""
    return mean_weights(_at_top(members, levels))


def max_weights(members: Tensor, levels: Tensor, strengths: Tensor) -> Tensor:
    """All weight on one of the frames at the bag's highest level: the strongest."""
    candidates = strengths.detach().where(_at_top(members, levels), -torch.inf)
    return nn.functional.one_hot(candidates.argmax(dim=1), members.shape[1]).float()


def _at_top(members: Tensor, levels: Tensor) -> Tensor:
    inside = levels.detach().float().where(members, -torch.inf)
    return members & (inside == inside.amax(dim=1, keepdim=True))


def attention_weights(members: Tensor, relevance: Tensor) -> Tensor:
    return relevance.where(members, -torch.inf).softmax(dim=1)


def pool(weights: Tensor, values: Tensor) -> Tensor:
    """Values (frames, channels) -> (bags, channels). A matrix product would drop to half precision."""
    return (weights[..., None] * values).sum(dim=1)


class GatedAttention(nn.Module):
    """Features (..., `features`) -> relevance (..., 1), after Ilse, Tomczak and Welling (2018)."""

    def __init__(self, features: int, hidden: int = 128) -> None:
        super().__init__()
        self.content, self.gate = nn.Linear(features, hidden), nn.Linear(features, hidden)
        self.relevance = nn.Linear(hidden, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.relevance(self.content(features).tanh() * self.gate(features).sigmoid())
