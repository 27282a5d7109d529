"""The one batch type that methods train on."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Self

import torch
from torch import Tensor

from zoo_data.video.warping import apply_augmentation


@dataclass(frozen=True)
class _Tensors:
    def to(self, device: torch.device) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        moved = {name: value.to(device) for name, value in values.items() if is_dataclass(value)}  # type: ignore[union-attr]
        for name, value in values.items():
            if isinstance(value, Tensor):
                # A blocking copy, however small, would wait for the GPU to finish the step before.
                moved[name] = value.to(device, non_blocking=device.type == "cuda")
        return replace(self, **moved)


@dataclass(frozen=True)
class Bags(_Tensors):
    """Labelled sets of frames. A bag may be part of a clip or spread over several, and bags may overlap.

    Attributes:
        labels: float (bags,), in level numbers from 0.
        weights: float (bags,), summing to 1.
        members: bool (bags, clips * frames). No row is empty, and no member lacks a face.
    """

    labels: Tensor
    weights: Tensor
    members: Tensor


@dataclass(frozen=True)
class Clips(_Tensors):
    """Equally long runs of face crops from one domain. A still is a clip too, with its neutral frame if it has one.

    Attributes:
        frames: uint8 (clips, frames, size, size, 3), RGB. For a backbone that reads features, float
            (clips, frames, features).
        mask: bool (clips, frames), false for padding and for frames without a face. Those repeat a
            neighbour's picture and must enter no pooling or loss.
        frame_labels: float (clips, frames) in level numbers, NaN where unknown or masked; None where the
            supervision hides them. For stills, their action units (clips, units) or their class (clips, 1).
        bags: None without labels, and for stills.
        augmentation: float (clips, 10), each clip's draw; None outside training.
    """

    frames: Tensor
    mask: Tensor
    frame_labels: Tensor | None = None
    bags: Bags | None = None
    augmentation: Tensor | None = None

    @classmethod
    def of(cls, frames: Tensor) -> Self:
        """In which every frame shows a face."""
        return cls(frames, torch.ones_like(frames.flatten(2)[:, :, 0], dtype=torch.bool))

    def pixels(self) -> Tensor:
        """The augmented frames as float (clips, 3, frames, size, size), from 0 to 1."""
        if self.augmentation is None:
            return self.frames.permute(0, 4, 1, 2, 3).float().div_(255)
        return apply_augmentation(self.frames, self.augmentation)

    def random_pieces(self, length: int) -> "Clips":
        """A run of at most `length` frames round a random face of each clip, without the bags."""
        length = min(length, self.mask.shape[1])
        starts = (torch.multinomial(self.mask.float(), 1) - length // 2).clamp(0, self.mask.shape[1] - length)
        rows, frames = (torch.arange(count, device=starts.device) for count in (len(starts), length))
        piece = rows[:, None], starts + frames
        labels = None if self.frame_labels is None else self.frame_labels[piece]
        return Clips(self.frames[piece], self.mask[piece], labels, None, self.augmentation)


@dataclass(frozen=True)
class Batch(_Tensors):
    """One step's clips. A domain that the run does not use is None."""

    target: Clips | None
    source: Clips | None
