"""Recipes and options, parsed by LightningCLI."""

import re
from argparse import ArgumentError
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import yaml
from jsonargparse import Namespace
from jsonargparse.typing import Path as ParsedPath
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from omegaconf.errors import OmegaConfBaseException

from lightning_zoo.evaluation.validation import better
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.still_network import StillNetwork
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.callbacks import Stopping
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import read_recipe, recipe_text
from lightning_zoo.runs.loggers import Logging
from lightning_zoo.runs.mistakes import explain
from zoo_data.crops import FaceCropDataModule
from zoo_data.errors import InputError
from zoo_data.module import PeopleDataModule
from zoo_data.opening import readers

PACKAGE = Path(__file__).parent.parent
# Inside the package in a wheel, and beside it in a checkout.
RECIPES = PACKAGE / "recipes" if (PACKAGE / "recipes").is_dir() else PACKAGE.parent / "recipes"
CONFIG = ("--config", "-c")
READ_AHEAD = ("--config=", "--plugin=", "--model=", "--model.class_path=")
LONE_NULL = re.compile(r"^((?:--data\.label_map=)?\s*\{\s*)([-+]?[\d.]+)(?=\s*:\s*(null|~)?\s*\}\s*$)")


def parser_arguments(arguments: Sequence[str | Path]) -> list[str]:
    """As text. jsonargparse fails on a lone number that is mapped to null, as in `{99: null}`, unless it is quoted."""
    return [LONE_NULL.sub(r'\1"\2"', str(argument)) for argument in arguments]


