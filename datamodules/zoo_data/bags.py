"""The DataModule for bags of frames."""

from dataclasses import replace
from typing import Any

import numpy as np
from jsonargparse.typing import ClosedUnitInterval, PositiveInt

from zoo_data.alignment import check_covers
from zoo_data.cohort import Cohort
from zoo_data.corpora import Manifest
from zoo_data.corpus import PARTS, Description
from zoo_data.errors import InputError
from zoo_data.labelled import Supervision, Video
from zoo_data.labels import LabelMeans, infer_scale, known_labels, require_levels, scale_of
from zoo_data.module import PeopleDataModule
from zoo_data.opening import describe
from zoo_data.people import merged
from zoo_data.sampling import Sampler
from zoo_data.scale import FINE_SCALE_LEVELS, Scale
from zoo_data.splits import split_subjects
from zoo_data.steps import Everyone, TrainingSteps, ValidationSteps, by_person
from zoo_data.supervision import choose_supervision
from zoo_data.task import Needs, Task
from zoo_data.terminal import some_of, spinner


class BagDataModule(PeopleDataModule):
    """Clips of face crops with labels on bags of frames, from a target and perhaps a source.

    Args:
        supervision: What training and validation see of the target. By default window labels where there
            are frame labels, else the rated intervals.
        scale: LOW:HIGH or LOW:HIGH:STEP. By default the reader's, else the span of the training labels.
        rating_covers: The stretch that a spot rating speaks for: before, after or around, or before:SECONDS.
        label_means: Whether a rating gives its stretch's highest level or the overall one.
        window: Frames in a window.
        stride: Frames from one training or validation window to the next. Test windows do not overlap.
        span: Frames in a clip, which serves every window inside it. By default one window.
        source_stride: Frames from one source clip to the next.
        fewest_steps_per_epoch: A floor on the default steps per epoch. A hundred rated intervals would otherwise make
            an epoch, and with it every schedule and the patience, only a few steps long.
        balance: 1 draws all levels equally often, and 0 as often as they occur.
        clips_per_interval: Clips through which a step sees a long interval.
        interval_clip: Frames in a clip, where most bags are such intervals. Short clips keep a brief episode from
            drowning in the calm round it.
        rescan_every: Epochs between searches of all long intervals for their highest clips.
    """

    synthetic = ("target", "source")
    sampler: Sampler | None
    source_sampler: Sampler | None
    validation_baseline: float  # the training median of the labels that validation is scored on

    def __init__(
        self,
        supervision: Supervision | None = None,
        scale: str | None = None,
        rating_covers: str | None = None,
        label_means: LabelMeans = "highest",
        window: PositiveInt = 64,
        stride: PositiveInt = 8,
        span: PositiveInt | None = None,
        source_stride: PositiveInt = 12,
        fewest_steps_per_epoch: PositiveInt = 100,
        balance: ClosedUnitInterval = 1.0,
        clips_per_interval: PositiveInt = 4,
        interval_clip: PositiveInt = 32,
        rescan_every: PositiveInt = 3,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.asked_supervision = supervision
        scale = scale or (self.target.scale if isinstance(self.target, Manifest) else None)
        self.asked_scale = Scale.parse(scale) if scale else None
        self.step_is_open = str(scale).count(":") == 1
        if rating_covers:
            check_covers(rating_covers)
        self.labelling = replace(self.labelling, rating_covers=rating_covers, label_means=label_means)
        self.window, self.stride, self.source_stride = window, min(stride, window), source_stride
        self.clip_length = max(span or 0, window)
        self.fewest_steps_per_epoch, self.balance = fewest_steps_per_epoch, balance
        self.clips_per_interval, self.interval_clip, self.rescan_every = clips_per_interval, interval_clip, rescan_every

    def describe_target(self) -> Description:
        return self.labelling.apply(describe(self.target, self.labelling.label_column))

    def plan(self, needs: Needs) -> None:
        target = self.describe_target()
        self.cohort = Cohort(target, split_subjects(target, self.split_seed, self.val, self.test))
        require_levels(target, self.asked_scale)
        labelled = self.cohort.recordings("train", "val")
        self.supervision = choose_supervision(
            self.asked_supervision, needs, labelled, self.labelling.label_means, target.label_hint
        )
        unlabelled = self.supervision == "none"
        self.all_at_once = needs.all_at_once
        self.trains_on_target = not unlabelled or needs.unlabelled_target
        self.source_cohort = self._plan_source() if self.source and needs.source else None
        if unlabelled and not self.source_cohort:
            raise InputError("--data.supervision none leaves no labels to learn from. Give a --data.source.")
        self._settle_people()

    def _settle_people(self) -> None:
        """Who is learnt from. After cropping this is done again, since only then is their footage's content known."""
        learners = self.cohort.people("train", "val") if self.all_at_once else self.cohort.people("train")
        self.trained_on = learners if self.trains_on_target else {}
        self.chosen_on = {} if self.supervision == "none" else self.cohort.people("val")
        if source := self.source_cohort:
            trained_on, chosen_on = source.people("train"), source.people("val")
            self.require_unseen(merged(trained_on, chosen_on), f"is in the source, {source.corpus.name}")
            self.trained_on, self.chosen_on = merged(self.trained_on, trained_on), merged(self.chosen_on, chosen_on)

    def _plan_source(self) -> Cohort:
        assert self.source is not None
        source = describe(self.source)
        source = replace(source, recordings=tuple(r for r in source.recordings if r.split != "test"))
        if bare := [recording.name for recording in source.recordings if recording.frame_labels is None]:
            raise InputError(f"A source needs frame labels, and these of {source.name} have none:{some_of(bare)}")
        source = replace(source, recordings=tuple(replace(r, ratings=()) for r in source.recordings))
        require_levels(source, source=True)
        if self.supervision == "none":  # then only the source can say which checkpoint is best
            return Cohort(source, split_subjects(source, self.split_seed, test="none"))
        return Cohort.whole(source, "train")

    def load(self) -> Task:
        self.cohort = self.cohort.crop(self.crop).require_usable(self.skip_unusable)
        if self.source_cohort:
            self.source_cohort = self.source_cohort.crop(self.crop).require_usable(self.skip_unusable)
        self._settle_people()
        self.left_out = self.cohort.left_out
        fps, covers = self.cohort.fps(), self.labelling.rating_covers
        train, val, self.test_videos = (self.cohort.videos(part, fps, covers) for part in PARTS)
        every_label = {  # for the constant baseline alone
            "frames": np.concatenate([[], *(video.labels for video in train)]),
            "bags": _bag_labels([video.for_testing(self.supervision, self.window) for video in train]),
        }
        train, val = ([v.under(self.supervision, self.window, self.stride) for v in videos] for videos in (train, val))
        scale = self._scale(train)
        self.baseline = {unit: _median(labels, scale) for unit, labels in every_label.items()}

        self.training_videos = self._instructive(train, self.cohort, "training", labelled=self.supervision != "none")
        lengths = [len(bag.ticks) for video in self.training_videos for bag in video.bags]
        if lengths and np.median(lengths) > self.clip_length * self.clips_per_interval:
            self.clip_length = min(self.clip_length, self.interval_clip)
        self.sampler, self.source_sampler = self._target_sampler(scale), None
        self.validation_baseline = self.baseline["bags" if self.supervision in ("window", "interval") else "frames"]
        if source := self.source_cohort:
            self.left_out += source.left_out
            source_train, source_val = source.videos("train", fps, None), source.videos("val", fps, None)
            labels = np.concatenate([[], *(video.labels for video in source_train)])
            own = source.corpus.scale or scale_of(labels, f"The source {source.corpus.name} has")
            rescaled = [video.rescaled(own, scale) for video in self._instructive(source_train, source, "training")]
            self.source_sampler = self._sampler(rescaled, scale, self.source_stride, 0)
            if source_val:
                val = [video.rescaled(own, scale) for video in source_val]
                self.validation_baseline = _median(np.concatenate([video.labels for video in rescaled]), scale)

        self.validation_videos = self._instructive(val, self.cohort, "validation")
        target = self.cohort.corpus
        return Task(
            scale=scale,
            measures=target.measures,
            labelling=self.labelling,
            supervision=self.supervision,
            crop=self.crop,
            fps=fps,
            window=self.window,
            clip_length=self.clip_length,
            target=target.name,
            source=source.corpus.name if source else None,
            synthetic=target.synthetic,
        )

    def _scale(self, train: list[Video]) -> Scale:
        labels = np.concatenate([_bag_labels(train), *(video.labels for video in train)])
        if scale := self.asked_scale:
            # Fractions from 0 to 1 would otherwise be learnt as two levels.
            coarse = self.step_is_open and scale.levels < FINE_SCALE_LEVELS and (labels % 1 > 0).any()
            return replace(scale, levels=FINE_SCALE_LEVELS) if coarse else scale
        if scale := self.cohort.corpus.scale:
            return scale
        if self.supervision == "none":  # the range alone, so that predictions come in the target's units
            labels = np.concatenate([[], *map(known_labels, self.cohort.recordings("train"))])
            if not len(labels):
                raise InputError("The target has no labels to take a scale from. Give one, as in --data.scale 0:10.")
        scale, self.remarks = infer_scale(labels, self.cohort.corpus)
        return scale

    def _instructive(self, videos: list[Video], cohort: Cohort, role: str, *, labelled: bool = True) -> list[Video]:
        """The videos with a labelled face. The others, and ratings of faceless stretches, join `left_out`."""
        kept = []
        for video in videos:
            faces = video.crops.has_face
            blind = [bag for bag in video.bags if not faces[bag.frames.start : bag.frames.stop].any()]
            if len(blind) < len(video.bags) or (faces & ~(labelled & np.isnan(video.labels))).any():
                kept.append(video)
                if blind:
                    self.left_out.append(f"{video.name}: {len(blind)} of its {len(video.bags)} bags show no face")
            elif faces.any():
                self.left_out.append(f"{video.name}: no frame has both a label and a face")
        if not kept:
            raise InputError(f"No {role} person of {cohort.corpus.name} has a labelled face. Change the split.")
        return kept

    def _target_sampler(self, scale: Scale) -> Sampler | None:
        if not self.trains_on_target or self.all_at_once:
            return None
        sampler = self._sampler(self.training_videos, scale, self.stride, self.balance)
        if self.labelling.label_means == "highest":
            with spinner("Scouting long intervals"):
                sampler.scout()
        return sampler

    def _sampler(self, videos: list[Video], scale: Scale, stride: int, balance: float) -> Sampler:
        return Sampler(videos, scale, self.clip_length, stride, balance, self.clips_per_interval, self.augmentation)

    def join_validation(self) -> None:
        self.steps_per_epoch = self._epoch_steps()
        joining, self.validation_videos = self.validation_videos, []
        if self.supervision == "none":
            source = self.source_sampler
            assert source and self.source_cohort
            self.source_sampler = self._sampler([*source.videos, *joining], source.scale, self.source_stride, 0)
            self.trained_on = merged(self.trained_on, self.source_cohort.people("val"))
        else:
            self.training_videos = self.training_videos + joining
            self.trained_on = merged(self.trained_on, self.cohort.people("val"))
        if self.sampler:  # anew in either case, without the suspects of an earlier model
            self.sampler = self._target_sampler(self.sampler.scale)

    def shared_batches(self) -> dict[str, int]:
        target = {"batch_size": self.batch_size} if self.trains_on_target and not self.all_at_once else {}
        return target | ({"source_batch_size": self.source_batch_size} if self.source_cohort else {})

    def _domains(self) -> tuple[tuple[Sampler, int] | None, tuple[Sampler, int] | None]:
        """The target's and the source's sampler, each with its batch size."""
        target = (self.sampler, self.batch_size) if self.sampler else None
        return target, (self.source_sampler, self.source_batch_size) if self.source_sampler else None

    def _epoch_steps(self) -> int:
        one_pass = min(sampler.draws_per_pass // size for sampler, size in filter(None, self._domains()))
        return self.steps_per_epoch or max(one_pass, self.fewest_steps_per_epoch)

    def train_dataloader(self) -> TrainingSteps | Everyone:
        if self.all_at_once:
            return Everyone(self.training_videos, self.validation_videos)
        assert self.trainer is not None
        return TrainingSteps(*self._domains(), self._epoch_steps(), self.seed, self.trainer)

    def val_dataloader(self) -> ValidationSteps:
        assert self.trainer is not None
        return ValidationSteps(by_person(self.validation_videos), self.trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"suspects": self.sampler.suspects} if self.sampler else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self.sampler:
            self.sampler.suspects = state_dict["suspects"]


def _bag_labels(videos: list[Video]) -> np.ndarray:
    return np.array([bag.label for video in videos for bag in video.bags], float)


def _median(labels: np.ndarray, scale: Scale) -> float:
    labels = labels[~np.isnan(labels)]
    return float(np.median(labels)) if len(labels) else scale.low
