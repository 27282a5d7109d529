"""The DataModule for bags of frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import PositiveInt

from zoo_data.corpora import Manifest
from zoo_data.corpora.opening import describe
from zoo_data.corpus import PARTS, Corpus, Description
from zoo_data.errors import InputError
from zoo_data.labels.alignment import check_covers
from zoo_data.labels.labelling import Labelling, LabelMeans
from zoo_data.labels.levels import infer_scale, known_labels, require_levels, scale_of, why_another_scale
from zoo_data.labels.spec import IntensitySpec, Needs, Supervision
from zoo_data.labels.supervision import choose_supervision
from zoo_data.labels.videos import Video, by_person
from zoo_data.modules.base import HeldOut, PeopleDataModule
from zoo_data.sampling.bags import BagSampler
from zoo_data.scale import FINE_SCALE_LEVELS, Scale
from zoo_data.splits.corpus import SplitCorpus
from zoo_data.splits.people import merged
from zoo_data.splits.subjects import split_subjects
from zoo_data.store.crops import Crops
from zoo_data.system.options import Share, with_checked_options
from zoo_data.system.terminal import console, some_of, spinner


class BagDataModule(PeopleDataModule[Video]):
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

    kind, synthetic = "intensity", ("target", "source")
    sampler: BagSampler | None = None
    source_sampler: BagSampler | None = None

    @with_checked_options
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
        balance: Share = 1.0,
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
            self.asked_labelling["rating_covers"] = rating_covers
        if label_means != "highest":
            self.asked_labelling["label_means"] = label_means
        self.window, self.stride, self.source_stride = window, min(stride, window), source_stride
        self.span = max(span or 0, window)
        self.fewest_steps_per_epoch, self.balance = fewest_steps_per_epoch, balance
        self.clips_per_interval, self.interval_clip, self.rescan_every = clips_per_interval, interval_clip, rescan_every

    def describe_target(self) -> Description:
        target = self.labelling.apply(describe(self.target, self.labelling.label_column))
        require_levels(target, self.asked_scale)
        return target

    def describe_source(self, needs: Needs) -> Description | None:
        if not (needs.source and (given := self.source or self.default_source)):
            return None
        source = describe(given)
        recordings = tuple(replace(r, ratings=()) for r in source.recordings if r.split != "test")
        if bare := [recording.name for recording in recordings if recording.frame_labels is None]:
            raise InputError(f"A source needs frame labels, and these of {source.name} have none:{some_of(bare)}")
        source = replace(source, recordings=recordings)
        require_levels(source, source=True)
        return source

    def _plan(self) -> None:
        labelled, hint = self.corpus.recordings("train", "val"), self.corpus.description.label_hint
        self.supervision = choose_supervision(
            self.asked_supervision, self.needs, labelled, self.labelling.label_means, hint
        )
        self.trains_on_target = self.supervision != "none" or self.needs.unlabelled_target
        if self.supervision == "none":  # then only the source can say which checkpoint is best
            if not self.source_corpus:
                raise InputError("--data.supervision none leaves no labels to learn from. Give a --data.source.")
            source = self.source_corpus.description
            self.source_corpus = SplitCorpus(source, split_subjects(source, self.split_seed, test="none"))

    def _settle_people(self) -> None:
        super()._settle_people()
        self.trained_on = self.trained_on if self.trains_on_target else {}
        self.chosen_on = {} if self.supervision == "none" else self.chosen_on
        if source := self.source_corpus:
            self.trained_on = merged(self.trained_on, source.people("train"))
            self.chosen_on = merged(self.chosen_on, source.people("val"))

    def _crop_source(self, source: SplitCorpus) -> SplitCorpus:
        return source.crop(self.crop).require_usable(self.skip_unusable)

    def _load(self) -> IntensitySpec:
        corpus, source, fps = self.corpus, self.source_corpus, self.corpus.fps()
        self.left_out = corpus.left_out
        train, val, test = (corpus.videos(part, fps, self.labelling.rating_covers) for part in PARTS)
        self.test_set = HeldOut(corpus, test, self.labelling.label_means)
        every_label = {  # for the constant baseline alone
            "frames": np.concatenate([[], *(video.labels for video in train)]),
            "bags": _bag_labels([video.for_testing(self.supervision, self.window) for video in train]),
        }
        train, val = ([v.under(self.supervision, self.window, self.stride) for v in videos] for videos in (train, val))
        scale = self._scale(train)
        self.baseline = {name: _median(labels, scale) for name, labels in every_label.items()}

        self.train_set = self._instructive(train, corpus, "training", labelled=self.supervision != "none")
        lengths = [len(bag.ticks) for video in self.train_set for bag in video.bags]
        mostly_long = lengths and np.median(lengths) > self.span * self.clips_per_interval
        self.clip_length = min(self.span, self.interval_clip) if mostly_long else self.span
        self.sampler, self.source_sampler = self._target_sampler(scale), None
        self.validation_baseline = self.baseline["bags" if self.supervision in ("window", "interval") else "frames"]
        if source:
            self.left_out += source.left_out
            source_train, source_val = source.videos("train", fps, None), source.videos("val", fps, None)
            labels = np.concatenate([[], *(video.labels for video in source_train)])
            own = source.description.scale or scale_of(labels, f"The source {source.name} has")
            rescaled = [video.rescaled(own, scale) for video in self._instructive(source_train, source, "training")]
            self.source_sampler = self._sampler(rescaled, scale, self.source_stride, 0)
            if source_val:
                val = [video.rescaled(own, scale) for video in source_val]
                self.validation_baseline = _median(np.concatenate([video.labels for video in rescaled]), scale)

        self.val_set = self._instructive(val, corpus, "validation")
        domains = zip(self._samplers(), (self.batch_size, self.source_batch_size), strict=True)
        one_pass = min((sampler.draws_per_pass // size for sampler, size in domains if sampler), default=0)
        self.epoch_steps = self.steps_per_epoch or max(one_pass, self.fewest_steps_per_epoch)
        return IntensitySpec(
            scale=scale,
            measures=corpus.description.measures,
            labelling=self.labelling,
            supervision=self.supervision,
            crop=self.crop,
            fps=fps,
            window=self.window,
            clip_length=self.clip_length,
            target=corpus.name,
            source=source.name if source else None,
            synthetic=corpus.description.synthetic,
        )

    def _scale(self, train: list[Video]) -> Scale:
        labels = np.concatenate([_bag_labels(train), *(video.labels for video in train)])
        if scale := self.asked_scale:
            # Fractions from 0 to 1 would otherwise be learnt as two levels.
            coarse = self.step_is_open and scale.levels < FINE_SCALE_LEVELS and (labels % 1 > 0).any()
            return replace(scale, levels=FINE_SCALE_LEVELS) if coarse else scale
        if scale := self.corpus.description.scale:
            return scale
        if self.supervision == "none":  # the range alone, so that predictions come on the target's scale
            labels = np.concatenate([[], *map(known_labels, self.corpus.recordings("train"))])
            if not len(labels):
                raise InputError("The target has no labels to take a scale from. Give one, as in --data.scale 0:10.")
        scale, self.remarks = infer_scale(labels, self.corpus.description)
        return scale

    def _instructive(self, videos: list[Video], corpus: SplitCorpus, role: str, labelled: bool = True) -> list[Video]:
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
            raise InputError(f"No {role} person of {corpus.name} has a labelled face. Change the split.")
        return kept

    def _target_sampler(self, scale: Scale) -> BagSampler | None:
        if not self.trains_on_target or self.needs.all_at_once:
            return None
        sampler = self._sampler(self.train_set, scale, self.stride, self.balance)
        if self.labelling.label_means == "highest":
            with spinner("Scouting long intervals"):
                sampler.scout()
        return sampler

    def _sampler(self, videos: list[Video], scale: Scale, stride: int, balance: float) -> BagSampler:
        return BagSampler(videos, scale, self.clip_length, stride, balance, self.clips_per_interval, self.augmentation)

    def _samplers(self) -> tuple[BagSampler | None, BagSampler | None]:
        return self.sampler, self.source_sampler

    def join_validation(self) -> None:
        joining, self.val_set = self.val_set, []
        if self.supervision == "none":
            source = self.source_sampler
            assert source and self.source_corpus
            self.source_sampler = self._sampler([*source.videos, *joining], source.scale, self.source_stride, 0)
            self.trained_on = merged(self.trained_on, self.source_corpus.people("val"))
        else:
            self.train_set = self.train_set + joining
            self.trained_on = merged(self.trained_on, self.corpus.people("val"))
        if self.sampler:  # anew in either case, without the suspects of an earlier model
            self.sampler = self._target_sampler(self.sampler.scale)

    def _shared_batches(self) -> dict[str, int]:
        target = super()._shared_batches() if self.trains_on_target else {}
        return target | ({"source_batch_size": self.source_batch_size} if self.source_corpus else {})

    def footage_seen(self) -> list[tuple[str, Crops]]:
        """A source counts only if it alone trains."""
        alone = self.source_corpus if not self.trains_on_target else None
        return (alone or self.corpus).footage("train", "val")

    def to_rescan(self, epoch: int) -> tuple[Any, list[int]]:
        due = epoch and not epoch % self.rescan_every and self.labelling.label_means == "highest"
        return self.sampler, self.sampler.long_items() if due and self.sampler else []

    def _describe_for(self, spec: IntensitySpec, reader: Corpus) -> Description:
        return reader.describe()

    def _held_out(self, spec: IntensitySpec, corpus: SplitCorpus, labelling: Labelling) -> HeldOut[Video]:
        as_in_training = self.is_own_target and labelling == spec.labelling and not self.asked_scale
        tested = replace(corpus.description, recordings=tuple(corpus.recordings("test")))
        reason = None if as_in_training else why_another_scale(tested, self.asked_scale, spec.scale, spec.measures)
        if reason:
            console().print(
                f"Only correlations are reported. The run's scale is {spec.scale}, but for {corpus.name}, {reason}."
            )
        videos = corpus.videos("test", spec.fps, labelling.rating_covers)
        return HeldOut(corpus, videos, labelling.label_means, comparable=not reason)

    def _groups(self, recordings: Sequence[Video]) -> list[list[Video]]:
        return by_person(recordings)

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
