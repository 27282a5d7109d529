"""Fit the action-unit model that ships in the package. docs/action-unit-model.md describes the data and the method.

It reads `animated_faces/units`, `animated_faces/ward` and `london_faces`, whose licences allow that, and nothing else.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import solve

from lightning_zoo.features.action_units.grimace import pspi
from lightning_zoo.features.action_units.inputs import CROP, HALF, half_shapes, half_textures, inputs_of
from lightning_zoo.features.action_units.model import FPS, GROUPS, MODEL, UNITS, on_model_clock
from lightning_zoo.features.appearance import CELLS
from lightning_zoo.features.calm_fit import fit_calm
from lightning_zoo.solvers.arrays import Arrays, with_prefix
from zoo_data.corpus import Recording
from zoo_data.examples import Example
from zoo_data.faces.template import TEMPLATE
from zoo_data.labels.labelling import Labelling
from zoo_data.labels.spec import IntensitySpec
from zoo_data.labels.videos import Video
from zoo_data.scale import Scale
from zoo_data.store.cropped import crop_recordings
from zoo_data.store.meshes import meshes_of

FOLDS = 5
WARD_STEP = 4  # neighbouring frames are much alike
LABELS = [*UNITS, "pain"]  # pain is PSPI without closed eyes
PSPI_OF_LEVEL = np.array([0, 1, 2, 3, 4.5, 8])  # the ward's labels
# Nobody has coded the London smiles. They are taken as broad ones, with unknown cheeks, lids and jaw.
SMILE = dict.fromkeys(LABELS, 0.0) | {"AU12": 4.0, "AU6": np.nan, "AU7": np.nan, "AU26": np.nan}

# The band of the face that a score may read, in shares of a crop's height. So speech cannot move the brows.
UPPER, MIDDLE, LOWER = (0, 0.55), (0, 0.72), (0.45, np.inf)
BANDS = dict.fromkeys(LABELS, UPPER) | dict.fromkeys(["AU6", "AU9", "pain"], MIDDLE)
BANDS |= dict.fromkeys(["AU10", "AU12", "AU26"], LOWER)
EYE_CORNER, LIP = 33, 13

# How much each kind of evidence weighs, for the units and for the scores of looks.
UNIT_WEIGHTS = {"units": 1, "ward": 0.5, "smiles": 0.1, "people": 0.05}
LOOKS_WEIGHTS = {"units": 0.3, "ward": 1, "smiles": 0.3, "people": 1}
# Simulated wrinkles are unlike real ones, so texture is trusted less. Looks have only about 150 people to learn from.
SHAPE_PENALTY, TEXTURE_PENALTY, LOOKS_PENALTY_FACTOR = 0.001, 0.03, 10


@dataclass(frozen=True, eq=False)
class Clip:
    """`inputs` and `labels` have a row for each tick with a face. Labels are NaN where unknown."""

    video: Video
    inputs: np.ndarray
    labels: pd.DataFrame
    source: str
    subject: int = -1  # the number of the London person


def videos_of(paths: Sequence[Path], subjects: Sequence[str]) -> list[Video]:
    recordings = tuple(Recording(path.name, subject, path) for path, subject in zip(paths, subjects, strict=True))
    crops = crop_recordings(recordings, CROP).crops
    return [Video.of(recording, crops[recording], None) for recording in recordings]


def read_manifest(path: Path) -> tuple[pd.DataFrame, list[Video]]:
    table = pd.read_csv(path)
    return table, videos_of([path.parent / name for name in table["video"]], list(table["subject"]))


def read_clips(data: Path) -> list[Clip]:
    clips = []
    for source, labels in {"neutral": dict.fromkeys(LABELS, 0.0), "smiling": SMILE}.items():
        paths = sorted((data / "london_faces" / source).glob("*.jpg"))
        for number, video in enumerate(videos_of(paths, [path.stem for path in paths])):
            clips.append(replace(_clip(video, pd.DataFrame([labels]), source), subject=number))
    portraits = np.concatenate([clip.inputs for clip in clips if clip.source == "neutral"])
    for source in ("units", "ward"):
        folder, animated = data / "animated_faces" / source, []
        table, videos = read_manifest(folder / "manifest.csv")
        for video, name in zip(videos, table["frame_labels"], strict=True):
            labels = pd.read_csv(folder / name)
            if source == "units":
                labels["pain"] = pspi(labels.assign(AU43=0))
            else:
                labels["pain"] = PSPI_OF_LEVEL[labels["label"]]
                labels.loc[labels["label"] == 0, list(GROUPS["pain"])] = 0
            animated.append(_clip(video, labels, source))
        clips += _matched(animated, portraits)
    return clips


def _clip(video: Video, labels: pd.DataFrame, source: str) -> Clip:
    video = on_model_clock(video)
    frames = video.face_frames
    inputs = inputs_of(meshes_of(video.crops)["shape"][frames], video.crops.read(frames))
    return Clip(video, inputs, labels.reindex(columns=LABELS).iloc[frames].astype(float), source)


def _matched(clips: list[Clip], portraits: np.ndarray) -> list[Clip]:
    """Each animated person is made from a London portrait, and must share its fold. No table says which."""
    names = sorted({clip.video.subject for clip in clips})
    faces = [np.median(np.concatenate([c.inputs for c in clips if c.video.subject == name]), axis=0) for name in names]
    animated, real = ((own - own.mean(axis=0)) / (portraits.std(axis=0) + 1e-3) for own in (np.array(faces), portraits))
    nearest = (animated @ real.T / np.linalg.norm(real, axis=1)).argmax(axis=1)
    assert len(set(nearest)) == len(names), "two animated people match one portrait"
    return [replace(clip, subject=int(nearest[names.index(clip.video.subject)])) for clip in clips]


def fit(clips: Sequence[Clip]) -> Arrays:
    """Gains and calm faces are learnt from scores of unseen people, which err as a user's will."""
    unseen = {}
    for fold in {clip.subject % FOLDS for clip in clips}:
        weights = fit_weights([clip for clip in clips if clip.subject % FOLDS != fold])
        unseen |= {clip: clip.inputs @ weights[:-1] + weights[-1] for clip in clips if clip.subject % FOLDS == fold}
    coded = [clip for clip in clips if clip.source == "units"]
    scores = np.concatenate([_centred(unseen[clip]) for clip in coded])
    labels = np.concatenate([_centred(clip.labels[[*UNITS, *GROUPS]].to_numpy()) for clip in coded])
    gains = ((scores * labels).sum(axis=0) / (scores * scores).sum(axis=0)).astype(np.float32)

    model = {"weights": fit_weights(clips) * gains}
    for name, units in GROUPS.items():
        own = [unit in units for unit in UNITS] + [group == name for group in GROUPS]
        # In `units` hardly a frame is free of every pain unit, so the ward shows better how faces rest.
        shown = [clip for clip in clips if clip.source != ("units" if name == "pain" else "ward")]
        model |= with_prefix(name, _fit_rest(shown, {clip: unseen[clip] * gains * own for clip in shown}, name))
    return model


