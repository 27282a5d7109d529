"""What the two DataModules of stills share."""

from collections.abc import Sequence
from typing import Any

from pydantic import PositiveInt

from zoo_data.labels.stills import Stills
from zoo_data.labels.videos import by_person
from zoo_data.modules.base import PeopleDataModule
from zoo_data.sampling.stills import StillSampler
from zoo_data.splits.people import merged
from zoo_data.system.options import OneOrMore, as_list, with_checked_options

FEWEST_IN_A_STEP, MOST_STEPS = 64, 16


class StillsDataModule(PeopleDataModule[Stills]):
    """Single face crops.

    Args:
        units: The action units to learn, by number. By default all that the training people have codes for.
    """

    sampler: StillSampler

    @with_checked_options
    def __init__(self, units: OneOrMore[PositiveInt] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = None if units is None else as_list(units)

    def _draw_with(self, sampler: StillSampler) -> None:
        self.sampler, self.epoch_steps = sampler, self.steps_per_epoch or -(-len(sampler) // self.batch_size)

    def _samplers(self) -> tuple[StillSampler, None]:
        return self.sampler, None

    def join_validation(self) -> None:
        self.train_set, self.val_set = self.train_set + self.val_set, []
        self.trained_on = merged(self.trained_on, self.corpus.people("val"))
        if not self.needs.all_at_once:
            self.sampler = type(self.sampler)(self.train_set, self.augmentation)

    def _groups(self, recordings: Sequence[Stills]) -> list[list[Stills]]:
        groups, enough = list[list[Stills]](), max(FEWEST_IN_A_STEP, len(recordings) // MOST_STEPS)
        for own in by_person(recordings):
            if not groups or len(groups[-1]) >= enough:
                groups.append([])
            groups[-1] += own
        return groups
