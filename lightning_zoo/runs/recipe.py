"""Recipes and options, parsed by LightningCLI."""

from argparse import ArgumentError
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import Namespace
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from omegaconf.errors import OmegaConfBaseException

from lightning_zoo.methods.base import Method
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.still_network import StillNetwork
from lightning_zoo.plugins import load_plugins
from lightning_zoo.registry import METHODS
from lightning_zoo.runs.callbacks import Stopping
from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.runs.folder import read_recipe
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


class Recipe(LightningCLI):
    """The method, data and settings that some arguments ask for. The Trainer is made later, by `fit`."""

    model: Method
    datamodule: PeopleDataModule

    def __init__(self, command: str, description: str, arguments: Sequence[str | Path]) -> None:
        self.arguments = _with_shipped_recipes([str(argument) for argument in arguments])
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
        config = _absolute(self.config.clone())
        plain = yaml.safe_load(self.parser.dump(config, skip_unset=False, format="yaml"))
        del plain["out"]
        plain["model"]["class_path"] = self.model.entry.name
        for domain in ("target", "source"):
            if isinstance(reader := plain["data"][domain], dict):
                reader["class_path"] = reader["class_path"].rpartition(".")[2]
        return plain


def better(monitor: str) -> str:
    """Which way a score improves."""
    return "min" if monitor.endswith(("mae", "loss", "eer")) else "max"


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
