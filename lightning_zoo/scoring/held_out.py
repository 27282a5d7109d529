"""Score a run's own test people, in the way that suits its method."""

from pathlib import Path
from typing import Any

from lightning_zoo.methods.action_units import ActionUnits
from lightning_zoo.methods.base import Method
from lightning_zoo.methods.classifier import Classifier
from lightning_zoo.methods.intensity import IntensityMethod
from lightning_zoo.methods.still_network import StillNetwork
from lightning_zoo.pictures.activations import write_activation_maps
from lightning_zoo.runs.recipe import Recipe
from lightning_zoo.scoring.classes import score_classes
from lightning_zoo.scoring.intensity import score_levels
from lightning_zoo.scoring.units import score_units
from zoo_data.bags import BagDataModule
from zoo_data.errors import InputError
from zoo_data.stills import StillsDataModule


def require_mappable(recipe: Recipe) -> None:
    pictured = isinstance(model := recipe.model, StillNetwork) and not model.feature_options
    if recipe.config.get("activation_maps") and (recipe.datamodule.cohort.corpus.columns or not pictured):
        raise InputError(
            "--activation_maps needs a network that looks at pixels, such as --model.backbone resnet7, and this run "
            "has none."
        )


def score_test_people(method: Method, recipe: Recipe, out: Path) -> dict[str, Any]:
    """Nothing, where nobody was held out."""
    data = recipe.datamodule
    if isinstance(method, IntensityMethod) and isinstance(data, BagDataModule) and data.test_videos:
        task = method.task
        return score_levels(method, data.test_videos, data.baseline, task.scale, task.labelling.label_means, out)
    if not (isinstance(data, StillsDataModule) and data.test_takes):
        return {}
    if isinstance(method, ActionUnits):
        return score_units(method, data.test_takes, out)
    assert isinstance(method, Classifier)
    if recipe.config.activation_maps and isinstance(method, StillNetwork):
        write_activation_maps(method, data.test_takes, out / "activations")
    known = data.train_takes + data.val_takes if data.covariates else []
    return score_classes(method, data.test_takes, data.baseline, out, known)
