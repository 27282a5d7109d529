"""The DataModule for recordings with a class: stills, key frames of posed expressions, or ready-made features."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from zoo_data.cohort import Cohort, require_none_unusable
from zoo_data.corpus import PARTS, Description
from zoo_data.errors import InputError
from zoo_data.labels import require_classes
from zoo_data.opening import open_corpus
from zoo_data.people import people_in
from zoo_data.splits import split_subjects
from zoo_data.still_sampling import StillSampler, TripletSampler
from zoo_data.stills import StillsDataModule
from zoo_data.takes import class_of, class_takes
from zoo_data.task import ClassTask, KeyFrames, Needs
from zoo_data.terminal import some_of
from zoo_data.units import coded_units, codes_digest

FEWEST_PEOPLE, MOST_CLASSES = 3, 10


class FaceCropDataModule(StillsDataModule):
    """Face crops of recordings that each have one class.

    Args:
        frames: Which of a video's key frames are seen: neutral, onset, apex, offset or final (neutral again), or the
            first three (NOnA), the last three (AOffN) or all (NOnAOffN).
        reference: Describe each still by how much it differs from the video's neutral frame. Lone images have none.
        covariates: Columns such as age,sex. The run reports their balance, and a baseline that sees only them.
    """

    synthetic = ("tasks", "units")

    def __init__(
        self,
        frames: KeyFrames = "NOnAOffN",
        reference: bool = False,
        covariates: list[str] | str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if reference and frames == "neutral":
            raise InputError("The neutral frame never differs from itself. With it, say --data.reference false.")
        self.frames, self.reference = frames, reference
        names = covariates.split(",") if isinstance(covariates, str) else covariates or []
        self.covariates = [name.strip() for name in names if name.strip()]

    def plan(self, needs: Needs) -> None:
        self.needs, target = needs, self.describe_target()
        if target.columns and not needs.takes_features:
            raise InputError(f"{needs.method} needs faces, and {target.name} holds features. Use face_svm for it.")
        if absent := [name for name in self.covariates if name not in target.recordings[0].covariates]:
            raise InputError(f"{target.name} has no covariate '{absent[0]}'. Change --data.covariates.")
        require_classes(target, self.labelling.label_map.values())
        split = split_subjects(target, self.split_seed, self.val, self.test, stratified=True)
        self.cohort = cohort = Cohort(target, split)
        every_class = {class_of(recording) for recording in target.recordings}
        self._classes(((r.subject, class_of(r)) for r in cohort.recordings("train", "val")), every_class)
        self._settle_people()
        self.units_source: Description | None = None
        if self.source and needs.source and not target.columns:
            self.units_source = source = open_corpus(self.source).describe_stills(())
            coded_units(source, source.recordings, self.units)
            self.source_people = people_in(source.recordings, {})
            self.require_unseen(self.source_people, f"is in the source, {source.name}")

    def load(self) -> ClassTask:
        self.cohort = cohort = self.cohort.crop(self.crop).require_usable(self.skip_unusable)
        self._settle_people()
        if source := self.units_source:
            seen = Cohort.whole(source, "train").crop(self.crop).people("train")
            self.require_unseen(seen, f"is in the source, {source.name}")
        target, known = cohort.corpus, [r for r in cohort.recordings("train", "val") if not np.isnan(class_of(r))]
        moving = any(len(cohort.crops.get(recording, ())) > 1 for recording in known)
        usable = [r for r in known if target.columns or (r in cohort.crops and cohort.crops[r].has_face.any())]
        task = ClassTask(
            classes=self._classes((recording.subject, class_of(recording)) for recording in usable),
            tasks=sorted({recording.task for recording in usable}),
            frames=self.frames if self.needs.key_frames and not target.columns else None,
            reference=self.reference and moving and self.needs.key_frames,
            movement=self.needs.movement,
            columns=list(target.columns),
            labelling=self.labelling,
            supervision="recording",
            crop=self.crop,
            fps=cohort.fps(),
            target=target.name,
            source=self.units_source.name if self.units_source else None,
            synthetic=target.synthetic,
        )
        takes, unfit = class_takes(target.recordings, cohort.crops, task)
        require_none_unusable(target, unfit, self.skip_unusable)
        train, val, self.test_takes = (
            [take for take in takes if take.subject in people] for people in (set(cohort.split[p]) for p in PARTS)
        )
        unlabelled = [f"{take.recording.name}: no label" for take in train + val if np.isnan(take.label)]
        self.left_out = cohort.left_out + unfit + unlabelled
        self.train_takes, self.val_takes = ([t for t in own if not np.isnan(t.label)] for own in (train, val))
        self._classes((take.subject, take.label) for take in self.train_takes + self.val_takes)
        commonest = Counter(take.label for take in self.train_takes + self.val_takes).most_common(1)[0][0]
        self.baseline = dict.fromkeys(("frames", "recordings", "subjects"), commonest)
        if self.needs.all_at_once:  # an inner loop validates, so nobody need stay out
            self.join_validation()
        else:
            self._require_every_class(task)
            kind = TripletSampler if self.needs.triplets else StillSampler
            self.sampler = kind(self.train_takes, self.augmentation)
        return task

    def labels_digests(self) -> list[str]:
        return super().labels_digests() + ([codes_digest(self.units_source)] if self.units_source else [])

    def _classes(self, labels: Iterable[tuple[str, float]], expected: Iterable[float] = ()) -> list[float]:
        """From each recording's person and label."""
        people = Counter(label for _, label in set(labels) if not np.isnan(label))
        whose = f"The training and validation people of {self.cohort.corpus.name}"
        if len(people) < 2:
            found = f"are all of class {next(iter(people)):g}" if people else "have no labels"
            remedy = self.cohort.corpus.label_hint or "Check --data.label_column."
            raise InputError(f"{whose} {found}. A classifier needs two classes. {remedy}")
        people.update({label: 0 for label in expected if not np.isnan(label)})
        if len(people) > MOST_CLASSES:
            raise InputError(
                f"{whose} have {len(people)} different labels, and a classifier takes {MOST_CLASSES}. "
                "Group them with --data.label_map, or check --data.label_column."
            )
        if few := [f"class {label:g}: {count}" for label, count in sorted(people.items()) if count < FEWEST_PEOPLE]:
            raise InputError(
                f"{whose} are too few for subject-wise folds, which need {FEWEST_PEOPLE} in each class. Add people, "
                f"hold out fewer, or merge classes with --data.label_map:{some_of(few)}"
            )
        return sorted(people)

    def _require_every_class(self, task: ClassTask) -> None:
        if absent := set(task.classes) - {take.label for take in self.train_takes}:
            raise InputError(f"No training person is of class {min(absent):g}. Hold out fewer with --data.val.")
        if len({take.label for take in self.val_takes}) < 2:
            raise InputError("The validation people must be of at least two classes. Change --data.val.")
