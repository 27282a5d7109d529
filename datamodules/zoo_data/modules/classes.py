"""The DataModule for recordings with a class: stills, key frames of posed expressions, or ready-made features."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo_data.corpora import FeatureTable
from zoo_data.corpora.opening import open_corpus
from zoo_data.corpus import PARTS, Corpus, Description
from zoo_data.errors import InputError
from zoo_data.labels.action_units import coded_units, codes_digest
from zoo_data.labels.labelling import Labelling
from zoo_data.labels.levels import known_labels, require_classes
from zoo_data.labels.spec import ClassSpec, KeyFrames, Needs
from zoo_data.labels.stills import Stills, class_of, class_stills
from zoo_data.modules.action_units import ActionUnitDataModule
from zoo_data.modules.base import HeldOut
from zoo_data.modules.stills import StillsDataModule
from zoo_data.sampling.stills import StillSampler, TripletSampler
from zoo_data.splits.corpus import SplitCorpus, require_none_unusable
from zoo_data.splits.people import without_summaries
from zoo_data.store.cropped import Cropped
from zoo_data.system.options import with_checked_options
from zoo_data.system.terminal import some_of

FEWEST_PEOPLE, MOST_CLASSES = 3, 10


class FaceCropDataModule(StillsDataModule):
    """Face crops of recordings that each have one class.

    Args:
        frames: Which of a video's key frames are seen: neutral, onset, apex, offset or final (neutral again), or the
            first three (NOnA), the last three (AOffN) or all (NOnAOffN).
        reference: Describe each still by how much it differs from the video's neutral frame. Lone images have none.
        covariates: Columns such as age,sex. The run reports their balance, and a baseline that sees only them.
    """

    kind, synthetic, stratified = "classes", ("tasks", "units"), True

    @with_checked_options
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

    def describe_target(self) -> Description:
        reader = open_corpus(self.target, self.labelling.label_column)
        return self.labelling.apply(reader.describe_stills(self.covariates))

    def describe_source(self, needs: Needs) -> Description | None:
        if not (needs.source and (given := self.source or self.default_source)):
            return None
        source = open_corpus(given).describe_stills(())
        coded_units(source, source.recordings, self.units)
        return source

    def source_module(self) -> ActionUnitDataModule:
        """For learning the source's action units first."""
        return ActionUnitDataModule(
            target=self.source or self.default_source,
            units=self.units,
            test="none",
            skip_unusable=self.skip_unusable,
            batch_size=self.source_batch_size,
            augmentation=self.augmentation,
            seed=self.seed,
            **asdict(self.crop),
        )

    def source_identity(self) -> object:
        """All that learning from `source_module` depends on."""
        assert self.source_corpus
        people, codes = (
            without_summaries(self.source_corpus.people("train")),
            codes_digest(self.source_corpus.description),
        )
        return people, codes, self.units, self.crop, self.source_batch_size, self.augmentation, self.seed

    def _plan(self) -> None:
        target = self.corpus.description
        if target.columns and not self.needs.takes_features:
            raise InputError(f"{self.needs.method} needs faces, and {target.name} holds features. Use face_svm for it.")
        if absent := [name for name in self.covariates if name not in target.recordings[0].covariates]:
            raise InputError(f"{target.name} has no covariate '{absent[0]}'. Change --data.covariates.")
        require_classes(target, self.labelling.label_map.values())
        every_class = {class_of(recording) for recording in target.recordings}
        self._classes(((r.subject, class_of(r)) for r in self.corpus.recordings("train", "val")), every_class)
        self.source_corpus = None if target.columns else self.source_corpus

    def _load(self) -> ClassSpec:
        corpus, target, needs = self.corpus, self.corpus.description, self.needs
        known = [r for r in corpus.recordings("train", "val") if not np.isnan(class_of(r))]
        moving = any(len(corpus.crops.get(recording, ())) > 1 for recording in known)
        usable = [r for r in known if target.columns or (r in corpus.crops and corpus.crops[r].has_face.any())]
        spec = ClassSpec(
            classes=self._classes((recording.subject, class_of(recording)) for recording in usable),
            posed_tasks=sorted({recording.task for recording in usable}),
            frames=self.frames if needs.key_frames and not target.columns else None,
            reference=self.reference and moving and needs.key_frames,
            movement=needs.movement,
            columns=list(target.columns),
            labelling=self.labelling,
            supervision="recording",
            crop=self.crop,
            fps=corpus.fps(),
            target=target.name,
            source=self.source_corpus.name if self.source_corpus else None,
            synthetic=target.synthetic,
        )
        every, unfit = class_stills(target.recordings, corpus.crops, spec)
        require_none_unusable(target, unfit, self.skip_unusable)
        train, val, test = (
            [own for own in every if own.subject in people] for people in (set(corpus.split[p]) for p in PARTS)
        )
        unlabelled = [f"{own.recording.name}: no label" for own in train + val if np.isnan(own.label)]
        self.left_out = corpus.left_out + unfit + unlabelled
        self.train_set, self.val_set = ([own for own in part if not np.isnan(own.label)] for part in (train, val))
        labelled = self.train_set + self.val_set
        self._classes((own.subject, own.label) for own in labelled)
        self.test_set = HeldOut(corpus, test, known=labelled if self.covariates else ())
        self.validation_baseline = Counter(own.label for own in labelled).most_common(1)[0][0]
        self.baseline = dict.fromkeys(("frames", "recordings", "subjects"), self.validation_baseline)
        if needs.all_at_once:  # an inner loop validates, so nobody need stay out
            self.join_validation()
        else:
            self._require_every_class(spec)
            self._draw_with((TripletSampler if needs.triplets else StillSampler)(self.train_set, self.augmentation))
        return spec

    def labels_digests(self) -> list[str]:
        codes = [codes_digest(self.source_corpus.description)] if self.source_corpus else []
        return [self.corpus.labels_digest(), *codes]

    def _classes(self, labels: Iterable[tuple[str, float]], expected: Iterable[float] = ()) -> list[float]:
        """From each recording's person and label."""
        people = Counter(label for _, label in set(labels) if not np.isnan(label))
        whose = f"The training and validation people of {self.corpus.name}"
        if len(people) < 2:
            found = f"are all of class {next(iter(people)):g}" if people else "have no labels"
            remedy = self.corpus.description.label_hint or "Check --data.label_column."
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

    def _require_every_class(self, spec: ClassSpec) -> None:
        if absent := set(spec.classes) - {own.label for own in self.train_set}:
            raise InputError(f"No training person is of class {min(absent):g}. Hold out fewer with --data.val.")
        if len({own.label for own in self.val_set}) < 2:
            raise InputError("The validation people must be of at least two classes. Change --data.val.")

    def _target_for(self, spec: ClassSpec) -> Corpus | Path:
        is_table = spec.columns and not isinstance(self.target, Corpus)
        return FeatureTable(Path(str(self.target)), spec.columns) if is_table else self.target

    def _describe_for(self, spec: ClassSpec, reader: Corpus) -> Description:
        target = reader.describe_stills(())
        if differing := sorted(set(spec.columns) ^ set(target.columns)):
            own = f"{len(spec.columns)} ready-made features" if spec.columns else "faces"
            raise InputError(f"The run was trained on {own}, and {target.name} differs in the column '{differing[0]}'.")
        return target

    def _labelled(self, spec: ClassSpec, target: Description, labelling: Labelling) -> Description:
        target = labelling.apply(target)
        labels = np.concatenate([known_labels(recording) for recording in target.recordings])
        if len(foreign := np.setdiff1d(labels, spec.classes)):
            raise InputError(
                f"{target.name} has the label {foreign[0]:g}, and the run knows {spec.describe()}. "
                "Change --data.label_column or --data.label_map."
            )
        return target

    def _held_out(self, spec: ClassSpec, corpus: SplitCorpus, labelling: Labelling) -> HeldOut[Stills]:
        recordings, unfit = class_stills(corpus.recordings("test"), corpus.crops, spec)
        return HeldOut(replace(corpus, cropped=Cropped(corpus.crops, corpus.problems + unfit)), recordings)
