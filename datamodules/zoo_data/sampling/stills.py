"""Which stills each step sees. A step depends on the seed alone, never on the number of processes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from zoo_data.batch import Clips
from zoo_data.examples import balancing_weights
from zoo_data.labels.stills import Stills
from zoo_data.sampling.augmentation import Augmentation


class StillSampler:
    """A batch's `frame_labels` are the stills' action units (stills, units), or else their classes (stills, 1).

    Each still, with its neutral frame if it has one, is a clip. Classes are drawn equally often.
    """

    def __init__(self, recordings: Sequence[Stills], augmentation: Augmentation) -> None:
        self.recordings, self.augmentation = recordings, augmentation
        self.read: Callable[[Stills, np.ndarray], np.ndarray] = Stills.pictures  # or a backbone's features
        self.owners = np.repeat(np.arange(len(recordings)), [len(own) for own in recordings])
        self.frames = np.concatenate([own.frames for own in recordings])
        self.classes = np.unique([own.label for own in recordings], return_inverse=True)[1][self.owners]
        units = [own.units for own in recordings if own.units is not None]
        self.labels = torch.from_numpy(np.concatenate(units) if units else self.classes[:, None]).float()
        self.chances = None if units else balancing_weights(self.classes, 1) / (self.classes.max() + 1)

    def __len__(self) -> int:
        return len(self.frames)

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
                pictures.append(self.read(self.recordings[self.owners[still]], self.frames[still : still + 1])[0])
                self.augmentation.on_host(pictures[-1], rng)
                changes.append(self.augmentation.draw(rng))
        clips = Clips.of(torch.from_numpy(np.stack(pictures)))
        return replace(clips, frame_labels=self.labels[stills], augmentation=torch.from_numpy(np.stack(changes)))


class TripletSampler(StillSampler):
    """Each draw gives an anchor, a still of its class that shows another posed task, and a still of another class.

    Where a class has only one posed task, another recording will do.
    """

    def __init__(self, recordings: Sequence[Stills], augmentation: Augmentation) -> None:
        super().__init__(recordings, augmentation)
        self.posed = np.unique([own.posed_task for own in recordings], return_inverse=True)[1][self.owners]

    def companions(self, still: int, rng: np.random.Generator) -> list[int]:
        alike = self.classes == self.classes[still]
        choices = alike & (self.posed != self.posed[still]), alike & (self.owners != self.owners[still]), alike
        positives = next(choice for choice in choices if choice.any())
        return [int(rng.choice(np.flatnonzero(among))) for among in (positives, ~alike)]


def batches_of(recordings: Iterable[Stills], size: int) -> Iterator[list[tuple[Stills, np.ndarray]]]:
    """All stills in order, at most `size` at a time: each recording with some rows of its `frames`."""
    batch, count = list[tuple[Stills, np.ndarray]](), 0
    for recording in recordings:
        for start in range(0, len(recording.frames), size):
            frames = recording.frames[start : start + size]
            if count + len(frames) > size:
                yield batch
                batch, count = [], 0
            batch.append((recording, frames))
            count += len(frames)
    yield batch
