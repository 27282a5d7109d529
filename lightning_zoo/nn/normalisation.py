"""Keeping lighting and the source domain out of a network's statistics."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

SAMPLE_EVERY = 8
# Keeps noise in a nearly black clip from being stretched to full contrast.
LEAST_SPREAD = 0.02


def standardise(clips: Tensor) -> Tensor:
    """Give each clip's colours (clips, 3, frames, size, size) a mean of 0.5 and a spread of about 0.25."""
    sample = clips[:, :, ::SAMPLE_EVERY].contiguous().flatten(2)
    mean = sample.mean(dim=2, keepdim=True)
    gain = 0.25 / ((sample - mean).square().mean(dim=2, keepdim=True).sqrt() + LEAST_SPREAD)
    # Spread along a row in the clips' own channels-last layout, because a loop over three colours does not vectorise.
    gain, lift = (part.mT.repeat(1, clips.shape[4], 1)[:, None, None] for part in (gain, 0.5 - gain * mean))
    return lift.addcmul(clips.movedim(1, -1), gain).movedim(-1, 1)


class DomainStatistics:
    """A second set of running statistics for a network's batch norms, so that two domains never blend theirs."""

    def __init__(self) -> None:
        self.kept: dict[str, Tensor] = {}

    @contextmanager
    def in_use(self, network: nn.Module) -> Iterator[None]:
        self._swap(network)
        try:
            yield
        finally:
            self._swap(network)

    def _swap(self, network: nn.Module) -> None:
        # Turning the statistics off for one domain would be simpler, but SyncBatchNorm then fails in mixed precision.
        for path, layer in network.named_modules():
            for name, own in list(layer.named_buffers(recurse=False)) if isinstance(layer, _BatchNorm) else ():
                key = f"{path}.{name}"
                setattr(layer, name, self.kept[key].to(own.device) if key in self.kept else own.clone())
                self.kept[key] = own
