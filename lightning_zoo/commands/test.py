"""`lightning test`."""

from argparse import ArgumentError
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jsonargparse import ArgumentParser, Namespace

from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.plugins import load_plugins
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import RunFolder, new_folder, read_recipe, require_free
from lightning_zoo.runs.mistakes import explain
from lightning_zoo.runs.recipe import parser_arguments
from lightning_zoo.runs.results import about, publish
from lightning_zoo.scoring.classes import score_classes
from lightning_zoo.scoring.intensity import score_levels
from lightning_zoo.scoring.unfamiliar import describe_familiarity, familiarity_of
from lightning_zoo.scoring.units import score_units
from zoo_data.cohort import Cohort
from zoo_data.corpora import FeatureTable, Manifest, SyntheticFaces
from zoo_data.corpus import Corpus, Description
from zoo_data.errors import InputError
from zoo_data.files import keeping_nothing
from zoo_data.labels import Labelling, LabelMeans, first_off_scale, known_labels, require_levels, require_on_scale
from zoo_data.names import name_key
from zoo_data.opening import open_corpus, readers
from zoo_data.people import merged
from zoo_data.scale import Scale
from zoo_data.splits import require_subjects
from zoo_data.takes import class_takes, unit_takes
from zoo_data.task import BaseTask, Task
from zoo_data.terminal import console, some_of
from zoo_data.units import coded_units, intensities, without_labels


@keeping_nothing()
def test(run: str | Path, *options: str | Path, out: str | Path | None = None) -> dict[str, Any]:
    """Score a trained run and return what metrics.json holds. `options` are the command's `--data` options."""
    load_plugins()
    run = Path(run)
    trained = Trained.open(run)
    record, task = trained.record, trained.record.task
    folder = RunFolder(run if run.is_dir() else _folder_round(run.absolute()))
    data = _parse(parser_arguments(options), folder)
    out = Path(out) if out else new_folder(folder.path, "test")
    require_free(out)

    method = trained.method()
    target = data.target or SyntheticFaces(method.data_module.synthetic[0])
    labelling = _labelling(data, target, task)
    corpus = _describe(method, target, labelling)
    if isinstance(method, ActionUnits) and corpus.name != task.target:  # another corpus has its own kind of codes
        method.task = replace(method.task, intensities=intensities(corpus, corpus.recordings))
    names = _test_people(corpus, data, folder)
    corpus = replace(corpus, recordings=tuple(r for r in corpus.recordings if r.subject in names))
    cohort = Cohort.whole(corpus, "test")
    seen, where = merged(record.trained_on, record.chosen_on), f"trained or chose {run}"
    cohort.require_unseen("test", seen, where, data.distinct_people)
    scale = None
    if isinstance(task, Task):
        as_in_training = data.own and labelling == task.labelling and not data.scale
        scale = task.scale if as_in_training else _shared_scale(corpus, data.scale, task)

    cohort = cohort.crop(task.crop)
    if corpus.expects_unusable:  # as in fit
        cohort = cohort.without_copies_of(seen)
    cohort.require_unseen("test", seen, where, data.distinct_people)  # now by content too
    if corpus.unmatched:
        console(stderr=True).print(f"Left out:{some_of(list(corpus.unmatched))}")
    if scores := _score(method, cohort, record.baseline, scale, labelling, out):
        metrics = about(method, corpus) | {"skipped": cohort.left_out} | scores
        if familiarity := familiarity_of(method, cohort.crops):
            metrics["familiarity"] = familiarity
        publish(metrics, out)
        if familiarity:
            console().print(describe_familiarity(familiarity))
        console().print(f"\nFiles: {out}")
    if not scores or (cohort.problems and not corpus.expects_unusable):
        raise InputError(f"{len(cohort.problems)} recording(s) got no score:{some_of(cohort.problems)}")
    return metrics


def _folder_round(checkpoint: Path) -> Path:
    return checkpoint.parent.parent if checkpoint.parent.name == "checkpoints" else checkpoint.parent


