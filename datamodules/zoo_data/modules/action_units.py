"""The DataModule for stills with action units."""

from dataclasses import replace

import numpy as np

from zoo_data.corpora.opening import open_corpus
from zoo_data.corpus import PARTS, Corpus, Description
from zoo_data.errors import InputError
from zoo_data.labels.action_units import PRESENT, coded_stills, coded_units, intensities, without_labels
from zoo_data.labels.labelling import Labelling
from zoo_data.labels.spec import ActionUnitSpec
from zoo_data.labels.stills import Stills
from zoo_data.modules.base import HeldOut
from zoo_data.modules.stills import StillsDataModule
from zoo_data.sampling.stills import StillSampler
from zoo_data.splits.corpus import SplitCorpus


class ActionUnitDataModule(StillsDataModule):
    """Every coded frame of a corpus with action units."""

    kind, synthetic = "units", ("units", "units")

    def describe_target(self) -> Description:
        return without_labels(open_corpus(self.target).describe_stills(()))

    def _plan(self) -> None:
        target = self.corpus.description
        coded_units(target, target.recordings, None)  # refuses a wrong code wherever it stands
        self.learnt = coded_units(target, self.corpus.recordings("train"), self.units)

    def _load(self) -> ActionUnitSpec:
        corpus, target = self.corpus, self.corpus.description
        self.left_out, self.baseline = corpus.left_out, {}
        spec = ActionUnitSpec(
            units=self.learnt,
            intensities=intensities(target, corpus.recordings("train")),
            labelling=self.labelling,
            supervision="frame",
            crop=self.crop,
            fps=corpus.fps(),
            target=target.name,
            source=None,
            synthetic=target.synthetic,
        )
        self.train_set, self.val_set, test = (
            coded_stills(corpus.recordings(part), corpus.crops, target, spec) for part in PARTS
        )
        self.test_set = HeldOut(corpus, test)
        self._prevalence(self.val_set, "validation")
        self.validation_baseline = dict(zip(spec.units, self._prevalence(self.train_set, "training"), strict=True))
        self._draw_with(StillSampler(self.train_set, self.augmentation))
        return spec

    def _prevalence(self, recordings: list[Stills], role: str) -> np.ndarray:
        """Each unit's share of the frames that code it."""
        codes = np.concatenate([np.empty((0, len(self.learnt))), *(r.units for r in recordings if r.units is not None)])
        present, absent = (codes >= PRESENT).sum(axis=0), (codes < PRESENT).sum(axis=0)
        if not (present * absent).any():
            raise InputError(
                f"No action unit is both present and absent in the {role} people of {self.corpus.name}. "
                "Add people, or change the split."
            )
        return present / np.maximum(present + absent, 1)

    def _describe_for(self, spec: ActionUnitSpec, reader: Corpus) -> Description:
        target = reader.describe_stills(())
        if not set(coded_units(target, target.recordings, None)) & set(spec.units):
            raise InputError(f"{target.name} codes none of the run's units: {spec.describe()}.")
        return without_labels(target)

    def _held_out(self, spec: ActionUnitSpec, corpus: SplitCorpus, labelling: Labelling) -> HeldOut[Stills]:
        target = corpus.description
        if target.name != spec.target:  # another corpus has its own kind of codes
            spec = replace(spec, intensities=intensities(target, target.recordings))
        return HeldOut(corpus, coded_stills(corpus.recordings("test"), corpus.crops, target, spec))
