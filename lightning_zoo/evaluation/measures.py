"""The name and direction of every score."""

from dataclasses import dataclass
from typing import Literal

# Training multiplies the variance by at least this, which is Nadeau and Bengio's factor for five folds. A blind model
# doubles it however many folds there are, since two people each train the model that tests the other.
TRAINING_FACTOR = 2.25
ERROR_TRAINING_FACTOR = 1.75  # their replicates hold a part of it already
AUC_LEAD_FACTOR = 1.5  # between two classifiers, the bounds on their biases cover most of it


@dataclass(frozen=True)
class Measure:
    heading: str
    shape: Literal["correlation", "error", "share"]
    lower_is_better: bool = False
    by_level: bool = False  # a rare level or class counts as much as a common one
    separates: bool = False  # it is perfect only if every case is told from every control
    absolute: bool = False  # a correlation that an offset lowers
    training_factor: float = TRAINING_FACTOR

    @property
    def has_chance_level(self) -> bool:
        """A constant scores what any blind method does."""
        return (self.shape == "correlation" and not self.absolute) or self.separates

    @property
    def mode(self) -> Literal["min", "max"]:
        return "min" if self.lower_is_better else "max"


MEASURES = {
    "pcc": Measure("PCC", "correlation"),
    "icc31": Measure("ICC(3,1)", "correlation"),
    "icc11": Measure("ICC(1,1)", "correlation", absolute=True),
    "mae": Measure("MAE", "error", lower_is_better=True, training_factor=ERROR_TRAINING_FACTOR),
    "macro_mae": Measure(
        "macro-MAE", "error", lower_is_better=True, by_level=True, training_factor=ERROR_TRAINING_FACTOR
    ),
    "auc": Measure("AUC", "share", by_level=True, separates=True),
    "eer": Measure("EER", "share", lower_is_better=True, by_level=True, separates=True),
    "accuracy": Measure("accuracy", "share"),
    "balanced_accuracy": Measure("balanced accuracy", "share", by_level=True, separates=True),
    "sensitivity": Measure("sensitivity", "share", by_level=True),
    "specificity": Measure("specificity", "share", by_level=True),
    "f1": Measure("F1", "share", by_level=True),
}
# What validation may watch, under the names that are logged. A loss cannot rank methods.
MONITORS = {
    f"val/{name}": own for name, own in (MEASURES | {"loss": Measure("loss", "error", lower_is_better=True)}).items()
}
