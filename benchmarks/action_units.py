"""How good is the action-unit model? Prints the figures of docs/action-unit-model.md.

Animated and London people are measured by models fitted without them. Actors and speakers get the shipped model.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from lightning_zoo.features.action_units.grimace import EPISODE_LEVEL, episodes
from lightning_zoo.features.action_units.model import UNITS, measure_units, shipped_model
from lightning_zoo.solvers.arrays import Arrays
from scripts.fit_action_units import FOLDS, PSPI_OF_LEVEL, Clip, fit, read_clips, read_manifest
from zoo_data.labels.videos import Video

CONTEXTS = {"a person's together": False, "each alone": True}


def measured(videos: Sequence[Video], model_for: Callable[[Video], Arrays], alone: bool) -> list[pd.DataFrame]:
    groups: dict[object, list[Video]] = {}
    for video in videos:
        groups.setdefault(video if alone else video.subject, []).append(video)
    tables = {}
    for own in groups.values():
        tables |= dict(zip(own, measure_units(own, model_for(own[0])), strict=True))
    return [pd.DataFrame(tables[video].values) for video in videos]


def count_episodes(table: pd.DataFrame, video: Video) -> int:
    return len(episodes(table["grimace"].to_numpy(), video.times))


def held_out(clips: list[Clip]) -> None:
    models = [fit([clip for clip in clips if clip.subject % FOLDS != fold]) for fold in range(FOLDS)]
    model_for = {clip.video: models[clip.subject % FOLDS] for clip in clips}.__getitem__
    units, ward, neutral, smiling = (
        [clip for clip in clips if clip.source == source] for source in ("units", "ward", "neutral", "smiling")
    )

    def beside_labels(own: list[Clip], tables: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
        found = [table.iloc[clip.video.face_frames] for clip, table in zip(own, tables, strict=True)]
        return pd.concat(found, ignore_index=True), pd.concat([clip.labels for clip in own], ignore_index=True)

    found, labels = beside_labels(units, measured([clip.video for clip in units], model_for, alone=True))
    pcc, mae = found[list(UNITS)].corrwith(labels[list(UNITS)]), (found - labels)[list(UNITS)].abs().mean()
    print(f"animated units: mean PCC {pcc.mean():.3f}\n{pd.DataFrame({'PCC': pcc, 'MAE': mae}).T.round(2).to_string()}")

    for context, alone in CONTEXTS.items():
        tables = measured([clip.video for clip in ward], model_for, alone)
        found, labels = beside_labels(ward, tables)
        pcc = found.corrwith(pd.Series(np.searchsorted(PSPI_OF_LEVEL, labels["pain"])))
        peaks = np.array([np.searchsorted(PSPI_OF_LEVEL, clip.labels["pain"].max()) for clip in ward])
        has = np.array([count_episodes(table, clip.video) > 0 for clip, table in zip(ward, tables, strict=True)])
        counts = ", ".join(f"{level}: {has[peaks == level].sum()} of {(peaks == level).sum()}" for level in set(peaks))
        print(f"animated ward, {context}: frame PCC of pspi {pcc['pspi']:.3f}, of grimace {pcc['grimace']:.3f}")
        print(f"  videos with an episode, by their highest level: {counts}")

    videos = [clip.video for clip in neutral + smiling]
    references = {replace(clip.video, known_calm=True): clip.video for clip in neutral}
    cases = {context: (videos, alone) for context, alone in CONTEXTS.items()}
    cases["the neutral one as reference"] = ([*references, *videos[len(neutral) :]], False)
    for context, (shown, alone) in cases.items():
        table = pd.concat(measured(shown, lambda video: model_for(references.get(video, video)), alone))
        calm, smile = table[: len(neutral)].reset_index(), table[len(neutral) :].reset_index()
        print(f"London pairs, {context}: AU12 rises in {(smile['AU12'] > calm['AU12']).sum()} of {len(calm)}")
        for name, own in {"neutral": calm["grimace"], "smiling": smile["grimace"]}.items():
            print(f"  {name}: mean grimace {own.mean():.2f}, {(own >= EPISODE_LEVEL).sum()} at an episode's level")


def actors(data: Path) -> None:
    clips, videos = read_manifest(data / "acted_faces" / "clips.csv")
    disgust, happy = clips["acted"] == "disgust", clips["acted"] == "happy"
    for context, alone in CONTEXTS.items():
        means = pd.DataFrame([table.mean() for table in measured(videos, lambda _: shipped_model(), alone)])
        rest = roc_auc_score(disgust, means["grimace"])
        smiles = roc_auc_score(disgust[disgust | happy], means["grimace"][disgust | happy])
        print(f"acted clips, {context}: AUC of grimace, disgust from the rest {rest:.3f}, from happy {smiles:.3f}")
        print(f"  AUC of AU12, happy from the rest {roc_auc_score(happy, means['AU12']):.3f}")


def speakers(data: Path) -> None:
    clips, videos = read_manifest(data / "speakers" / "manifest.csv")
    calm, disgust = clips["acted"] == "neutral", clips["acted"] == "disgust"
    for context, alone in CONTEXTS.items():
        tables = measured(videos, lambda _: shipped_model(), alone)
        peaks = np.array([table["grimace"].max() for table in tables])
        has = np.array([count_episodes(table, video) > 0 for table, video in zip(tables, videos, strict=True)])
        print(f"speakers, {context}: an episode in {has[calm].sum()} of {calm.sum()} calm clips", end="")
        print(f" and {has[disgust].sum()} of {disgust.sum()} of disgust")
        print(f"  highest calm peak {peaks[calm].max():.2f}, peaks of disgust {peaks[disgust].round(2)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds animated_faces, london_faces, acted_faces and speakers")
    parser.add_argument("--no-test", action="store_true", help="leave out actors and speakers while changing the model")
    arguments = parser.parse_args()
    held_out(read_clips(arguments.data))
    if not arguments.no_test:
        actors(arguments.data)
        speakers(arguments.data)
