"""One thin function for each command. Each imports its work late, so that help and usage errors come at once."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, FiniteFloat, PositiveInt

from lightning_zoo.cli.arguments import command
from lightning_zoo.options import Option, as_options
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import Entry
from zoo_data.errors import InputError
from zoo_data.system.options import OneOrMore, as_list

if TYPE_CHECKING:
    import pandas as pd

Plugins = OneOrMore[Path]


@command("lightning fit --config RECIPE [--data.target TABLE] [--out DIR] [options]", own_help=False)
def fit(*recipes: str | Path, options: Sequence[Option] = ()) -> Path:
    """Train a recipe, score the test people once, and return the run folder.

    Any option of a recipe is a keyword too, as in `target="ward.csv"`, `max_epochs=5` or `model={"lr": 0.01}`.
    """
    from lightning_zoo.training.fit import fit_recipe

    return fit_recipe([*as_options({"config": recipes}), *options])


@command("lightning test RUN [--data.target T] [--out DIR] [options]")
def test(run: Path, *, out: Path | None = None, plugin: Plugins = (), options: Sequence[Option] = ()) -> dict[str, Any]:
    """Score a run or checkpoint on its own test people, or on the corpus T.

    That means its test split if it has one, else everyone. --data.test takes a list of names, or all.
    These options work as in fit: --data.target, --data.label_column, --data.scale, --data.label_map,
    --data.positive, --data.rating_covers, --data.label_means and --data.distinct_people.

    Args:
        out: By default a new folder inside the run's.
        plugin: A Python file that registers something of your own.

    Returns:
        What metrics.json holds.
    """
    from lightning_zoo.training.test import test_run

    load_plugins(*as_list(plugin))
    return test_run(run, options, out)


@command("lightning predict RUN VIDEO...|FOLDER|MANIFEST --out DIR [options]", terminal_needs="out")
def predict(
    run: Path,
    *videos: str | Path,
    out: Path | None = None,
    face: str | None = None,
    fps: Annotated[FiniteFloat, Field(gt=0)] | None = None,
    overlay: bool = False,
    reference: Path | None = None,
    unfamiliar: Literal["withhold", "score"] = "withhold",
    plugin: Plugins = (),
) -> "pd.DataFrame":
    """Score videos, folders of frames or images frame by frame, or classify them.

    Args:
        out: The folder for each video's CSV and plot.
        face: Whom to follow: largest (the default), left, right, X,Y@TIME or cropped. It overrules a manifest.
        fps: The rate of folders of frames. By default that of the training data.
        overlay: Also write each video with its box, level and trace.
        reference: A video, folder of frames or image in which the same person is calm throughout.
        unfamiliar: withhold (the default) or score: what to do with footage unlike the training footage.
        plugin: A Python file that registers something of your own.

    Returns:
        The rows of all the CSV files, with a `video` column in front. A classifier gives a row for each recording,
        with its person's fused score as `subject_score`.
    """
    if not videos or (overlay and not out):
        raise InputError("Name at least one video, and --out for an overlay.")
    from lightning_zoo.models import load
    from lightning_zoo.tasks.predicting import predict_files

    load_plugins(*as_list(plugin))
    return predict_files(load(run), videos, out, face, fps, overlay, reference, unfamiliar == "score")


@command("lightning measure VIDEO...|FOLDER|MANIFEST --out DIR [options]", terminal_needs="out")
def measure(
    *videos: str | Path,
    out: Path | None = None,
    face: str | None = None,
    fps: Annotated[FiniteFloat, Field(gt=0)] | None = None,
    overlay: bool = False,
    reference: Path | None = None,
) -> "pd.DataFrame":
    """Measure head pose, action units, grimace, blinks and movement, with no labels and no training.

    Args:
        out: The folder for each video's CSV, summary.csv, episodes.csv and report.html.
        face: Whom to follow: largest (the default), left, right, X,Y@TIME or cropped. It overrules a manifest.
        fps: The rate of folders of frames (25).
        overlay: Also write each video with its grimace and the parts of the face that moved.
        reference: A video, folder of frames or image in which the same person is calm throughout.

    Returns:
        The rows of all the videos' CSV files, with a `video` column in front.
    """
    if not videos or (overlay and not out):
        raise InputError("Name at least one video, and --out for an overlay.")
    from lightning_zoo.measuring.measure import measure_files

    return measure_files(videos, out, face, fps, overlay, reference)


@command("lightning compare RECIPE...|--config STUDY --out DIR [options] [options of fit]")
def compare(
    *recipes: str | Path,
    out: Path,
    folds: int | str | None = None,
    repeats: PositiveInt | None = None,
    seeds: PositiveInt | None = None,
    paper: bool = False,
    jobs: PositiveInt | None = None,
    slurm: bool = False,
    options: Sequence[Option] = (),
) -> Path:
    """Train methods on the same subject-wise folds and seeds, and report which is best.

    The same command carries on where it stopped. If jobs fail, the others still finish.
    --config names a study file, an overlay for it, or a recipe to lay over every arm.
    Any option of fit, such as --data.target, goes to every arm that has it.

    Args:
        out: The study's folder.
        folds: A number (5), loso for one fold a person, or split for the single split of fit.
        repeats: Passes over all people, each with other folds (1).
        seeds: Trainings of each arm on each fold (1).
        paper: Take each recipe's twin in recipes/paper/, where it has one.
        jobs: Jobs at a time (1, or all on SLURM).
        slurm: Submit the jobs to SLURM. So does any of --slurm.partition, --slurm.account, --slurm.time (240
            minutes), --slurm.cpus (4 a process), --slurm.gpus and --slurm.memory (16 GB a node).

    Returns:
        The study's folder.
    """
    from lightning_zoo.study.compare import compare_recipes

    choices = {"folds": folds, "repeats": repeats, "seeds": seeds, "paper": paper or None}
    chosen = {name: value for name, value in choices.items() if value is not None}
    return compare_recipes(list(map(str, recipes)), options, chosen, out.absolute(), jobs, slurm)


@command("lightning report RUN...|STUDY... --out DIR [options]")
def report(
    *runs_or_studies: str | Path, out: Path, metric: str | None = None, faces: bool = False, paper_tests: bool = False
) -> "pd.DataFrame":
    """Write the dashboard, report.html, and the results as CSV, Markdown and LaTeX.

    Args:
        out: The folder for them.
        metric: The score to rank by.
        faces: Include activation maps, which show faces.
        paper_tests: Add the hypomimia paper's Kruskal-Wallis and Mann-Whitney tests.

    Returns:
        The rows of results.csv.
    """
    from lightning_zoo.reports.files import write_report

    return write_report(list(map(Path, runs_or_studies)), out, metric, faces, paper_tests)


@command("lightning prepare TABLE|READER|--config RECIPE [options of fit]", own_help=False)
def prepare(target: Any = None, *, options: Sequence[Option] = ()) -> Path:
    """Crop faces, fetch weights and find landmarks now, and return the folder of contact sheets."""
    if not (target or options):
        raise InputError("Name a manifest, a reader or a recipe, as in: lightning prepare videos.csv")
    from lightning_zoo.training.prepare import prepare_recipe

    is_recipe = isinstance(target, str | Path) and Path(target).suffix in (".yaml", ".yml")
    named = as_options({"config" if is_recipe else "data.target": target} if target else {})
    return prepare_recipe([("model", "wsdaor"), *named, *options])


@command("lightning export RUN --out FILE")
def export(run: Path, *, out: Path, plugin: Plugins = ()) -> Path:
    """Write a run's network as one ONNX file, whose metadata says what goes in and what comes out.

    Args:
        out: The file, such as model.onnx.
        plugin: A Python file that registers something of your own.
    """
    from lightning_zoo.models import load
    from lightning_zoo.tasks.exporting import write_onnx

    load_plugins(*as_list(plugin))
    return write_onnx(load(run, "cpu"), out)


@command("lightning list")
def list_methods(*, plugin: Plugins = ()) -> list[Entry]:
    """Show the methods, readers and recipes.

    Args:
        plugin: A Python file that registers something of your own.
    """
    from lightning_zoo.models import print_listing

    load_plugins(*as_list(plugin))
    return print_listing()