def _describe(method: Method, target: Corpus | Path, labelling: Labelling) -> Description:
    if isinstance(target, Path) and isinstance(method, Classifier) and method.task.columns:
        target = FeatureTable(target, method.task.columns)
    reader = open_corpus(target, labelling.label_column)
    if isinstance(method, IntensityMethod):
        return labelling.apply(reader.describe())
    corpus = reader.describe_stills(())
    if isinstance(method, ActionUnits):
        if not set(coded_units(corpus, corpus.recordings, None)) & set(method.task.units):
            raise InputError(f"{corpus.name} codes none of the run's units: {method.task.describe()}.")
        return without_labels(corpus)
    assert isinstance(method, Classifier)
    method.task.require_columns(corpus)
    corpus = labelling.apply(corpus)
    labels = np.concatenate([known_labels(recording) for recording in corpus.recordings])
    if len(foreign := np.setdiff1d(labels, method.task.classes)):
        raise InputError(
            f"{corpus.name} has the label {foreign[0]:g}, and the run knows {method.task.describe()}. "
            "Change --data.label_column or --data.label_map."
        )
    return corpus


def _score(
    method: Method, cohort: Cohort, constants: dict[str, float], scale: Scale | None, labelling: Labelling, out: Path
) -> dict[str, Any]:
    """Nothing, where no recording can be used."""
    recordings = cohort.recordings("test")
    if isinstance(method, IntensityMethod):
        videos = cohort.videos("test", method.task.fps, labelling.rating_covers)
        return score_levels(method, videos, constants, scale, labelling.label_means, out) if videos else {}
    if isinstance(method, ActionUnits):
        takes = unit_takes(recordings, cohort.crops, cohort.corpus, method.task)
        return score_units(method, takes, out) if takes else {}
    assert isinstance(method, Classifier)
    takes, unfit = class_takes(recordings, cohort.crops, method.task)
    cohort.problems.extend(unfit)
    return score_classes(method, takes, constants, out) if takes else {}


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
    stored = _own_target(folder) if own else {}
    # The parser would first try a path as the name of a module.
    manifest = Path(stored.pop("target")) if isinstance(stored.get("target"), str) else None
    try:
        defaults = parser.parse_object({"data": stored}) if own else None
        data = parser.instantiate(parser.parse_args(options, namespace=defaults)).data
    except ArgumentError as error:
        raise explain(error, parser) from None
    data.own, data.target = own, data.target or manifest
    return data


def _own_target(folder: RunFolder) -> dict[str, Any]:
    if not folder.config.exists():
        raise InputError(f"{folder.config} is missing, so name the data with --data.target.")
    data = read_recipe(folder.config).get("data", {})
    if not (isinstance(data, dict) and (isinstance(target := data.get("target"), str | None) or _is_reader(target))):
        raise InputError(f"{folder.config} names an unknown reader. Name the data with --data.target.")
    return {"target": target, "distinct_people": data.get("distinct_people") is True}


def _is_reader(target: Any) -> bool:
    """The folder may be someone else's, so it may name a reader and plain options, but never a module to import."""

    def plain(value: Any) -> bool:
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        return not any(isinstance(item, dict | list) for item in items) and "class_path" not in str(value)

    if not isinstance(target, dict) or target.keys() - {"class_path", "init_args"}:
        return False
    options = target.get("init_args", {})
    return target.get("class_path") in [*readers()] and isinstance(options, dict) and all(map(plain, options.values()))


def _labelling(data: Namespace, target: Corpus | Path, task: BaseTask) -> Labelling:
    """The run's way of reading labels also holds for any table, but not for another reader."""
    inherited = task.labelling if data.own or isinstance(target, Path | Manifest | FeatureTable) else Labelling()
    given = {field.name: data[field.name] for field in fields(Labelling) if data[field.name] is not None}
    return replace(inherited, **given)


def _test_people(corpus: Description, data: Namespace, folder: RunFolder) -> set[str]:
    everyone = {recording.subject for recording in corpus.recordings}
    if data.test is not None:
        return everyone if data.test == "all" else set(require_subjects(data.test, "test", corpus))
    if not data.own and (marked := {r.subject for r in corpus.recordings if r.split == "test"}):
        return marked
    split = folder.read_split()
    known = {name_key(name) for names in split.values() for name in names}
    same_people = set(map(name_key, everyone)) == known and not data.distinct_people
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
        if reason := first_off_scale(corpus, scale):
            require_levels(corpus)
        levels = scale.to_levels(np.concatenate([known_labels(recording) for recording in corpus.recordings]))
        if not reason and scale.levels > 2 and (levels <= 1).all() and (levels % 1).any():
            reason = "its labels all lie between the two lowest levels"
    if not asked and corpus.measures and task.measures and corpus.measures != task.measures:
        reason = reason or f"it measures {corpus.measures}, not {task.measures}"
    if reason:
        console().print(f"Only correlations are reported. The run's scale is {scale}, but for {corpus.name}, {reason}.")
    return None if reason else scale
