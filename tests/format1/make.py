"""Made the run folders beside it. Later releases must open them as they are, so a new format gets a folder of its own.

From tests/: python -m format1.make
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from lightning_zoo.runs.checkpoint import Trained
from zoo.clinics import fit_stills, write_features
from zoo.studies import edit, fit, write_corpus

HERE = Path(__file__).absolute().parent
TINY = ("--data.target", "ward/manifest.csv", "--data.size", 24, "--data.window", 8, "--data.stride", 8)
SLIM = ("--model.i3d_width", 0.0625, "--model.i3d_stem", "[3, 3, 3]", "--model.hidden", 8, "--data.steps_per_epoch", 40)
PIXELS = ("--model.features", "{kind: pixels, components: 3, reference: false}")
TABLE = ("--data.target", "FeatureTable", "--data.target.path", "features.csv", "--data.target.columns", "*")


def main():
    manifest = write_corpus(Path("ward"), "w")
    edit(manifest, lambda rows: rows[(rows["split"] != "test") | rows["video"].str.endswith("_2.mp4")])
    write_features(Path("features.csv"))
    runs = [
        fit(Path("wsdaor"), *TINY, *SLIM),
        fit(Path("mir"), *TINY, *PIXELS, recipe="recipes/mir.yaml"),
        fit_stills(Path("face_svm"), *TABLE, "--data.label_column", "diagnosis", recipe="recipes/face_svm.yaml"),
    ]
    for run in runs:
        Trained.open(run).save(seconds=0)  # without the optimiser's state and this machine's paths
        recipe = run / "config.yaml"
        recipe.write_text(recipe.read_text().replace(f"{Path.cwd()}{os.sep}", ""))
        shutil.copytree(run, HERE / run, ignore=shutil.ignore_patterns("last.ckpt", ".lock", "*.html", "*.png"))

    edit(manifest, lambda rows: rows[rows["split"] == "test"])
    (HERE / "ward").mkdir()
    for file in (manifest, *Path("ward").glob("w[45]_2.*"), Path("features.csv")):
        shutil.copy(file, HERE / file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        main()
