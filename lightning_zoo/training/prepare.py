"""`lightning prepare`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lightning_zoo.methods.base import Method
from lightning_zoo.options import Option
from lightning_zoo.pictures.contact_sheet import MOST_RECORDINGS, write_contact_sheets
from lightning_zoo.runs.folder import new_folder, require_free
from lightning_zoo.training.quiet import quiet_lightning
from lightning_zoo.training.recipe import Recipe
from zoo_data.corpus import Description
from zoo_data.errors import InputError
from zoo_data.faces.landmarker import read_model
from zoo_data.labels.videos import Video
from zoo_data.modules.base import PeopleDataModule
from zoo_data.store.cropped import Cropped, crop_recordings
from zoo_data.store.crops import Crops
from zoo_data.store.meshes import meshes_of
from zoo_data.system.terminal import console, progress_bar, some_of, spinner

DESCRIPTION = (
    "lightning prepare T | --config RECIPE: crop faces, fetch weights and find landmarks now, print what was "
    "found and write contact sheets. T is a manifest or a reader. The options are those of fit."
)
LOW_COVERAGE = 0.9


@quiet_lightning()
def prepare_recipe(options: Sequence[Option]) -> Path:
    recipe = Recipe(options, "prepare", DESCRIPTION)
    data, out = recipe.datamodule, recipe.config.out or new_folder(Path("runs"), "prepare")
    require_free(out, ("target-1.png", "source-1.png"))
    corpora = {"target": data.describe_target()}
    if corpora["target"].columns:
        raise InputError(f"{corpora['target'].name} holds features, so it has no faces to crop.")
    if source := data.describe_source(recipe.model.needs()):
        corpora["source"] = replace(source, label_hint="")  # --data.label_column is the target's
    # All this comes before any sheet, which would bar the same command from carrying on after a failure.
    cropped = {domain: crop_recordings(corpus.recordings, data.crop) for domain, corpus in corpora.items()}
    recipe.model.fetch_weights(data.crop.size)
    _find_landmarks([own for each in cropped.values() for own in each.crops.values()], recipe.model)
    failures = [line for name in corpora for line in _show(corpora[name], cropped[name], data, out / name)]
    if failures:
        raise InputError(f"{len(failures)} recording(s) cannot be used:{some_of(failures)}")
    return out


def _find_landmarks(crops: list[Crops], method: Method) -> None:
    if needed := [own for own in crops if own.has_face.any() and method.needs_landmarks(own)]:
        read_model()  # also if the store has them all, since new videos will need it
        with progress_bar() as bar:
            for own in bar.track(needed, description="Finding landmarks"):
                meshes_of(own)


def _show(corpus: Description, cropped: Cropped, data: PeopleDataModule, sheet_stem: Path) -> list[str]:
    videos, mismatches = [], []
    for recording, crops in cropped.crops.items():
        try:
            videos.append(Video.of(recording, crops, None, data.labelling.rating_covers))
        except InputError as error:
            mismatches.append(str(error))
    terminal = console()
    terminal.print(_survey(corpus, videos))
    if notes := cropped.describe_notes():
        terminal.print(notes)
    if corpus.expects_unusable and cropped.problems:
        terminal.print(f"Unusable, and skipped in training: {len(cropped.problems):,}{some_of(cropped.problems, 5)}")
    with spinner("Drawing contact sheets"):
        sheets = write_contact_sheets(videos, sheet_stem)
    if sheets:
        more = f" and {len(sheets) - 1} more" if len(sheets) > 1 else ""
        limit = f", of the first {MOST_RECORDINGS:,} recordings" if len(videos) > MOST_RECORDINGS else ""
        terminal.print(f"Contact sheets, which show faces{limit}: {sheets[0]}{more}\n")
    return ([] if corpus.expects_unusable else cropped.problems) + list(dict.fromkeys(mismatches))


def _survey(corpus: Description, videos: Sequence[Video]) -> str:
    people = len({video.subject for video in videos})
    frames = sum(len(video.crops) for video in videos)
    faces = sum(int(video.crops.has_face.sum()) for video in videos)
    lines = [
        f"{corpus.name}: {people:,} people, {len(videos):,} videos, {frames:,} frames",
        f"Face coverage: {faces / max(frames, 1):.1%}",
    ]
    coverage = sorted((video.crops.has_face.mean(), video.name) for video in videos)
    if low := [f"{name}: {share:.0%}" for share, name in coverage if share < LOW_COVERAGE]:
        lines.append(f"Below {LOW_COVERAGE:.0%}:{some_of(low, 10)}")
    lines += _histogram("Frame labels", np.concatenate([[], *(video.labels for video in videos)]))
    lines += _histogram("Ratings", np.array([bag.label for video in videos for bag in video.bags], float))
    lines += [corpus.label_hint] if corpus.label_hint else []
    given = sum(not np.isnan(float(rating.label)) for r in corpus.recordings for rating in r.ratings)
    if unused := given - sum(len(video.bags) for video in videos):
        lines.append(f"Ratings that cover no readable frame: {unused:,}")
    lines.append(f"Could not be matched: {len(corpus.unmatched):,}{some_of(list(corpus.unmatched))}")
    return "\n".join(lines)


def _histogram(title: str, labels: np.ndarray) -> list[str]:
    known = pd.Series(labels).dropna()
    if known.empty:
        return [f"{title}: none"]
    counts = {f"{label:g}": count for label, count in known.value_counts().sort_index().items()}
    if len(counts) > 21:
        heights, edges = np.histogram(known, bins=10)
        counts = {f"{low:.3g} to {high:.3g}": n for low, high, n in zip(edges, edges[1:], heights, strict=False)}
    width, most = max(map(len, counts)), max(counts.values())
    rows = [f"  {label:>{width}} {count:>9,} {'#' * round(30 * count / most)}" for label, count in counts.items()]
    return [f"{title}: {len(known):,}", *rows]
