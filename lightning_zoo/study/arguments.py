"""The command line of `compare`: its own options, and those that it hands on to every arm."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NoReturn

from lightning_zoo.study.design import Design, Option, read_design
from lightning_zoo.study.slurm import Slurm
from zoo_data.errors import InputError

USAGE = """lightning compare RECIPE... [--folds N|loso|split] [--seeds N] [--jobs N] --out DIR [options of fit]
       lightning compare --config recipes/studies/NAME.yaml --out DIR [...]"""
SWITCHES = ("-h", "--help", "--paper", "--slurm")


@dataclass(frozen=True)
class Request:
    design: Design
    out: Path
    jobs: int | None
    slurm: Slurm | None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See: lightning compare --help")


def parse(arguments: Sequence[str]) -> Request:
    parser = _parser()
    recipes, own, options = [], [], list[Option]()
    # Every option of fit takes one value, which argparse cannot know and would take for a recipe.
    for word in (words := iter(arguments)):
        name, equals, value = word.partition("=")
        if word in SWITCHES:
            own.append(word)
        elif not word.startswith("-"):
            recipes.append(word)
        elif not equals and (value := next(words, "--")).startswith("--"):
            parser.error(f"{name} needs a value")
        elif name in ("-c", "--config"):
            options.append(("config", value))
        elif name in parser._option_string_actions or name.startswith("--slurm"):
            own.append(f"{name}={value}")
        else:
            options.append((name.removeprefix("--"), value))

    given = vars(parser.parse_args(own))
    cluster = {field.name: given[key] for field in fields(Slurm) if (key := f"slurm.{field.name}") in given}
    design = read_design(recipes, options, {key: given[key] for key in given.keys() & Design.model_fields.keys()})
    slurm = Slurm(**cluster) if cluster or "slurm" in given else None
    return Request(design, given["out"].absolute(), given.get("jobs"), slurm)


def _parser() -> _Parser:
    parser = _Parser(
        usage=USAGE,
        description="Train methods on the same subject-wise folds and seeds, and report which is best. "
        "The same command carries on where it stopped.",
        epilog="Any option of fit, such as --data.target, goes to every arm that has it.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("--config", metavar="FILE", help="a study file, an overlay for it, or a recipe to lay over every arm")
    add("--out", type=Path, metavar="DIR", required=True, help="the study's folder")
    add("--folds", metavar="N|loso|split", help="N folds (5), one for each person, or the single split of fit")
    add("--repeats", type=_count, metavar="N", help="passes over all people, each with other folds (1)")
    add("--seeds", type=_count, metavar="N", help="trainings of each arm on each fold (1)")
    add("--paper", action="store_true", help="take each recipe's twin in recipes/paper/, where it has one")
    add("--jobs", type=_count, metavar="N", help="jobs at a time (1, or all on SLURM)")
    add = parser.add_argument_group("on a cluster").add_argument
    add("--slurm", action="store_true", help="submit the jobs to SLURM, as any option below does too")
    add("--slurm.partition", metavar="NAME")
    add("--slurm.account", metavar="NAME")
    add("--slurm.time", type=_count, metavar="MINUTES", help=f"after which a job is requeued ({Slurm.time})")
    add("--slurm.cpus", type=_count, metavar="N", help=f"for each process ({Slurm.cpus})")
    add("--slurm.gpus", type=int, metavar="N", help="on each node (--trainer.devices, or 0 without gradients)")
    add("--slurm.memory", type=_count, metavar="GB", help=f"on each node ({Slurm.memory})")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)
