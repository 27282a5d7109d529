"""What every DataModule does: name the corpora, split the people and keep them apart."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar, runtime_checkable

import torch
from lightning import LightningDataModule, Trainer
from pydantic import NonNegativeInt, PositiveInt

from zoo_data.batch import Batch
from zoo_data.corpora import FeatureTable, Manifest
from zoo_data.corpora.opening import open_corpus
from zoo_data.corpora.order import as_listed
from zoo_data.corpora.synthetic.corpus import SyntheticFaces
from zoo_data.corpus import Corpus, Description, Part
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings
from zoo_data.labels.labelling import Labelling, LabelMeans
from zoo_data.labels.spec import CROP_SIZES, Kind, Needs, Spec
from zoo_data.labels.stills import Stills
from zoo_data.labels.videos import Video
from zoo_data.sampling.augmentation import Augmentation
from zoo_data.sampling.steps import Sampler, ScoringSteps, TrainingSteps
from zoo_data.splits.corpus import SplitCorpus, require_none_unusable
from zoo_data.splits.people import People, merged
from zoo_data.splits.subjects import Split, require_subjects, split_subjects
from zoo_data.store.crops import Crops
from zoo_data.system.options import with_checked_options
from zoo_data.system.terminal import console, some_of, spinner

Item = TypeVar("Item", Video, Stills)
ONE_STEP = range(1)  # for a method that reads all of the data at once


@runtime_checkable
class Learner(Protocol):
    """What a DataModule asks of a LightningModule. Any other gets the usual batches."""

    def needs(self) -> Needs: ...

    def prepare(self, data: Any, trainer: Trainer) -> None:
        """Have the data prepared, and build whatever depends on it."""

    def learnt_from(self) -> tuple[Spec, People]:
        """The data that its weights know, and everyone who trained or chose them."""


@dataclass(frozen=True)
class HeldOut(Generic[Item]):
    """The people to score, cropped and labelled as a trained model needs them."""

    corpus: SplitCorpus
    recordings: list[Item]
    label_means: LabelMeans = "highest"
    comparable: bool = True  # the labels are on the model's scale, so more than correlations can be scored
    known: Sequence[Item] = ()  # who a baseline on covariates may learn from


class PeopleDataModule(LightningDataModule, ABC, Generic[Item]):
    """Reads, crops and splits when a Trainer sets it up, in the way that its model needs.

    Args:
        target: A manifest, or a reader such as UNBC. With no target and no source, the synthetic faces.
        source: A corpus with frame labels to adapt from or, for a classifier, one with action units to start from.
        label_column: The manifest's column that holds the label.
        label_map: New values for labels, such as `{5: 4, 9: null}`. Null drops a label.
        positive: The text label that counts as 1. The other counts as 0.
        val: Validation people: a number, a share or a list. By default the corpus's own, else a fifth.
        test: Test people, likewise. With none there is no test score, and `fit` trains on everyone in the end. All is
            for testing a trained model.
        split_seed: Seed for choosing those people. By default `seed`, which `fit` takes from --seed_everything.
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

    kind: ClassVar[Kind]
    synthetic: ClassVar[tuple[Any, Any]]  # the domains of SyntheticFaces that are the default target and source
    stratified: ClassVar[bool] = False
    is_own_target = False  # it is the very one that the tested model was trained on
    # After `plan`:
    needs: Needs
    corpus: SplitCorpus
    source_corpus: SplitCorpus | None
    trained_on: People
    chosen_on: People
    # After `load`:
    train_set: list[Item]
    val_set: list[Item]
    test_set: HeldOut[Item]
    baseline: dict[str, float]  # the constant prediction, for each granularity that is scored
    validation_baseline: Any  # and for what validation scores
    epoch_steps: int
    tested: HeldOut[Item]  # by the latest loader for testing or predicting

    @with_checked_options
    def __init__(
        self,
        target: Corpus | Path | None = None,
        source: Corpus | Path | None = None,
        label_column: str | None = None,
        label_map: dict[str | int | float, float | None] | None = None,
        positive: str | None = None,
        val: int | float | list[str] | None = None,
        test: int | float | list[str] | Literal["none", "all"] | None = None,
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
        self.target, self.source = target or SyntheticFaces(self.synthetic[0]), source
        self.default_source = None if target else SyntheticFaces(self.synthetic[1])
        given = {"label_column": label_column, "label_map": label_map, "positive": positive}
        self.asked_labelling: dict[str, Any] = {name: value for name, value in given.items() if value}
        self.val, self.test, self.split_seed = val, test, seed if split_seed is None else split_seed
        self.distinct_people, self.skip_unusable = distinct_people, skip_unusable
        self.crop = CropSettings(size, detector, reader)
        self.batch_size, self.source_batch_size, self.steps_per_epoch = batch_size, source_batch_size, steps_per_epoch
        self.augmentation = augmentation or Augmentation()
        self.seed = seed
        self.spec: Spec | None = None
        self.model: object = None  # which `spec` and the rest are prepared for

    @property
    def labelling(self) -> Labelling:
        return Labelling(**self.asked_labelling)

    @abstractmethod
    def describe_target(self) -> Description:
        """With numbers for labels."""

    def describe_source(self, needs: Needs) -> Description | None:
        """As much of it as a method with these needs learns from."""
        return None

    @abstractmethod
    def _plan(self) -> None:
        """Check the labels of the split corpora."""

    @abstractmethod
    def _load(self) -> Spec:
        """Turn the cropped corpora into the three sets, and get ready to train."""

    @abstractmethod
    def _describe_for(self, spec: Any, reader: Corpus) -> Description:
        """The target, if a model with this spec can be tested on it."""

    @abstractmethod
    def _held_out(self, spec: Any, corpus: SplitCorpus, labelling: Labelling) -> HeldOut[Item]: ...

    @abstractmethod
    def _groups(self, recordings: Sequence[Item]) -> list[list[Item]]:
        """Whole people, for one step each."""

    @abstractmethod
    def _samplers(self) -> tuple[Sampler | None, Sampler | None]:
        """Of the target and of the source."""

    @abstractmethod
    def join_validation(self) -> None:
        """From now on the validation people train too. An epoch keeps its steps, and so every schedule its course."""

    def setup(self, stage: str) -> None:
        model = self.trainer and self.trainer.lightning_module
        if not (self.trainer and isinstance(model, Learner)):
            self.prepare(model, self.trainer.world_size if self.trainer else 1)
        elif stage in ("fit", "validate"):  # test people are read later, once any checkpoint has said how
            model.prepare(self, self.trainer)  # now, because callbacks are set up before the model is

    def prepare(self, model: object = None, processes: int = 1) -> None:
        if self.spec and model is self.model:
            return
        with spinner("Reading labels and checking footage"):
            self.plan(model.needs() if isinstance(model, Learner) else Needs(), processes)
        self.corpus = self.corpus.crop(self.crop).require_usable(self.skip_unusable)
        self.source_corpus = self.source_corpus and self._crop_source(self.source_corpus)
        self._settle_people()  # again, now that the content of their footage is known
        self.spec, self.model = self._load(), model

    def plan(self, needs: Needs, processes: int = 1) -> None:
        """Read the labels and split the people. Most mistakes show here, before any video is opened."""
        self._require_kind(needs)
        self.needs, self.spec, self.left_out, self.remarks = needs, None, list[str](), list[str]()
        target, source = self.describe_target(), self.describe_source(needs)
        if needs.row_order:
            target = replace(target, recordings=as_listed(target.recordings))
            source = source and replace(source, recordings=as_listed(source.recordings))
        self.corpus = SplitCorpus(target, self._split(target))
        self.source_corpus = SplitCorpus.whole(source, "train") if source else None
        self._plan()
        self._settle_people()
        for option, size in self._shared_batches().items():
            if size % processes:
                raise InputError(
                    f"--data.{option} {size} is shared by all {processes} processes, so it must be a multiple of "
                    f"{processes}. Change it, or --trainer.devices."
                )

    def _require_kind(self, needs: Needs) -> None:
        if needs.kind not in (None, self.kind):
            right = {"intensity": "Bag", "classes": "FaceCrop", "units": "ActionUnit"}[needs.kind or self.kind]
            raise InputError(f"{needs.method} needs zoo_data.{right}DataModule, not {type(self).__name__}.")

    def _split(self, target: Description) -> Split:
        return split_subjects(target, self.split_seed, self.val, self.test, stratified=self.stratified)

    def _crop_source(self, source: SplitCorpus) -> SplitCorpus:
        return source.crop(self.crop)

    def _shared_batches(self) -> dict[str, int]:
        """The batch sizes that training uses, by option."""
        return {} if self.needs.all_at_once else {"batch_size": self.batch_size}

    def _settle_people(self) -> None:
        self.trained_on = self.corpus.people("train", "val") if self.needs.all_at_once else self.corpus.people("train")
        self.chosen_on = self.corpus.people("val")
        if source := self.source_corpus:
            self._require_unseen(source.people("train", "val"), f"is in the source, {source.name}")

    def _require_unseen(self, seen: People, where: str, parts: Sequence[Part] = ("test", "val")) -> None:
        for part in parts:
            self.corpus.require_unseen(part, seen, where, self.distinct_people)

    def inherit(self, trained_on: People, chosen_on: People, run: object) -> None:
        """The people of a run that the weights start from count as seen."""
        self._require_unseen(trained_on, f"trained the weights of {run}")
        self._require_unseen(chosen_on, f"chose the weights of {run}", ["test"])
        self.trained_on, self.chosen_on = merged(self.trained_on, trained_on), merged(self.chosen_on, chosen_on)

    def labels_digests(self) -> list[str]:
        """Of the target and any source, by which a resumed run notices a change."""
        return [corpus.labels_digest() for corpus in (self.corpus, self.source_corpus) if corpus]

    def footage_seen(self) -> list[tuple[str, Crops]]:
        """The person and crops of each recording that trains or validates."""
        return self.corpus.footage("train", "val")

    def to_rescan(self, epoch: int) -> tuple[Any, list[int]]:
        """A sampler, and those of its items that the model is to search for episodes before this epoch."""
        return None, []

    def print_summary(self) -> None:
        assert self.spec
        counts = ", ".join(f"{len(names)} {part}" for part, names in self.corpus.split.items())
        console().print(f"Target: {self.spec.target} ({counts} people), {self.spec.describe()}.")
        source = f"Source: {self.spec.source}." if self.spec.source else "No source is used, so there is no adaptation."
        if self.source and not self.spec.source:
            source = unused_source(self.needs)
        console().print("\n".join([source, *self.remarks]))
        if self.left_out:
            console(stderr=True).print(f"Left out:{some_of(self.left_out)}")

    def held_out(
        self, model: Learner, name: object = "the model", choose: Callable[[Description], list[str]] | None = None
    ) -> HeldOut[Item]:
        """The test people, or those that `choose` names. It stops if the model has seen any of them."""
        self._require_kind(model.needs())
        spec, seen = model.learnt_from()
        return self._read_held_out(spec, seen, f"trained or chose {name}", choose or self._test_people)

    def _read_held_out(
        self, spec: Spec, seen: People, where: str, choose: Callable[[Description], list[str]]
    ) -> HeldOut[Item]:
        if self.spec and not self.spec.differences(spec):
            self._require_unseen(seen, where, ["test"])
            return self.test_set
        # The model's way of reading labels holds for any table and for its own corpus, but not for another reader.
        inherited = replace(spec.labelling, **self.asked_labelling)
        is_table = not isinstance(self.target, Corpus) or isinstance(self.target, Manifest | FeatureTable)
        reader = open_corpus(self._target_for(spec), (inherited if is_table else self.labelling).label_column)
        target = self._describe_for(spec, reader)
        labelling = inherited if is_table or target.name == spec.target else self.labelling
        target = self._labelled(spec, target, labelling)
        corpus = SplitCorpus(target, {"train": [], "val": [], "test": sorted(choose(target))})
        corpus.require_unseen("test", seen, where, self.distinct_people)
        corpus = corpus.crop(spec.crop)
        if target.expects_unusable:
            corpus = corpus.without_copies_of(seen)
        corpus.require_unseen("test", seen, where, self.distinct_people)  # now by content too
        held_out = self._held_out(spec, corpus, labelling)
        require_none_unusable(target, held_out.corpus.problems, self.skip_unusable or target.expects_unusable)
        return held_out

    def _target_for(self, spec: Any) -> Corpus | Path:
        return self.target

    def _labelled(self, spec: Any, target: Description, labelling: Labelling) -> Description:
        return labelling.apply(target)

    def _test_people(self, target: Description) -> list[str]:
        if self.test == "all":
            return target.subjects
        if isinstance(self.test, list):
            return require_subjects(self.test, "test", target)
        marked = sorted({recording.subject for recording in target.recordings if recording.split == "test"})
        return marked if marked and self.test is None else self._split(target)["test"]

    def train_dataloader(self) -> Iterable[Any]:
        if self.needs.all_at_once:
            return ONE_STEP
        sizes = self.batch_size, self.source_batch_size
        target, source = (
            (sampler, size) if sampler else None for sampler, size in zip(self._samplers(), sizes, strict=True)
        )
        return TrainingSteps(target, source, self.epoch_steps, self.seed, self.trainer)

    def val_dataloader(self) -> Iterable[Any]:
        return ONE_STEP if self.needs.all_at_once else self.steps(self.val_set, self.trainer)

    def test_dataloader(self) -> ScoringSteps:
        model = self.trainer and self.trainer.lightning_module
        self.tested = self.held_out(model) if isinstance(model, Learner) else self.test_set
        return self._held_out_steps()

    def predict_dataloader(self) -> ScoringSteps:
        """The test people again. Nothing is scored against their labels, so the model may have seen them."""
        model = self.trainer and self.trainer.lightning_module
        if not isinstance(model, Learner):
            return self.test_dataloader()
        self._require_kind(model.needs())
        self.tested = self._read_held_out(model.learnt_from()[0], {}, "", self._test_people)
        return self._held_out_steps()

    def _held_out_steps(self) -> ScoringSteps:
        if not self.tested.recordings:
            raise InputError(f"{self.tested.corpus.name} has no test person with a face. Change the option test.")
        return self.steps(self.tested.recordings, self.trainer)

    def steps(self, recordings: Sequence[Item], trainer: Trainer | None = None) -> ScoringSteps:
        return ScoringSteps(self._groups(recordings), trainer)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch.to(device) if isinstance(batch, Batch) else batch


def unused_source(needs: Needs) -> str:
    return f"With these settings {needs.method} learns from no source, so --data.source is ignored."
