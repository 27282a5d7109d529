"""From a video file to its CSV, with nothing in the crop store."""

import os
import tempfile
from pathlib import Path

import lightning_zoo
from benchmarks.speed import faces
from benchmarks.speed.setting import Setting


def prepare(setting: Setting) -> None:
    faces.prepare(setting)
    if not setting.run:  # how well it has learnt does not change its speed
        brief = "--data.target=SyntheticFaces", "--data.target.people=6", "--trainer.max_epochs=1"
        lightning_zoo.fit("--config=recipes/refmil.yaml", f"--out={setting.scratch / 'refmil'}", *brief)


def real_time(setting: Setting) -> float:
    return 1 / faces.FPS


def predict(setting: Setting) -> float:
    def score() -> None:
        fresh = Path(tempfile.mkdtemp(dir=setting.scratch))
        os.environ["LIGHTNING_ZOO_CACHE"] = str(fresh / "cache")
        run = setting.run or setting.scratch / "refmil"
        lightning_zoo.predict(run, faces.prepare(setting), out=fresh / "out", unfamiliar="score")

    return setting.fastest(score) / faces.FRAMES