def _fit_rest(clips: Sequence[Clip], scores: dict[Clip, np.ndarray], name: str) -> Arrays:
    spec = IntensitySpec(
        labelling=Labelling(),
        supervision="frame",
        crop=CROP,
        fps=FPS,
        target=name,
        source=None,
        synthetic=True,
        scale=Scale.between(0, 15),
        measures=name,
        window=1,
        clip_length=1,
    )
    people = defaultdict(list)
    for clip in clips:
        labels = np.full(len(clip.video.times), np.nan)
        labels[clip.video.face_frames] = clip.labels[name]
        people[clip.video.subject].append(Example(replace(clip.video, labels=labels), scores[clip], spec.scale))
    return fit_calm(list(people.values()), spec)


def fit_weights(clips: Sequence[Clip]) -> np.ndarray:
    """Ridge regressions, with a column for each unit and score of looks. The last row holds their intercepts."""
    neutral = [clip for clip in clips if clip.source == "neutral"]
    average = np.concatenate([clip.inputs for clip in neutral]).mean(axis=0)
    shape = half_shapes(np.concatenate([meshes_of(clip.video.crops)["shape"] for clip in neutral])).mean(axis=0)
    evidence, heights = _evidence(clips, average), _heights(shape)
    penalties = np.where(np.arange(len(average)) < 2 * len(HALF), SHAPE_PENALTY, TEXTURE_PENALTY)
    grams: dict[tuple[str, bytes], np.ndarray] = {}  # most columns share their rows

    def column(name: str, weights: dict[str, float], penalties: np.ndarray) -> np.ndarray:
        gram, moments = np.diag(penalties), np.zeros(len(average))
        for kind, (rows, labels) in evidence.items():
            known = labels[name].notna().to_numpy()
            if (key := (kind, known.tobytes())) not in grams:
                grams[key] = (own := rows[known]).T @ own
            gram += weights[kind] / len(rows) * grams[key]
            moments += weights[kind] / len(rows) * (labels[name].fillna(0).to_numpy(np.float32) @ rows)
        read, slopes = (BANDS[name][0] <= heights) & (heights <= BANDS[name][1]), np.zeros(len(average))
        slopes[read] = solve(gram[np.ix_(read, read)], moments[read], assume_a="pos")
        return np.append(slopes, -average @ slopes)

    units = [column(unit, UNIT_WEIGHTS, penalties) for unit in UNITS]
    looks = [column(name, LOOKS_WEIGHTS, LOOKS_PENALTY_FACTOR * penalties) for name in GROUPS]
    return np.array(units + looks, np.float32).T


