"""What the two DataModules of stills share."""

from collections.abc import Sequence
from typing import Any

from jsonargparse.typing import PositiveInt

from zoo_data.corpus import Description
from zoo_data.module import PeopleDataModule
from zoo_data.opening import open_corpus
from zoo_data.people import merged
from zoo_data.steps import TrainingSteps, ValidationSteps
from zoo_data.still_sampling import StillSampler
from zoo_data.takes import Take
from zoo_data.task import Needs

TAKES_PER_VALIDATION_STEP = 64


class StillsDataModule(PeopleDataModule):
    """Single face crops.

    Args:
        units: The action units to learn, by number. By default all that the training people have codes for.
    """

    covariates: Sequence[str] = ()
    needs: Needs
    sampler: StillSampler
    train_takes: list[Take]
    val_takes: list[Take]
    test_takes: list[Take]

    def __init__(self, units: list[PositiveInt] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def describe_target(self) -> Description:
        corpus = open_corpus(self.target, self.labelling.label_column)
        return self.labelling.apply(corpus.describe_stills(self.covariates))

    def _settle_people(self) -> None:
        """Who is learnt from. After cropping this is done again, since only then is their footage's content known."""
        self.trained_on, self.chosen_on = self.cohort.people("train"), self.cohort.people("val")

    def shared_batches(self) -> dict[str, int]:
        return {} if self.needs.all_at_once else {"batch_size": self.batch_size}

    def join_validation(self) -> None:
        self.train_takes, self.val_takes = self.train_takes + self.val_takes, []
        self.trained_on = merged(self.trained_on, self.cohort.people("val"))
        if not self.needs.all_at_once:
            self.steps_per_epoch = self._epoch_steps()
            self.sampler = type(self.sampler)(self.train_takes, self.augmentation)

    def _epoch_steps(self) -> int:
        return self.steps_per_epoch or -(-len(self.sampler) // self.batch_size)

    def train_dataloader(self) -> TrainingSteps:
        assert self.trainer is not None
        return TrainingSteps((self.sampler, self.batch_size), None, self._epoch_steps(), self.seed, self.trainer)

    def val_dataloader(self) -> ValidationSteps:
        assert self.trainer is not None
        starts = range(0, len(self.val_takes), TAKES_PER_VALIDATION_STEP)
        return ValidationSteps([self.val_takes[at : at + TAKES_PER_VALIDATION_STEP] for at in starts], self.trainer)