class Recipe(LightningCLI):
    """The method, data and settings that some arguments ask for. The Trainer is made later, by `fit`."""

    model: Method
    datamodule: PeopleDataModule

    def __init__(self, command: str, description: str, arguments: Sequence[str | Path]) -> None:
        self.arguments = _with_shipped_recipes(parser_arguments(arguments))
        self.plugins = _plugins(self.arguments)
        load_plugins(*self.plugins)
        self.method_class = METHODS.all().get(_method_name(self.arguments), IntensityMethod)
        readers()  # stops on two of one name
        super().__init__(
            Method,
            self.method_class.data_module,
            subclass_mode_model=True,
            run=False,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            seed_everything_default=0,
            trainer_defaults={"devices": 1, "max_epochs": 30, "num_sanity_val_steps": 0, "log_every_n_steps": 1},
            parser_kwargs={
                "prog": f"lightning {command}",
                "description": description,
                "parser_mode": "omegaconf+",
                "exit_on_error": False,
            },
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--out", type=Path | None, help="The folder to write to. By default a new one under runs/.")
        parser.add_argument(
            "--plugin", type=list[Path] | Path | None, help="A Python file that registers something of your own."
        )
        if self.method_class.data_module is FaceCropDataModule:
            help = "Save where the network responds in each test person's face. These pictures show faces."
            parser.add_argument("--activation_maps", type=bool, default=False, help=help)
        parser.add_class_arguments(Logging, "logging")
        parser.add_lightning_class_args(Stopping, "early_stopping")
        # An undefined score in one epoch is no reason to stop.
        stopping = {
            "monitor": (monitor := f"val/{self.method_class.monitors[0]}"),
            "mode": better(monitor),
            "patience": 10,
            "check_on_train_epoch_end": False,
            "check_finite": False,
        }
        parser.set_defaults({f"early_stopping.{name}": value for name, value in stopping.items()})
        parser.link_arguments("seed_everything", "data.seed", int)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        try:
            with patch.object(ParsedPath, "read_text", _read_utf8):  # the parser has no setting for the encoding
                self.config = parser.parse_args(self.arguments)
        except (ArgumentError, OmegaConfBaseException) as error:
            raise explain(error, parser) from None
        if not 0 <= self.config.seed_everything < 2**32:
            raise InputError("--seed_everything must be a whole number from 0 to 4294967295.")

    def instantiate_classes(self) -> None:
        self.config.data.seed = int(self.config.seed_everything)  # again, as `true` has by now become a number
        self.config.plugin = self.plugins or None
        METHODS.named(self.config.model.class_path.rpartition(".")[2])
        if issubclass(self.method_class, StillNetwork):
            _adopt_backbone(self.config.model.init_args)
        try:
            self.config_init = self.parser.instantiate(self.config)
        except ValueError as error:  # jsonargparse's wrapping of what a constructor raised
            raise explain(error, self.parser) from None
        self.model, self.datamodule = self.config_init.model, self.config_init.data

    def resolved(self) -> dict[str, Any]:
        """The whole recipe as plain values: absolute paths, registered names, and no `--out`."""
        return self._plain(self.config)

    def without_new_defaults(self, settings: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
        """`settings` as the release that wrote `stored` had them: without the defaults of options that it lacks.

        Only our own settings are parsed. The stored ones may be someone else's, and could name any class.
        """
        if (older := _known_to(stored, settings)) != settings:
            with suppress(ArgumentError):  # such as an option that has no default
                return _without_defaults(settings, stored, self._plain(self.parser.parse_string(recipe_text(older))))
        return settings

    def _plain(self, config: Namespace) -> dict[str, Any]:
        plain = yaml.safe_load(self.parser.dump(_absolute(config.clone()), skip_unset=False, format="yaml"))
        del plain["out"]
        plain["model"]["class_path"] = self.model.entry.name
        for domain in ("target", "source"):
            if isinstance(reader := plain["data"][domain], dict):
                reader["class_path"] = reader["class_path"].rpartition(".")[2]
        return plain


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


def _adopt_backbone(options: Namespace) -> None:
    """An earlier stage decides what the network is and which pixels it sees, though it may never name a hub."""
    earlier = Trained.open(options.init_from).record.arguments if options.init_from else {}
    if ":" not in str(earlier.get("backbone", ":")):
        options.backbone, options.standardise = str(earlier["backbone"]), bool(earlier.get("standardise"))


def _method_name(arguments: list[str]) -> str:
    """The method decides which `--data` options there are, so it too must be known before they are parsed."""
    model: Any = ""
    for option, value in pairwise(arguments):
        if option in ("--model", "--model.class_path"):
            model = value
        elif option in CONFIG:
            named = read_recipe(Path(value)).get("model")
            model = (named.get("class_path") if isinstance(named, dict) else named) or model
    return str(model).rpartition(".")[2]


def _plugins(arguments: list[str]) -> list[Path]:
    """The files that the arguments or their recipes name. They must be imported before the rest is parsed."""
    files = []
    for option, value in pairwise(arguments):
        if option == "--plugin":
            files.append(value)
        elif option in CONFIG:
            named = read_recipe(Path(value)).get("plugin") or []
            files += named if isinstance(named, list) else [named]
    return list(dict.fromkeys(Path(str(file)).absolute() for file in files))


def _absolute(value: Any) -> Any:
    if isinstance(value, Namespace):
        for key, inner in list(value.items()):
            value[key] = _absolute(inner)
    return value.absolute() if isinstance(value, Path) else value


def _with_shipped_recipes(arguments: list[str]) -> list[str]:
    """Let `--config recipes/NAME.yaml` work in any folder."""
    split = [
        part
        for argument in arguments
        for part in (argument.split("=", 1) if argument.startswith(READ_AHEAD) else [argument])
    ]
    return [str(find_recipe(own)) if before in CONFIG else own for before, own in pairwise(["", *split])]


def find_recipe(file: str) -> Path:
    if (path := Path(file)).exists():
        return path
    if path.parts[:1] != ("recipes",) or not (RECIPES.parent / path).is_file():
        raise InputError(f"There is no recipe {file}. `lightning list` shows those that ship.")
    return RECIPES.parent / path
