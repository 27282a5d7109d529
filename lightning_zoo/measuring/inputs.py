"""The videos that a user names, and the reference beside them."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from natsort import natsorted

from lightning_zoo.errors import SomeFailed
from lightning_zoo.measuring.traces import OVERLAY
from zoo_data.corpora.order import order_key
from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, check_face_choice
from zoo_data.labels.videos import Video, by_person
from zoo_data.store.cropped import crop_recordings
from zoo_data.system.terminal import console, some_of

TABLES = (".csv", ".tsv", ".txt", ".xlsx")
VIDEOS = re.compile(r"\.(3gp|asf|avi|flv|m2ts|m[24]v|mkv|mov|mp4|mpe?g|mts|mxf|ogv|ts|vob|webm|wmv)", re.IGNORECASE)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLES and not path.is_dir()


def read_inputs(
    videos: Sequence[str | Path],
    reference: Path | None,
    face: str | None,
    fps: float | None,
    read_table: Callable[[Path], Sequence[Recording]],
) -> tuple[list[Recording], Recording | None]:
    """The recordings, and the reference's. A video that is named by itself is a person of its own."""

    def settled(recording: Recording, face: str | None) -> Recording:
        return replace(recording, face=check_face_choice(face) if face else recording.face, fps=fps)

    recordings, people, alone = list[Recording](), set[str](), set[str]()
    for given in videos:
        if is_table(Path(given)):
            recordings += (listed := read_table(Path(given)))
            people.update(recording.subject for recording in listed)
            continue
        for video in _videos_in(Path(given)) or [str(given)]:
            if (real := os.path.realpath(video)) not in alone:  # or it would count as its own person's other video
                alone.add(real)
                recordings.append(_alone(video))
    recordings = [settled(own, face) for own in recordings]
    if reference is None:
        return recordings, None
    if is_table(reference):
        raise InputError(f"--reference takes one video, folder of frames or image, not a table such as {reference}.")
    if len(people) > 1:
        raise InputError(f"--reference shows one person, but the videos are of {len(people)}. Score each one apart.")
    return recordings, settled(_alone(reference), face or _face_in(reference, recordings))


def _alone(given: str | Path) -> Recording:
    return Recording(str(given), str(given), Path(given).absolute())


def _videos_in(folder: Path) -> list[str]:
    """Those in its subfolders too, but no hidden files or overlays. A folder of frames has none."""
    files = natsorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not is_table(path)
        and not path.name.endswith(OVERLAY)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    videos, others = (
        [str(path) for path in files if bool(VIDEOS.fullmatch(path.suffix)) is wanted] for wanted in (True, False)
    )
    if videos and others:
        console(stderr=True).print(
            f"Not taken for videos, by their endings. Name any that you want:{some_of(others, 3)}"
        )
    return videos


def _face_in(reference: Path, scored: Sequence[Recording]) -> str | None:
    """Whom a manifest follows in the reference, or else in all of its videos. A point speaks for one video only."""
    for recording in scored:
        if isinstance(recording.footage, Path) and recording.footage.resolve() == reference.resolve():
            return recording.face
    first, *others = {recording.face for recording in scored}
    return None if others or "@" in first else first


def calm_video(reference: Recording | None, settings: CropSettings, fps: float | None) -> Video | None:
    if reference is None:
        return None
    cropped = crop_recordings((reference,), settings)
    if cropped.problems:
        raise InputError(f"The reference cannot be used. Give another, or leave it out:{some_of(cropped.problems)}")
    cropped.print_notes()
    return replace(Video.of(reference, cropped.crops[reference], fps), known_calm=True)


def people_in_order(
    videos: Mapping[Video, Recording], reference: Video | None
) -> Iterator[tuple[list[Video], list[Video]]]:
    """Each person's videos as they were given, and again in a fixed order with the reference."""
    for own in by_person(list(videos)):
        calm = [replace(reference, subject=own[0].subject)] if reference else []
        yield own, [*sorted(own, key=lambda video: order_key(videos[video])), *calm]


def require_none_failed(problems: list[str], rows: pd.DataFrame, advice: str = "") -> pd.DataFrame:
    if problems:
        raise SomeFailed(f"{len(problems)} video(s) got no score:{some_of(problems, 100)}{advice}", rows)
    return rows