def _evidence(clips: Sequence[Clip], average: np.ndarray) -> dict[str, tuple[np.ndarray, pd.DataFrame]]:
    """Changes of the inputs, and the changes of the labels that go with them."""
    parts = defaultdict(list)
    portraits = {clip.subject: clip.inputs for clip in clips if clip.source == "neutral"}
    for clip in clips:
        if clip.source == "smiling":
            parts["smiles"].append((clip.inputs - portraits[clip.subject], clip.labels))
        if clip.source == "units":
            parts["units"].append((_centred(clip.inputs), _centred(clip.labels)))
        if clip.source == "ward" and (calm := (clip.labels["pain"] == 0).to_numpy()).any():
            changes = clip.inputs - clip.inputs[calm].mean(axis=0)
            parts["ward"].append((changes[::WARD_STEP], clip.labels[::WARD_STEP]))
        if clip.source in ("neutral", "units"):
            parts["people"].append((clip.inputs.mean(axis=0, keepdims=True) - average, clip.labels.mean().to_frame().T))
    return {
        kind: (np.concatenate([rows for rows, _ in own]), pd.concat([labels for _, labels in own]))
        for kind, own in parts.items()
    }


def _heights(shape: np.ndarray) -> np.ndarray:
    """How far down a crop each input lies."""
    eyes, mouth = shape[np.searchsorted(HALF, [EYE_CORNER, LIP]), 1]
    points = TEMPLATE[0, 1] + (shape[:, 1] - eyes) / (mouth - eyes) * (TEMPLATE[3, 1] - TEMPLATE[0, 1])
    cells = half_textures(np.zeros((1, CROP.size, CROP.size, 3), np.uint8))[0]
    rows = (np.arange(CELLS)[-len(cells) :] + 0.5) / CELLS
    return np.concatenate([points.clip(0).repeat(2), rows.repeat(cells[0].size)])


def _centred(values: np.ndarray | pd.DataFrame) -> np.ndarray | pd.DataFrame:
    return values - values.mean(axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds animated_faces and london_faces")
    parser.add_argument("--out", type=Path, default=MODEL, help="by default, the package's own file")
    arguments = parser.parse_args()
    np.savez_compressed(arguments.out, **fit(read_clips(arguments.data)))
