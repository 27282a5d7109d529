"""How do runs score a clip that is painful throughout, with no calm footage beside it? Arguments are run folders."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import lightning_zoo
from lightning_zoo.runs.recipe import Recipe
from zoo_data.labelled import Video

PAINFUL, FEWEST_FRAMES, PAINLESS_BELOW = 4, 10, 0.5


def test_videos(run: Path) -> list[Video]:
    recipe = Recipe("fit", "", ["--config", run / "config.yaml"])
    recipe.datamodule.plan(recipe.model.needs())
    recipe.datamodule.load()
    return recipe.datamodule.test_videos


def score_alone(run: Path, video: Video, frames: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as clip:
        for number, crop in enumerate(video.crops.read(np.flatnonzero(frames))):
            cv2.imwrite(f"{clip}/{number}.png", crop[..., ::-1])
        return lightning_zoo.predict(run, clip, face="cropped")["prediction"].mean()


def main(runs: list[Path]) -> None:
    for run in runs:
        videos = test_videos(run)
        cuts = [(video, video.labels >= PAINFUL) for video in videos]
        painful = np.array([score_alone(run, *cut) for cut in cuts if cut[1].sum() >= FEWEST_FRAMES])
        calm = [score_alone(run, video, video.labels == 0) for video in videos if not video.labels.any()]
        print(
            f"{run.name}: {len(painful)} painful clips, mean {painful.mean():.1f}, lowest {painful.min():.1f}, "
            f"{(painful < PAINLESS_BELOW).sum()} scored painless; {len(calm)} calm videos, mean {np.mean(calm):.1f}"
        )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
