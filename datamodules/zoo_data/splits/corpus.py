"""The people and videos of a run's target or source: split, checked for leaks, and then cropped."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import loky
import numpy as np

from zoo_data.corpus import PARTS, Description, Part, Recording
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, Flag
from zoo_data.labels.videos import Video, frame_times
from zoo_data.splits.copies import footage_signature, rows
from zoo_data.splits.people import People, Signatures, content_of, copies_between, people_in, require_apart, seen_in
from zoo_data.splits.subjects import Split
from zoo_data.store.cropped import Cropped, crop_recordings
from zoo_data.store.crops import Crops
from zoo_data.system.files import digest
from zoo_data.system.terminal import some_of
from zoo_data.system.threads import prefetched
from zoo_data.video.frame import DEFAULT_FPS
from zoo_data.video.timeline import frame_rate


@dataclass(frozen=True)
class SplitCorpus:
    """A corpus with its split. `cropped` is None until `crop` has run."""

    description: Description
    split: Split
    cropped: Cropped | None = None

    @classmethod
    def whole(cls, corpus: Description, part: Part) -> Self:
        """With everyone in one part."""
        return cls(corpus, {own: corpus.subjects if own == part else [] for own in PARTS})

    @property
    def name(self) -> str:
        return self.description.name

    def recordings(self, *parts: Part) -> list[Recording]:
        subjects = {subject for part in parts for subject in self.split[part]}
        return [recording for recording in self.description.recordings if recording.subject in subjects]

    def people(self, *parts: Part) -> People:
        return people_in(self.recordings(*parts), self.signatures)

    @cached_property
    def signatures(self) -> Signatures:
        """Footage has none until it is cropped."""
        if self.description.columns:
            return {
                own: rows.signature(own.features) for own in self.description.recordings if own.features is not None
            }
        shown = {own: crops for own, crops in self.crops.items() if crops.has_face.any()} if self.cropped else {}
        return dict(zip(shown, prefetched(footage_signature, shown.values(), loky.cpu_count()), strict=True))

    def require_unseen(self, part: Part, seen: People, where: str, distinct_people: bool) -> None:
        role = "testing" if part == "test" else "validation"
        held_out = [
            own for own in self.recordings(part) if own in self.signatures or not self.description.expects_unusable
        ]
        require_apart(held_out, self.signatures, role, seen, where, distinct_people)

    def labels_digest(self) -> str:
        """Of all that the training and validation people are labelled with."""

        def labels(r: Recording) -> object:
            arrays = [a for table in (r.frame_labels, r.action_units) if table for a in (table.values, table.at)]
            ratings = [(rating.label, rating.start, rating.end, rating.time) for rating in r.ratings]
            return r.subject, ratings, r.task, r.key_frames, [zlib.crc32(array.ravel().data) for array in arrays]

        return digest([labels(recording) for recording in self.recordings("train", "val")])

    def crop(self, settings: CropSettings) -> Self:
        filmed = () if self.description.columns else tuple(self.recordings(*PARTS))
        return replace(self, cropped=crop_recordings(filmed, settings))

    def require_usable(self, skip_unusable: bool) -> Self:
        if self.description.expects_unusable:  # dead links and reposted pictures are normal here
            return self._without_copies()
        require_none_unusable(self.description, self.problems, skip_unusable)
        self.require_no_copies([self.split])
        return self

    def require_no_copies(self, splits: Sequence[Split]) -> None:
        """Stop if any of the splits has the same footage, or the same row of features, in two parts."""
        if copies := self._copies(splits):
            raise InputError(
                f"{self.name} has the same {content_of(copies[0][0])} on two sides of a split, which is a leak:"
                f"{some_of([line for _, line in copies])}\nRemove one of each pair, or give both the same subject."
            )

    def without_copies_of(self, seen: People) -> Self:
        copies = seen_in(list(self.signatures), self.signatures, seen)
        return self._without({own: f"{own.name} and a recording of {name}" for own, name in copies.items()}, "first")

    def _without_copies(self) -> Self:
        copies = dict(self._copies([self.split]))
        return self._without(copies, "second")._without_copies() if copies else self

    def _without(self, pairs: dict[Recording, str], which: str) -> Self:
        kept = {recording: crops for recording, crops in self.crops.items() if recording not in pairs}
        problems = [f"{pair} are the same footage, so the {which} is left out" for pair in pairs.values()]
        return replace(self, cropped=Cropped(kept, self.problems + problems))

    def _copies(self, splits: Sequence[Split]) -> list[tuple[Recording, str]]:
        """For each pair, the recording that is held out, and a line that names both."""
        places: dict[str, list[int]] = {}
        for split in splits:
            for place, part in enumerate(PARTS):
                for name in split[part]:
                    places.setdefault(name, []).append(place)
        kinds = {own: number for number, own in enumerate(sorted(set(map(tuple, places.values()))))}
        groups, copies = {name: kinds[tuple(own)] for name, own in places.items()}, []
        for pair in copies_between(groups, self.signatures):
            apart = next(own for own in zip(*(places[r.subject] for r in pair), strict=True) if own[0] != own[1])
            sides = sorted(zip(apart, pair, strict=True))
            copies.append((sides[1][1], " and ".join(f"{r.name} ({r.subject}, {PARTS[place]})" for place, r in sides)))
        return list(dict.fromkeys(copies))

    @property
    def left_out(self) -> list[str]:
        gaps = self.cropped.lines(Flag.DAMAGED) + self.cropped.lines(Flag.HIDDEN) if self.cropped else []
        return [*self.problems, *gaps, *self.description.unmatched]

    @property
    def problems(self) -> list[str]:
        return self.cropped.problems if self.cropped else []

    @property
    def crops(self) -> dict[Recording, Crops]:
        assert self.cropped is not None
        return self.cropped.crops

    def fps(self) -> float:
        """The training recordings' usual frame rate."""
        rates = [rate for pair in self._readable("train") if (rate := frame_rate(frame_times(*pair)))]
        return round(float(np.quantile(rates, 0.5, method="lower")), 2) if rates else DEFAULT_FPS

    def videos(self, part: Part, fps: float, rating_covers: str | None) -> list[Video]:
        return [Video.of(recording, crops, fps, rating_covers) for recording, crops in self._readable(part)]

    def footage(self, *parts: Part) -> list[tuple[str, Crops]]:
        """Each readable recording's person and crops."""
        return [(recording.subject, crops) for recording, crops in self._readable(*parts)]

    def _readable(self, *parts: Part) -> list[tuple[Recording, Crops]]:
        crops = self.crops
        return [(recording, crops[recording]) for recording in self.recordings(*parts) if recording in crops]


def require_none_unusable(corpus: Description, problems: list[str], skip_unusable: bool) -> None:
    if problems and not skip_unusable:
        raise InputError(
            f"{len(problems)} recording(s) of {corpus.name} cannot be used:{some_of(problems)}\n"
            "Mend or remove them, or say --data.skip_unusable true to go on without."
        )
