"""`lightning test`."""

from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentParser

from lightning_zoo.models import load
from lightning_zoo.options import Option, options_of
from lightning_zoo.runs.folder import RunFolder, new_folder, require_free
from lightning_zoo.runs.recipe_files import read_recipe
from lightning_zoo.tasks.unfamiliar import describe_familiarity, familiarity_of
from lightning_zoo.training.mistakes import explaining_mistakes
from lightning_zoo.training.option_names import as_words, full_names
from lightning_zoo.training.results import about, publish
from zoo_data.corpora.opening import readers
from zoo_data.corpus import Description
from zoo_data.errors import InputError
from zoo_data.labels.labelling import Labelling
from zoo_data.modules import BagDataModule
from zoo_data.modules.base import PeopleDataModule
from zoo_data.splits.subjects import require_subjects
from zoo_data.system.cache import keeping_nothing
from zoo_data.system.terminal import console, some_of
from zoo_data.tables.names import name_key

# Those that `Labelling` has, and the others that say what to test on.
DATA_OPTIONS = ("target", "test", "distinct_people", "scale", *(field.name for field in fields(Labelling)))


@keeping_nothing()
def test_run(run: Path, options: Sequence[Option], out: Path | None) -> dict[str, Any]:
    method = load(run)
    folder = RunFolder(run if run.is_dir() else _folder_round(run.absolute()))
    own = not any(name == "data.target" for name, _ in full_names(options))
    given = _parse(options, _own_target(folder) if own else {})
    require_free(out := out or new_folder(folder.path, "test"))

    data_module = method.task_type.data_module
    data = data_module(
        **{name: given[name] for name in given.keys() & options_of(data_module).keys()}, skip_unusable=True
    )
    data.is_own_target = own
    data.asked_labelling = {field.name: given[field.name] for field in fields(Labelling) if field.name in given}
    held_out = data.held_out(method, run, None if data.test else partial(_test_people, data, folder, own))
    corpus, target = held_out.corpus, held_out.corpus.description
    if target.unmatched:
        console(stderr=True).print(f"Left out:{some_of(list(target.unmatched))}")
    if scores := method.task.test(method, data, held_out, out):
        metrics = about(method, target) | {"skipped": corpus.left_out} | scores
        if familiarity := familiarity_of(method, corpus.crops):
            metrics["familiarity"] = familiarity
        publish(method.task, metrics, out)
        if familiarity:
            console().print(describe_familiarity(familiarity))
        if warning := method.trained().validation.warning():
            console(stderr=True).print(warning, style="bold")
        console().print(f"\nFiles: {out}")
    if not scores or (corpus.problems and not target.expects_unusable):
        raise InputError(f"{len(corpus.problems)} recording(s) got no score:{some_of(corpus.problems)}")
    return metrics


def _folder_round(checkpoint: Path) -> Path:
    return checkpoint.parent.parent if checkpoint.parent.name == "checkpoints" else checkpoint.parent


def _parse(options: Sequence[Option], stored: dict[str, Any]) -> dict[str, Any]:
    """The `--data` options that are given, or `stored`."""
    parser, types = ArgumentParser(prog="lightning test", exit_on_error=False), {}
    for name in DATA_OPTIONS:
        types[f"data.{name}"] = kind = options_of(BagDataModule)[name].annotation | None
        parser.add_argument(f"--data.{name}", type=kind)
    # The parser would first try a path as the name of a module.
    manifest = {"target": Path(stored.pop("target"))} if isinstance(stored.get("target"), str) else {}
    with explaining_mistakes(options := full_names(options), types, "lightning test --help"):
        data = parser.instantiate(
            parser.parse_args(as_words(options), namespace=parser.parse_object({"data": stored}))
        ).data
    return {name: data[name] for name in DATA_OPTIONS if data[name] is not None} | manifest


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


def _test_people(data: PeopleDataModule, folder: RunFolder, own: bool, target: Description) -> list[str]:
    """The run's own if the corpus is its own. Else the corpus's test split, or everyone."""
    if not own and (marked := {r.subject for r in target.recordings if r.split == "test"}):
        return sorted(marked)
    split = folder.read_split()
    known = {name_key(name) for names in split.values() for name in names}
    if not (own or (set(map(name_key, target.subjects)) == known and not data.distinct_people)):
        return target.subjects
    if not split.get("test"):
        raise InputError(f"{folder.path} has no test people. Name other people with --data.target.")
    return require_subjects(split["test"], "test", target)
