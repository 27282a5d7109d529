"""What the Trainer iterates over. Each process takes its share of the same global steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from lightning import Trainer

from zoo_data.batch import Batch, Clips
from zoo_data.sampling.clips import loading_threads
from zoo_data.system.threads import prefetched


class Sampler(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]: ...

    def load(self, draws: Sequence[tuple[int, int]]) -> Clips: ...


@dataclass
class TrainingSteps:
    """One epoch of batches, pairing target and source. A domain's entry is its sampler and global batch size."""

    target: tuple[Sampler, int] | None
    source: tuple[Sampler, int] | None
    steps: int
    seed: int
    trainer: Trainer | None

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Batch]:
        domains, trainer, draws = [self.target, self.source], self.trainer, {}
        for number, domain in enumerate(domains):
            if domain:
                sampler, size = domain
                # Seeded by the step, so a resumed run goes on as an unbroken one would.
                rng = np.random.default_rng([self.seed, number, trainer.global_step if trainer else 0])
                every = sampler.draw(self.steps * size, rng)
                draws[number] = [
                    every[step * size : (step + 1) * size][own_share(trainer)] for step in range(self.steps)
                ]

        def load(step: int) -> Batch:
            return Batch(*(domain and domain[0].load(draws[number][step]) for number, domain in enumerate(domains)))

        yield from prefetched(load, range(self.steps), loading_threads(trainer.strategy.root_device) if trainer else 0)


@dataclass
class ScoringSteps:
    """One group of recordings a step. DDP needs as many steps on every process, so some steps are empty."""

    groups: Sequence[Sequence[Any]]
    trainer: Trainer | None

    def __len__(self) -> int:
        return -(-len(self.groups) // own_share(self.trainer).step)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        own = self.groups[own_share(self.trainer)]
        return iter([*own, *[()] * (len(self) - len(own))])


def own_share(trainer: Trainer | None) -> slice:
    return slice(trainer.global_rank, None, trainer.world_size) if trainer else slice(0, None, 1)
