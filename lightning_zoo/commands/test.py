"""`lightning test`."""

import json
from argparse import ArgumentError
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jsonargparse import ArgumentParser, Namespace

from lightning_zoo.plugins import load_plugins
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import RunFolder, new_folder, read_recipe, require_free
from lightning_zoo.runs.mistakes import explain
from lightning_zoo.runs.results import about, evaluate, publish
from zoo_data.cohort import Cohort
from zoo_data.corpora import Manifest, SyntheticFaces
from zoo_data.corpus import Corpus, Description
from zoo_data.errors import InputError
from zoo_data.labels import Labelling, LabelMeans, first_off_scale, known_labels, require_on_scale
from zoo_data.opening import describe, readers
from zoo_data.people import merged, require_apart
from zoo_data.scale import Scale
from zoo_data.splits import require_subjects
from zoo_data.task import Task
from zoo_data.terminal import console, some_of


def test(run: str | Path, *options: str | Path, out: str | Path | None = None) -> dict[str, Any]:
    """Score a trained run and return what metrics.json holds. `options` are the command's `--data` options."""
    load_plugins()
    run = Path(run)
    trained = Trained.open(run)
    record, task = trained.record, trained.record.task
    folder = RunFolder(run if run.is_dir() else run.parent.parent)
    data = _parse([str(option) for option in options], folder)
    out = Path(out) if out else new_folder(folder.path, "test")
    require_free(out)

    target = data.target or SyntheticFaces()
    labelling = _labelling(data, target, task)
    corpus = labelling.apply(describe(target, labelling.label_column))
    names = _test_people(corpus, data, folder)
    corpus = replace(corpus, recordings=tuple(r for r in corpus.recordings if r.subject in names))
    cohort = Cohort(corpus, {"train": [], "val": [], "test": sorted(names)})
    seen = merged(record.trained_on, record.chosen_on)
    require_apart(cohort.people("test"), "testing", seen, f"trained or chose {run}", data.distinct_people)
    as_in_training = data.own and labelling == task.labelling and not data.scale
    scale = task.scale if as_in_training else _shared_scale(corpus, data.scale, task)

    cohort = cohort.crop(task.crop)
    failures = [] if corpus.expects_unusable else cohort.problems
    if corpus.unmatched:
        console(stderr=True).print(f"Left out:{some_of(list(corpus.unmatched))}")
    method = trained.method()
    metrics = about(record, method, corpus)
    if videos := cohort.videos("test", task.fps, labelling.rating_covers):
        metrics |= {"skipped": cohort.left_out} | evaluate(record, method, videos, scale, labelling.label_means, out)
        publish(metrics, out)
        console().print(f"\nFiles: {out}")
    if failures or not videos:
        raise InputError(f"{len(cohort.problems)} recording(s) got no score:{some_of(cohort.problems)}")
    return metrics


def _parse(options: list[str], folder: RunFolder) -> Namespace:
    parser = ArgumentParser(prog="lightning test", exit_on_error=False)
    kinds = {
        "target": Corpus | Path | None,
        "test": list[str] | Literal["all"] | None,
        "scale": str | None,
        "label_column": str | None,
        "label_map": dict[str | int | float, float | None] | None,
        "positive": str | None,
        "rating_covers": str | None,
        "label_means": LabelMeans | None,
    }
    for name, kind in kinds.items():
        parser.add_argument(f"--data.{name}", type=kind)
    parser.add_argument("--data.distinct_people", type=bool, default=False)
    own = not any(option.partition("=")[0] == "--data.target" for option in options)
    try:
        defaults = parser.parse_object({"data": _own_target(folder)}) if own else None
        data = parser.instantiate(parser.parse_args(options, namespace=defaults)).data
    except ArgumentError as error:
        raise explain(error, parser) from None
    data.own = own
    return data


def _own_target(folder: RunFolder) -> dict[str, Any]:
    if not folder.config.exists():
        raise InputError(f"{folder.config} is missing, so name the data with --data.target.")
    data = read_recipe(folder.config).get("data", {})
    target = data.get("target")
    # The folder may be someone else's, so it may name a reader but never a module to import.
    if isinstance(target, dict) and target.get("class_path") not in readers():
        raise InputError(f"{folder.config} names an unknown reader. Name the data with --data.target.")
    return {"target": target, "distinct_people": data.get("distinct_people", False)}


def _labelling(data: Namespace, target: Corpus | Path, task: Task) -> Labelling:
    """The run's way of reading labels also holds for any manifest, but not for another reader."""
    inherited = task.labelling if data.own or isinstance(target, Path | Manifest) else Labelling()
    given = {field.name: data[field.name] for field in fields(Labelling) if data[field.name] is not None}
    return replace(inherited, **given)


def _test_people(corpus: Description, data: Namespace, folder: RunFolder) -> set[str]:
    everyone = {recording.subject for recording in corpus.recordings}
    if data.test is not None:
        return everyone if data.test == "all" else set(require_subjects(data.test, "test", corpus))
    if not data.own and (marked := {r.subject for r in corpus.recordings if r.split == "test"}):
        return marked
    split = json.loads(folder.split.read_bytes()) if folder.split.exists() else {}
    same_people = everyone == {name for names in split.values() for name in names} and not data.distinct_people
    if not (data.own or same_people):
        return everyone
    if not split.get("test"):
        raise InputError(f"{folder.path} has no test people. Name other people with --data.target.")
    return set(require_subjects(split["test"], "test", corpus))


def _shared_scale(corpus: Description, asked: str | None, task: Task) -> Scale | None:
    """The run's scale if the corpus's labels are on it too, else None."""
    scale = task.scale
    if declared := Scale.parse(asked) if asked else corpus.scale:
        require_on_scale(corpus, declared)
        reason = None if (declared.low, declared.high) == (scale.low, scale.high) else f"its scale is {declared}"
    else:
        reason = first_off_scale(corpus, scale)
        levels = scale.to_levels(np.concatenate([known_labels(recording) for recording in corpus.recordings]))
        if not reason and scale.levels > 2 and (levels <= 1).all() and (levels % 1).any():
            reason = "its labels all lie between the two lowest levels"
    if not asked and corpus.measures and task.measures and corpus.measures != task.measures:
        reason = reason or f"it measures {corpus.measures}, not {task.measures}"
    if reason:
        console().print(f"Only correlations are reported. The run's scale is {scale}, but for {corpus.name}, {reason}.")
    return None if reason else scale
