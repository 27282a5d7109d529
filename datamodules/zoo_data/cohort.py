"""The people and videos of a run's target or source: split, checked for leaks, and then cropped."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from zoo_data.corpus import PARTS, Description, Part, Recording
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, Flag
from zoo_data.files import digest
from zoo_data.labelled import Video, frame_times
from zoo_data.opening import Cropped, crop_recordings
from zoo_data.people import People, people_in
from zoo_data.splits import Split
from zoo_data.store import Crops
from zoo_data.terminal import some_of
from zoo_data.timeline import frame_rate
from zoo_data.video.frame import DEFAULT_FPS


@dataclass(frozen=True)
class Cohort:
    """A corpus with its split. `cropped` is None until `crop` has run."""

    corpus: Description
    split: Split
    cropped: Cropped | None = None

    def recordings(self, *parts: Part) -> list[Recording]:
        subjects = {subject for part in parts for subject in self.split[part]}
        return [recording for recording in self.corpus.recordings if recording.subject in subjects]

    def people(self, *parts: Part) -> People:
        return people_in(self.recordings(*parts))

    def labels_digest(self) -> str:
        """Of all that the training and validation people are labelled with."""

        def labels(r: Recording) -> object:
            arrays = [a for table in (r.frame_labels, r.action_units) if table for a in (table.values, table.at)]
            ratings = [(rating.label, rating.start, rating.end, rating.time) for rating in r.ratings]
            return r.subject, ratings, r.task, r.key_frames, [zlib.crc32(array.ravel().data) for array in arrays]

        return digest([labels(recording) for recording in self.recordings("train", "val")])

    def crop(self, settings: CropSettings) -> Self:
        filmed = () if self.corpus.columns else self.corpus.recordings
        return replace(self, cropped=crop_recordings(filmed, settings))

    def require_usable(self, skip_unusable: bool) -> Self:
        if self.corpus.expects_unusable:  # dead links, and their identical placeholders, are normal here
            return self
        require_none_unusable(self.corpus, self.problems, skip_unusable)
        first: dict[Path, tuple[Part, Recording]] = {}
        for part in PARTS:
            for recording, crops in self._readable(part):
                side, twin = first.setdefault(crops.path, (part, recording))
                if side != part and crops.has_face.any():
                    raise InputError(
                        f"{twin.name} ({twin.subject}, {side}) and {recording.name} ({recording.subject}, {part}) "
                        "are the very same footage, which is a leak. Remove one, or give both the same subject."
                    )
        return self

    @property
    def left_out(self) -> list[str]:
        gaps = self.cropped.lines(Flag.DAMAGED) + self.cropped.lines(Flag.HIDDEN) if self.cropped else []
        return [*self.problems, *gaps, *self.corpus.unmatched]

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

    def _readable(self, part: Part) -> list[tuple[Recording, Crops]]:
        crops = self.crops
        return [(recording, crops[recording]) for recording in self.recordings(part) if recording in crops]


def require_none_unusable(corpus: Description, problems: list[str], skip_unusable: bool) -> None:
    if problems and not skip_unusable:
        raise InputError(
            f"{len(problems)} recording(s) of {corpus.name} cannot be used:{some_of(problems)}\n"
            "Mend or remove them, or say --data.skip_unusable true to go on without."
        )
