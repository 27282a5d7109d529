"""What the Trainer iterates over. Each process takes its share of the same global steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from lightning import Trainer

from zoo_data.batch import Batch, Clips
from zoo_data.labelled import Video
from zoo_data.loading import loading_threads
from zoo_data.threads import prefetched


class Sampler(Protocol):
    def draw(self, count: int, rng: np.random.Generator) -> list[tuple[int, int]]: ...

    def load(self, draws: Sequence[tuple[int, int]]) -> Clips: ...


class OfSomeone(Protocol):
    @property
    def subject(self) -> str: ...


Owned = TypeVar("Owned", bound=OfSomeone)


@dataclass
class TrainingSteps:
    """One epoch of batches, pairing target and source. A domain's entry is its sampler and global batch size."""

    target: tuple[Sampler, int] | None
    source: tuple[Sampler, int] | None
    steps: int
    seed: int
    trainer: Trainer

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Batch]:
        domains = [self.target, self.source]
        rank, ranks = self.trainer.global_rank, self.trainer.world_size
        draws = {}
        for number, domain in enumerate(domains):
            if domain:
                sampler, size = domain
                # Seeded by the step, so a resumed run goes on as an unbroken one would.
                rng = np.random.default_rng([self.seed, number, self.trainer.global_step])
                every = sampler.draw(self.steps * size, rng)
                draws[number] = [every[step * size : (step + 1) * size][rank::ranks] for step in range(self.steps)]

        def load(step: int) -> Batch:
            return Batch(*(domain and domain[0].load(draws[number][step]) for number, domain in enumerate(domains)))

        yield from prefetched(load, range(self.steps), loading_threads(self.trainer.strategy.root_device))


@dataclass(eq=False)
class Everyone:
    """The only step of a method that solves at once."""

    train: Sequence[Video]
    val: Sequence[Video]

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator["Everyone"]:
        yield self


def by_person(videos: Sequence[Owned]) -> list[list[Owned]]:
    people: dict[str, list[Owned]] = {}
    for video in videos:
        people.setdefault(video.subject, []).append(video)
    return list(people.values())


@dataclass
class ValidationSteps:
    """One group of recordings a step. DDP needs as many steps on every process, so some steps are empty."""

    groups: Sequence[Sequence[Any]]
    trainer: Trainer

    def __len__(self) -> int:
        return -(-len(self.groups) // self.trainer.world_size)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        own = self.groups[self.trainer.global_rank :: self.trainer.world_size]
        return iter([*own, *[()] * (len(self) - len(own))])
