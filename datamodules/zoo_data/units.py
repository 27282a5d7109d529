"""The DataModule for stills with action units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zoo_data.cohort import Cohort
from zoo_data.corpus import PARTS, Description, Recording
from zoo_data.errors import InputError
from zoo_data.files import digest
from zoo_data.opening import open_corpus
from zoo_data.splits import split_subjects
from zoo_data.still_sampling import StillSampler
from zoo_data.stills import StillsDataModule
from zoo_data.takes import HIGHEST_INTENSITY, PRESENT, unit_takes
from zoo_data.task import Needs, UnitTask


class ActionUnitDataModule(StillsDataModule):
    """Every coded frame of a corpus with action units."""

    synthetic = ("units", "units")

    def describe_target(self) -> Description:
        return without_labels(open_corpus(self.target).describe_stills(()))

    def plan(self, needs: Needs) -> None:
        self.needs, target = needs, self.describe_target()
        self.cohort = Cohort(target, split_subjects(target, self.split_seed, self.val, self.test))
        coded_units(target, target.recordings, None)  # refuses a wrong code wherever it stands
        self.learnt = coded_units(target, self.cohort.recordings("train"), self.units)
        self._settle_people()

    def load(self) -> UnitTask:
        self.cohort = cohort = self.cohort.crop(self.crop).require_usable(self.skip_unusable)
        self._settle_people()
        self.left_out, self.baseline, target = cohort.left_out, {"frames": 0.0}, cohort.corpus
        task = UnitTask(
            units=self.learnt,
            intensities=intensities(target, cohort.recordings("train")),
            labelling=self.labelling,
            supervision="frame",
            crop=self.crop,
            fps=cohort.fps(),
            target=target.name,
            source=None,
            synthetic=target.synthetic,
        )
        self.train_takes, self.val_takes, self.test_takes = (
            unit_takes(cohort.recordings(part), cohort.crops, target, task) for part in PARTS
        )
        for role, takes in [("training", self.train_takes), ("validation", self.val_takes)]:
            codes = np.concatenate([np.empty((0, len(self.learnt))), *(t.units for t in takes if t.units is not None)])
            if not ((codes >= PRESENT).any(axis=0) & (codes < PRESENT).any(axis=0)).any():
                raise InputError(
                    f"No action unit is both present and absent in the {role} people of {target.name}. "
                    "Add people, or change the split."
                )
        self.sampler = StillSampler(self.train_takes, self.augmentation)
        return task


def without_labels(corpus: Description) -> Description:
    """With action units alone, whatever else the corpus rates."""
    recordings = tuple(replace(recording, ratings=(), frame_labels=None) for recording in corpus.recordings)
    return replace(corpus, recordings=recordings)


def codes_digest(corpus: Description) -> str:
    """Of every recording's action units, and whose they are."""
    tables = [(r.subject, r.split, table) for r in corpus.recordings if (table := r.action_units)]
    codes = [(*whose, digest(own.values.tobytes()), digest(own.at.tobytes()), own.unit) for *whose, own in tables]
    return digest((corpus.action_units, codes))


def coded_units(corpus: Description, recordings: Sequence[Recording], asked: Sequence[int] | None) -> list[int]:
    highest = _highest_codes(corpus, recordings)
    if not (coded := [unit for unit, code in zip(corpus.action_units, highest, strict=True) if code >= 0]):
        raise InputError(
            f"{corpus.name} codes no action units. Add columns such as AU12 to its frame_labels tables or, for "
            "images, to the manifest itself."
        )
    if absent := sorted(set(asked or ()) - set(coded)):
        raise InputError(f"{corpus.name} does not code AU{absent[0]}. Choose --data.units from {coded}.")
    return sorted({int(unit) for unit in asked or coded})


def intensities(corpus: Description, recordings: Sequence[Recording]) -> list[int]:
    return [
        unit for unit, code in zip(corpus.action_units, _highest_codes(corpus, recordings), strict=True) if code > 1
    ]


def _highest_codes(corpus: Description, recordings: Sequence[Recording]) -> np.ndarray:
    """For each of the corpus's units, in these recordings. It is -1 where none codes it."""
    highest = np.full(len(corpus.action_units), -1.0)
    for table in dict.fromkeys(recording.action_units for recording in recordings if recording.action_units):
        if (wrong := np.argwhere((table.values < 0) | (table.values > HIGHEST_INTENSITY))).size:
            row, column = wrong[0]
            raise InputError(
                f"{table.origin}, {table.unit} {table.at[row]:g}: AU{corpus.action_units[column]} is "
                f"{table.values[row, column]:g}. Write 0 or 1, or an intensity up to 5, or nothing if it is not coded."
            )
        highest = np.fmax(highest, np.fmax.reduce(table.values, axis=0, initial=-1))
    return highest
