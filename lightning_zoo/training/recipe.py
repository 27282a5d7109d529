"""Recipes and options, parsed by LightningCLI."""

from argparse import ArgumentError
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml
from jsonargparse import Namespace
from jsonargparse.typing import Path as ParsedPath
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from lightning_zoo import registered
from lightning_zoo.methods.base import Method
from lightning_zoo.options import Option, options_of
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.callbacks import Stopping, stopping_defaults
from lightning_zoo.runs.folder import RunFolder
from lightning_zoo.runs.recipe_files import find_recipe, read_recipe, recipe_text
from lightning_zoo.training.loggers import Logging
from lightning_zoo.training.mistakes import explaining_mistakes
from lightning_zoo.training.option_names import as_words, full_names, sections_of
from zoo_data.corpora.opening import readers
from zoo_data.errors import InputError
from zoo_data.modules.base import PeopleDataModule
from zoo_data.system.options import as_list

DESCRIPTION = "Train a recipe, then score the test people."


class Recipe(LightningCLI):
    """The method, data and settings that some options ask for. The Trainer is made later, by `fit`."""

    model: Method
    datamodule: PeopleDataModule

    def __init__(self, options: Sequence[Option], command: str = "fit", description: str = DESCRIPTION) -> None:
        # Plug-ins and the method decide which options there are, so both are read ahead of the parser.
        options = [(name, str(find_recipe(value)) if name == "config" else value) for name, value in options]
        self.plugins = list(
            dict.fromkeys(Path(str(file)).absolute() for own in _values("plugin", options) for file in as_list(own))
        )
        load_plugins(*self.plugins)
        self.options = full_names(options)
        self.words, self.prog = as_words(self.options), f"lightning {command}"
        self.method_class = self._chosen_method()
        readers()  # stops on two of one name
        for name in METHODS.all():
            getattr(registered, name)  # for the parser to find
        super().__init__(
            Method,
            self.method_class.task_type.data_module,
            subclass_mode_model=True,
            run=False,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            seed_everything_default=0,
            trainer_defaults={"devices": 1, "max_epochs": 30, "num_sanity_val_steps": 0, "log_every_n_steps": 1},
            parser_kwargs={
                "prog": self.prog,
                "description": description,
                "parser_mode": "omegaconf+",
                "exit_on_error": False,
            },
        )

    def _chosen_method(self) -> type[Method]:
        models = [own.get("class_path") if isinstance(own, dict) else own for own in _values("model", self.options)]
        if names := [str(model).rpartition(".")[2] or str(model) for model in models if model]:
            return METHODS.named(names[-1])
        if not any(name.endswith(("help", "print_config")) for name, _ in self.options):
            raise InputError(f"Name a recipe, as in: {self.prog} --config recipes/wsdaor.yaml")
        return METHODS.named("wsdaor")

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--out", type=Path | None, help="The folder to write to. By default a new one under runs/.")
        parser.add_argument(
            "--plugin", type=list[Path] | Path | None, help="A Python file that registers something of your own."
        )
        if self.method_class.task_type.has_activation_maps:
            help = "Save where the network responds in each test person's face. These pictures show faces."
            parser.add_argument("--activation_maps", type=bool, default=False, help=help)
        parser.add_class_arguments(Logging, "logging")
        parser.add_lightning_class_args(Stopping, "early_stopping")
        stopping = stopping_defaults(f"val/{self.method_class.monitors[0]}")
        parser.set_defaults({f"early_stopping.{name}": value for name, value in stopping.items()})
        parser.link_arguments("seed_everything", "data.seed", int)

    def _explaining(self) -> AbstractContextManager[None]:
        sections = sections_of(self.method_class)
        types = {
            f"{key}.{name}": own.annotation
            for key, owner in sections.items()
            for name, own in options_of(owner).items()
        }
        types |= dict.fromkeys(["model", "out", "plugin"], Any) | {"seed_everything": int | bool}
        types |= {"activation_maps": bool} if self.method_class.task_type.has_activation_maps else {}
        listing = f"{self.prog} --config RECIPE --help, or --model.help {self.method_class.entry.name}"
        return explaining_mistakes(self.options, types, listing)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        # The parser has no setting for the encoding.
        with self._explaining(), patch.object(ParsedPath, "read_text", _read_utf8):
            self.config = parser.parse_args(self.words)
        if not 0 <= self.config.seed_everything < 2**32:
            raise InputError("--seed_everything must be a whole number from 0 to 4294967295.")

    def instantiate_classes(self) -> None:
        self.config.data.seed = int(self.config.seed_everything)  # again, as `true` has by now become a number
        self.config.plugin = self.plugins or None
        for name, value in self.method_class.completed(
            dict(vars(self.config.model.get("init_args", Namespace())))
        ).items():
            self.config.model[f"init_args.{name}"] = value
        with self._explaining():
            self.config_init = self.parser.instantiate(self.config)
        self.model, self.datamodule = self.config_init.model, self.config_init.data

    def resolved(self, folder: RunFolder | None = None) -> dict[str, Any]:
        """The whole recipe as plain values: absolute paths, registered names, and no `--out`.

        If the folder's recipe is from a release that lacked some options, their defaults are left out. Only our own
        settings are parsed for that. The stored ones may be someone else's, and could name any class.
        """
        settings = self._plain(self.config)
        stored = read_recipe(folder.config) if folder and folder.config.exists() else settings
        if (older := _known_to(stored, settings)) != settings:
            with suppress(ArgumentError):  # such as an option that has no default
                return _without_defaults(settings, stored, self._plain(self.parser.parse_string(recipe_text(older))))
        return settings

    def _plain(self, config: Namespace) -> dict[str, Any]:
        plain = yaml.safe_load(self.parser.dump(_absolute(config.clone()), skip_unset=False, format="yaml"))
        del plain["out"]
        plain["model"] = {"class_path": self.model.entry.name, "init_args": plain["model"].get("init_args", {})}
        for domain in ("target", "source"):
            if isinstance(reader := plain["data"][domain], dict):
                reader["class_path"] = reader["class_path"].rpartition(".")[2]
        return plain


def _values(key: str, options: Sequence[Option]) -> list[Any]:
    """What the options and their recipes say under a top-level key, in order."""
    values = []
    for name, value in options:
        if name == "config":
            values.append(read_recipe(Path(value)).get(key))
        elif name in (key, f"{key}.class_path"):
            values.append(yaml.safe_load(value) if value.startswith('{"') else value)
    return [value for value in values if value]


def _known_to(stored: Any, settings: Any) -> Any:
    """`settings` with only those options that `stored` has too."""
    if not (isinstance(stored, dict) and isinstance(settings, dict)):
        return settings
    return {name: _known_to(stored[name], value) for name, value in settings.items() if name in stored}


def _without_defaults(settings: Any, stored: Any, defaults: Any) -> Any:
    if not all(isinstance(section, dict) for section in (settings, stored, defaults)):
        return settings
    return {
        name: _without_defaults(value, stored.get(name), defaults.get(name))
        for name, value in settings.items()
        if name in stored or (name, value) not in defaults.items()
    }


def _read_utf8(file: ParsedPath) -> str:
    """By itself the parser reads in the locale's encoding, which on Windows is a code page."""
    try:
        return Path(file.absolute).read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _absolute(value: Any) -> Any:
    if isinstance(value, Namespace):
        for key, inner in list(value.items()):
            value[key] = _absolute(inner)
    return value.absolute() if isinstance(value, Path) else value
