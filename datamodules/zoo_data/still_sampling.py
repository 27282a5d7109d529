"""Which stills each training step sees. A step depends on the seed alone, never on the number of processes."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from zoo_data.augmentation import Augmentation
from zoo_data.batch import Clips
from zoo_data.examples import balancing_weights
from zoo_data.takes import Take


def still_clips(pictures: np.ndarray) -> Clips:
    """Each still, with its neutral frame if it has one, is a clip."""
    return Clips(torch.from_numpy(pictures), torch.ones(pictures.shape[:2], dtype=torch.bool))


class StillSampler:
    """A batch's `frame_labels` are the stills' action units (stills, units), or else their classes (stills, 1).

    Classes are drawn equally often.
    """

    def __init__(self, takes: Sequence[Take], augmentation: Augmentation) -> None:
        self.takes, self.augmentation = takes, augmentation
        self.read: Callable[[Take, np.ndarray], np.ndarray] = Take.pictures  # or a backbone's features
        self.owners = np.repeat(np.arange(len(takes)), [len(take.stills) for take in takes])
        self.stills = np.concatenate([take.stills for take in takes])
        self.classes = np.unique([take.label for take in takes], return_inverse=True)[1][self.owners]
        units = [take.units for take in takes if take.units is not None]
        self.labels = torch.from_numpy(np.concatenate(units) if units else self.classes[:, None]).float()
        self.chances = None if units else balancing_weights(self.classes, 1) / (self.classes.max() + 1)

    def __len__(self) -> int:
        return len(self.stills)

    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        """(still, seed) pairs."""
        stills = rng.choice(len(self), count, replace=self.chances is not None or count > len(self), p=self.chances)
        return list(zip(stills.tolist(), rng.integers(2**63, size=count).tolist(), strict=True))

    def companions(self, still: int, rng: np.random.Generator) -> list[int]:
        return []

    def load(self, draws: Sequence[tuple[int, int]]) -> Clips:
        stills, pictures, changes = [], [], []
        for drawn, seed in draws:
            rng = np.random.default_rng(seed)
            for still in [drawn, *self.companions(drawn, rng)]:
                stills.append(still)
                pictures.append(self.read(self.takes[self.owners[still]], self.stills[still : still + 1])[0])
                self.augmentation.on_host(pictures[-1], rng)
                changes.append(self.augmentation.draw(rng))
        clips = still_clips(np.stack(pictures))
        return Clips(clips.frames, clips.mask, self.labels[stills], None, torch.from_numpy(np.stack(changes)))


class TripletSampler(StillSampler):
    """Each draw gives an anchor, a still of its class that shows another task, and a still of another class.

    Where a class has only one task, another recording will do.
    """

    def __init__(self, takes: Sequence[Take], augmentation: Augmentation) -> None:
        super().__init__(takes, augmentation)
        self.tasks = np.unique([take.recording.task for take in takes], return_inverse=True)[1][self.owners]

    def companions(self, still: int, rng: np.random.Generator) -> list[int]:
        alike = self.classes == self.classes[still]
        choices = alike & (self.tasks != self.tasks[still]), alike & (self.owners != self.owners[still]), alike
        positives = next(choice for choice in choices if choice.any())
        return [int(rng.choice(np.flatnonzero(among))) for among in (positives, ~alike)]
