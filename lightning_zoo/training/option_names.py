"""Which section of a recipe each option belongs to."""

import re
from collections.abc import Sequence

from lightning import Trainer

from lightning_zoo.methods.base import Method
from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.options import SECTIONS, Option, options_of
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.callbacks import Stopping
from lightning_zoo.training.loggers import Logging
from zoo_data.errors import InputError

TOP = ("config", "out", "plugin", "seed_everything", "activation_maps", "help", "print_config", *SECTIONS)
LONE_NULL = re.compile(r"^(\s*\{\s*)([-+]?[\d.]+)(?=\s*:\s*(null|~)?\s*\}\s*$)")


def sections_of(method: type[Method]) -> dict[str, type]:
    data = method.task_type.data_module
    return {"data": data, "model": method, "trainer": Trainer, "early_stopping": Stopping, "logging": Logging}


def methods_with(section: str, option: str) -> list[str]:
    return [name for name, method in METHODS.all().items() if option in options_of(sections_of(method)[section])]


def full_names(options: Sequence[Option]) -> list[Option]:
    """A keyword such as `target` gets its section in front."""
    load_plugins(*(value for name, value in options if name == "plugin"))
    return [(_full_name(name), value) for name, value in options]


def _full_name(name: str) -> str:
    if "." in name or name.removesuffix("+") in TOP:
        return name
    if name == "seed":
        return "seed_everything"
    sections = [section for section in sections_of(GradientMethod) if methods_with(section, name)]
    if len(sections) > 1:
        raise InputError(
            f"{name} is an option of {' and '.join(sections)}. Say which: {sections[0]}={{'{name}': ...}}."
        )
    return ".".join([*sections, name])


def as_words(options: Sequence[Option]) -> list[str]:
    """For jsonargparse, which fails on a lone number that maps to null, as in `{99: null}`, unless it is quoted."""
    quoted = [(name, LONE_NULL.sub(r'\1"\2"', value)) for name, value in options]
    return [
        f"--{name}" if not value and name.endswith(("help", "print_config")) else f"--{name}={value}"
        for name, value in quoted
    ]
