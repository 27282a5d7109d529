"""What a study asks for: its files, layered, and then the command line."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from lightning_zoo.evaluation.measures import MEASURES
from lightning_zoo.options import Option, as_options
from lightning_zoo.runs.recipe_files import find_recipe, read_recipe
from zoo_data.errors import InputError
from zoo_data.system.options import as_list

Values = Annotated[list[Any], Field(min_length=2)]


def _options(given: Any) -> list[Option]:
    if not isinstance(given, dict):
        raise ValueError("it must be options with their values, as in {model.lr: 0.01}")
    return as_options(given)


def _metric(name: Any) -> Any:
    if name not in list(MEASURES):
        raise ValueError(f"it must be one of {', '.join(MEASURES)}")
    return name


Options = Annotated[list[Option], BeforeValidator(_options)]
Metric = Annotated[str, BeforeValidator(_metric)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class ArmDesign(_Section):
    recipe: Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]
    options: Options = []
    sweep: Annotated[dict[str, Values], Field(max_length=1)] = {}
    vary: Annotated[dict[str, Values], Field(max_length=1)] = {}
    start_from: str | None = None
    curve: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _recipe_alone(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"recipe": given}


class Design(_Section):
    name: str = ""
    folds: PositiveInt | Literal["loso", "split"] = 5
    repeats: PositiveInt = 1
    seeds: PositiveInt = 1
    paper: bool = False
    metric: Metric | None = None
    options: Options = []
    arms: dict[str, ArmDesign] = {}

    @classmethod
    def checked(cls, given: dict[Any, Any], where: str) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(f"{where}: {_complaint(error)}") from None

    def under(self, overlay: "Design") -> Self:
        """Options and arms add up, and what else the overlay says replaces ours."""
        said = {key: getattr(overlay, key) for key in overlay.model_fields_set}
        added = {"options": self.options + overlay.options, "arms": self.arms | overlay.arms}
        return self.model_copy(update=said | added)


def read_design(recipes: Sequence[str], options: Sequence[Option], choices: dict[str, Any]) -> Design:
    """Each recipe becomes an arm. A `config` option is a study file, or else a recipe to lay over every arm."""
    studies = [file for file in [*recipes, *(value for name, value in options if name == "config")] if _is_study(file)]
    layers = [_read_study(find_recipe(file)) for file in studies]
    typed_options = [(name, value) for name, value in options if not (name == "config" and value in studies)]
    design = Design()
    for layer in [*layers, Design().model_copy(update={"options": typed_options})]:
        if any(map(_names_target, layer.options)):
            design.options = [option for option in design.options if not _is_synthetic_source(option)]
        design = design.under(layer)
    arms = _named([recipe for recipe in recipes if recipe not in studies])
    if twice := arms.keys() & design.arms.keys():
        raise InputError(f"The study has an arm '{min(twice)}' already. Leave out that recipe, or rename it.")
    design = design.under(Design.checked(choices | {"arms": arms}, "The command line"))
    if not design.arms:
        raise InputError(
            "Name recipes or a study file with `arms:`, as in: "
            "lightning compare recipes/mir.yaml recipes/plsa.yaml --folds 5 --out DIR"
        )
    design.name = design.name or (Path(studies[0]).stem if studies else ", ".join(design.arms))
    return design


def _names_target(option: Option) -> bool:
    name, value = option
    data = read_recipe(find_recipe(value)).get("data") if name == "config" else None
    return name == "data.target" or (isinstance(data, dict) and bool(data.get("target")))


def _is_synthetic_source(option: Option) -> bool:
    """As in `fit`, it is never mixed into a user's own target unasked."""
    return option[0] == "data.source" and "SyntheticFaces" in option[1]


def _is_study(file: str) -> bool:
    return any(key in Design.model_fields for key in read_recipe(find_recipe(file)))


def _read_study(path: Path) -> Design:
    try:
        with path.open("rb") as file:  # unlike PyYAML, OmegaConf refuses two arms of one name
            given = OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    assert isinstance(given, dict)
    return Design.checked(given, str(path))


def _named(recipes: Sequence[str]) -> dict[str, str]:
    """By the file's name, and by its folder's too where that is needed to tell two apart."""
    paths = [Path(recipe).absolute() for recipe in recipes]
    stems = Counter(path.stem for path in paths)
    names = [path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.stem}" for path in paths]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two recipes are called {twice[0]}. Name each once, or list them in a study file.")
    return dict(zip(names, recipes, strict=True))


def _complaint(error: ValidationError) -> str:
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    *section, key = map(str, first["loc"])
    if first["loc"][0] == "folds":
        return f"folds cannot be {first['input']}. Give a number of folds, loso or split."
    if first["type"] == "extra_forbidden":
        known = list((ArmDesign if section else Design).model_fields)
        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(key, known, 1))
        return (
            f"there is no key {'.'.join([*section, key])}.{guess} The keys here are {', '.join(known)}, and "
            "settings of a recipe go under options."
        )
    return f"{'.'.join([*section, key])} is wrong ({first['msg'].removeprefix('Value error, ')})."
