"""Arrays that are fitted, not trained, and travel in a module's state."""

import numpy as np
import torch
from torch import Tensor, nn

from lightning_zoo.solvers.arrays import Arrays


def to_tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}


def to_arrays(tensors: dict[str, Tensor]) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


class WithArrays(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fitted: Arrays = {}

    def get_extra_state(self) -> dict[str, Tensor]:
        return to_tensors(self.fitted)

    def set_extra_state(self, state: dict[str, Tensor]) -> None:
        self.fitted = to_arrays(state)
