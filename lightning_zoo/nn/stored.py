"""Arrays that are fitted, not trained, and travel in a module's state."""

import numpy as np
import torch
from torch import Tensor, nn


class WithArrays(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fitted: dict[str, np.ndarray] = {}

    def get_extra_state(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(np.array(array)) for name, array in self.fitted.items()}

    def set_extra_state(self, state: dict[str, Tensor]) -> None:
        self.fitted = {name: tensor.cpu().numpy() for name, tensor in state.items()}
