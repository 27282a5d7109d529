"""A backbone that starts from what is known of faces: it reads their features, not their pixels."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

HIDDEN = 64
NOISE = 0.4  # in the spread of an average feature


class FeatureBackbone(nn.Module):
    """Clips (clips, frames, up to `inputs`) -> (clips, frames, `features`).

    `fitted` holds the arrays that turn faces into its inputs, so that they go wherever its weights go.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inputs, self.features = inputs, HIDDEN
        self.layers = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.GELU())
        self.fitted: dict[str, np.ndarray] = {}

    def forward(self, clips: Tensor) -> Tensor:
        if self.training:  # one draw for a whole clip, as if it showed another person
            clips = clips + NOISE * torch.randn_like(clips[:, :1])
        return self.layers(F.pad(clips, (0, self.inputs - clips.shape[-1])))

    def get_extra_state(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(np.array(array)) for name, array in self.fitted.items()}

    def set_extra_state(self, state: dict[str, Tensor]) -> None:
        self.fitted = {name: tensor.cpu().numpy() for name, tensor in state.items()}
