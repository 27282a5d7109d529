"""What every DataModule does: name the corpora, split the people and keep them apart."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from jsonargparse.typing import NonNegativeInt, PositiveInt
from lightning import LightningDataModule

from zoo_data.augmentation import Augmentation
from zoo_data.batch import Batch
from zoo_data.cohort import Cohort
from zoo_data.corpora import SyntheticFaces
from zoo_data.corpus import Corpus, Description
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings
from zoo_data.labels import Labelling
from zoo_data.order import as_listed
from zoo_data.people import People
from zoo_data.store import Crops
from zoo_data.task import BaseTask, Needs

CROP_SIZES = range(16, 513)


class PeopleDataModule(LightningDataModule, ABC):
    """Call `plan` and then `load` before training.

    Args:
        target: A manifest, or a reader such as UNBC. With no target and no source, the synthetic faces.
        source: A corpus with frame labels to adapt from or, for a classifier, one with action units to start from.
        label_column: The manifest's column that holds the label.
        label_map: New values for labels, such as `{5: 4, 9: null}`. Null drops a label.
        positive: The text label that counts as 1. The other counts as 0.
        val: Validation people: a number, a share or a list. By default the corpus's own, else a fifth.
        test: Test people, likewise. With none there is no test score, and the model is fitted on everyone in the end.
        split_seed: Seed for choosing those people. By default the run's seed.
        distinct_people: Equal names in two corpora are different people.
        skip_unusable: Go on without unreadable and faceless videos, and list them.
        size: Side of a face crop, in pixels.
        detector: The face detector.
        reader: The video decoder.
        batch_size: Target spans, intervals, stills or triplets in a step, over all processes.
        source_batch_size: Source clips or stills in a step, over all processes.
        steps_per_epoch: Steps between validations. By default enough to see everything once, or until the source ends.
        augmentation: How training pictures vary.
        seed: Seed of the draws.
    """

    synthetic: ClassVar[tuple[Any, Any]]  # the domains of SyntheticFaces that are the default target and source
    cohort: Cohort
    source_cohort: Cohort | None = None
    trains_on_target = True
    trained_on: People
    chosen_on: People
    baseline: dict[str, float]  # the constant prediction, for each unit that is scored

    def __init__(
        self,
        target: Corpus | Path | None = None,
        source: Corpus | Path | None = None,
        label_column: str | None = None,
        label_map: dict[str | int | float, float | None] | None = None,
        positive: str | None = None,
        val: int | float | list[str] | None = None,
        test: int | float | list[str] | Literal["none"] | None = None,
        split_seed: NonNegativeInt | None = None,
        distinct_people: bool = False,
        skip_unusable: bool = False,
        size: int = 48,
        detector: Literal["yunet", "mtcnn"] = "yunet",
        reader: Literal["pyav", "decord"] = "pyav",
        batch_size: PositiveInt = 2,
        source_batch_size: PositiveInt = 4,
        steps_per_epoch: PositiveInt | None = None,
        augmentation: Augmentation | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if target is None and source is not None:
            raise InputError("--data.source needs a --data.target to adapt to.")
        if size not in CROP_SIZES:
            raise InputError(f"--data.size must be from {CROP_SIZES[0]} to {CROP_SIZES[-1]} pixels, not {size}.")
        self.target = target or SyntheticFaces(self.synthetic[0])
        self.source: Corpus | Path | None = source if target else SyntheticFaces(self.synthetic[1])
        self.labelling = Labelling(label_column, label_map or {}, positive)
        self.val, self.test, self.split_seed = val, test, seed if split_seed is None else split_seed
        self.distinct_people, self.skip_unusable = distinct_people, skip_unusable
        self.crop = CropSettings(size, detector, reader)
        self.batch_size, self.source_batch_size, self.steps_per_epoch = batch_size, source_batch_size, steps_per_epoch
        self.augmentation, self.seed = augmentation or Augmentation(), seed
        self.left_out, self.remarks = list[str](), list[str]()

    @abstractmethod
    def describe_target(self) -> Description:
        """With numbers for labels."""

    @abstractmethod
    def plan(self, needs: Needs) -> None:
        """Read the labels and split the people. Most mistakes show here, before any video is opened."""

    @abstractmethod
    def load(self) -> BaseTask:
        """Crop the faces, and get ready to train."""

    @abstractmethod
    def join_validation(self) -> None:
        """From now on the validation people train too. An epoch keeps its steps, and so every schedule its course."""

    @abstractmethod
    def shared_batches(self) -> dict[str, int]:
        """The batch sizes that training uses, by option."""

    def keep_row_order(self) -> None:
        """A run that began in format 1 drew its recordings in the order of the table's rows, and must go on so."""

        def listed(cohort: Cohort) -> Cohort:
            return replace(cohort, corpus=replace(cohort.corpus, recordings=as_listed(cohort.corpus.recordings)))

        self.cohort, self.source_cohort = listed(self.cohort), self.source_cohort and listed(self.source_cohort)

    def require_unseen(self, seen: People, where: str, *, validation_too: bool = True) -> None:
        """Footage is compared by its bytes after `plan`, and by its content too after `load`."""
        self.cohort.require_unseen("test", seen, where, self.distinct_people)
        if validation_too:
            self.cohort.require_unseen("val", seen, where, self.distinct_people)

    def labels_digests(self) -> list[str]:
        """Of the target and any source, by which a resumed run notices a change."""
        return [cohort.labels_digest() for cohort in (self.cohort, self.source_cohort) if cohort]

    def footage_seen(self) -> list[tuple[str, Crops]]:
        """The person and crops of each recording that trains or validates. A source counts only if it alone does."""
        cohort = self.cohort if self.trains_on_target or not self.source_cohort else self.source_cohort
        return [(r.subject, cohort.crops[r]) for r in cohort.recordings("train", "val") if r in cohort.crops]

    def require_divisible(self, processes: int) -> None:
        for option, size in self.shared_batches().items():
            if size % processes:
                raise InputError(
                    f"--data.{option} {size} is shared by all {processes} processes, so it must be a multiple of "
                    f"{processes}. Change it, or --trainer.devices."
                )

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch.to(device) if isinstance(batch, Batch) else batch
