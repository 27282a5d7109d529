"""How much do a study's scores depend on what else is known of the person? Prints a Markdown table.

Each fold's test videos are scored together with the person's others, alone, and cut down to their painful frames.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import lightning_zoo
from lightning_zoo.evaluation.metrics import table_scores
from lightning_zoo.tasks.intensity_tables import bag_table, frame_table
from lightning_zoo.tasks.unfamiliar import limit_of, with_distances
from lightning_zoo.training.recipe import Recipe
from zoo_data.labels.videos import Video, by_person
from zoo_data.video.timeline import Timeline

PAINFUL, FEWEST_FRAMES = 4, 10


def test_videos(run: Path) -> list[Video]:
    recipe = Recipe([("config", str(run / "config.yaml"))])
    recipe.datamodule.prepare(recipe.model)
    return recipe.datamodule.test_set.recordings


def summary(runs: list[Path]) -> dict[str, str]:
    tables, painful, withheld = defaultdict(list), [], []
    for run in runs:
        method = lightning_zoo.load(run)
        videos = with_distances(method, test_videos(run))
        withheld += [video.distance > limit_of(method) for video in videos]
        for context, groups in {"together": by_person(videos), "alone": [[video] for video in videos]}.items():
            for own in groups:
                estimates = method.task.estimates(own, method.score_videos(own), method.entry.name)
                table = frame_table(own, estimates) if own[0].has_frame_labels else bag_table(own, estimates, "highest")
                tables[context].append(table.dropna(subset=["label", "prediction"]))
        for video in videos:
            if (kept := video.crops.has_face & (video.labels >= PAINFUL)).sum() >= FEWEST_FRAMES:
                video.crops.has_face = kept
                cut = replace(video, timeline=Timeline(video.times, kept, method.task.fps))
                (estimate,) = method.task.estimates([cut], method.score_videos(with_distances(method, [cut])), "")
                painful.append(np.nanmean(estimate["prediction"]))

    row = {}
    for context, parts in tables.items():
        table = pd.concat(parts)
        scores = table_scores(table, method.task.scale)
        row[f"{context}: ICC(3,1) / MAE"] = f"{scores['icc31']:.3f} / {scores['mae']:.3f}"
        if "lower" in table:
            covered, width = table["label"].between(table["lower"], table["upper"]), table["upper"] - table["lower"]
            row[f"{context}: covered / width"] = f"{covered.mean():.1%} / {width.mean():.2f}"
    if painful:
        row["only pain: mean / lowest"] = f"{np.mean(painful):.2f} / {min(painful):.2f} ({len(painful)} clips)"
    return row | {"withheld": f"{sum(withheld)} of {len(withheld)}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, help="the --out of lightning compare")
    study, arms = parser.parse_args().study, defaultdict(list)
    for job in json.loads((study / "study.json").read_bytes())["runs"]:
        arms[job["arm"]].append(study / job["path"])
    rows = pd.DataFrame([{"method": arm} | summary(runs) for arm, runs in arms.items()]).fillna("")
    for cells in (rows.columns, ["---"] * rows.shape[1], *rows.to_numpy()):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
