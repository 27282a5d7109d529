"""A backbone that starts from what is known of faces: it reads their features, not their pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_zoo.nn.stored import WithArrays

HIDDEN = 64
NOISE = 0.4  # in the spread of an average feature


class FeatureBackbone(WithArrays):
    """Clips (clips, frames, up to `inputs`) -> (clips, frames, `features`).

    `fitted` holds the arrays that turn faces into its inputs, so that they go wherever its weights go.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inputs, self.features = inputs, HIDDEN
        self.layers = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.GELU())

    def forward(self, clips: Tensor) -> Tensor:
        if self.training:  # one draw for a whole clip, as if it showed another person
            clips = clips + NOISE * torch.randn_like(clips[:, :1])
        return self.layers(F.pad(clips, (0, self.inputs - clips.shape[-1])))
