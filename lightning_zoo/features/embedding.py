"""A frozen network's view of each frame."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from lightning_zoo.devices import default_device
from lightning_zoo.nn.backbones import Weights, build_backbone
from zoo_data.errors import InputError
from zoo_data.system.cache import fingerprint

BATCH = 64


def weights_digest(network: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for entry in network.state_dict().values():
        for tensor in entry.values() if isinstance(entry, dict) else [entry]:
            digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()


class Embedder:
    """`identity` is a digest of the network's weights."""

    def __init__(self, backbone: str, weights: Weights, size: int, device: torch.device) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # random weights must be the same ones next time
            try:
                network = build_backbone(backbone, size, weights)
            except InputError as error:
                raise InputError(str(error).replace("--model.", "--model.features.")) from None
        self.identity = weights_digest(network)
        self.device, self.network = device, network.to(device).eval()

    def __call__(self, images: np.ndarray) -> np.ndarray:
        clips = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)[:, :, None]
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return torch.cat([self.network(batch / 255)[:, 0] for batch in clips.split(BATCH)]).cpu().numpy()


def embedder(backbone: str, weights: str, size: int) -> Embedder:
    if weights in ("pretrained", "random"):
        return _loaded(backbone, weights, size, None, default_device())
    file = Path(weights)
    return _loaded(backbone, file, size, fingerprint([file]) if file.is_file() else None, default_device())


@lru_cache(maxsize=1)
def _loaded(backbone: str, weights: Weights, size: int, content: str | None, device: torch.device) -> Embedder:
    return Embedder(backbone, weights, size, device)
