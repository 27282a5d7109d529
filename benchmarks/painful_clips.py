"""How do runs score a clip that is painful throughout, with no calm footage beside it?

Arguments are run folders, such as the folds of one arm, and the last line pools them.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import lightning_zoo
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.recipe import Recipe
from zoo_data.labelled import Video

PAINFUL, FEWEST_FRAMES, PAINLESS_BELOW = 4, 10, 1


def test_videos(run: Path) -> list[Video]:
    recipe = Recipe("fit", "", ["--config", run / "config.yaml"])
    recipe.datamodule.plan(recipe.model.needs())
    recipe.datamodule.load()
    return recipe.datamodule.test_videos


def write_clip(video: Video, frames: np.ndarray, scratch: str) -> str:
    clip = tempfile.mkdtemp(dir=scratch)
    for number, crop in enumerate(video.crops.read(np.flatnonzero(frames))):
        cv2.imwrite(f"{clip}/{number}.png", crop[..., ::-1])
    return clip


def score_clips(run: Path, scratch: str) -> dict[str, list[float]]:
    def score(clip: str, reference: str | None = None) -> float:
        return lightning_zoo.predict(run, clip, face="cropped", reference=reference)["prediction"].mean()

    videos, scores, calm_clips = test_videos(run), defaultdict(list), {}
    referenced = Trained.open(run).method().takes_reference
    for video in videos:
        if not video.labels.any():
            calm_clips[video.subject] = write_clip(video, video.labels == 0, scratch)
            scores["calm videos"].append(score(calm_clips[video.subject]))
    for video in videos:
        if (painful := video.labels >= PAINFUL).sum() >= FEWEST_FRAMES:
            clip = write_clip(video, painful, scratch)
            scores["painful clips"].append(score(clip))
            if referenced and video.subject in calm_clips:
                scores["painful clips with --reference"].append(score(clip, calm_clips[video.subject]))
    return scores


def summary(scores: dict[str, list[float]]) -> str:
    return "; ".join(
        f"{len(own)} {kind}, mean {np.mean(own):.1f}, lowest {min(own):.1f}, "
        f"{np.less(own, PAINLESS_BELOW).sum()} below {PAINLESS_BELOW}"
        for kind, own in scores.items()
    )


def main(runs: list[Path]) -> None:
    pooled = defaultdict(list)
    for run in runs:
        with tempfile.TemporaryDirectory() as scratch:
            scores = score_clips(run, scratch)
        print(f"{run.name}: {summary(scores)}")
        for kind, own in scores.items():
            pooled[kind] += own
    print(f"all: {summary(pooled)}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
