"""What every method has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from lightning import LightningModule

from lightning_zoo.evaluation.metrics import Scores
from lightning_zoo.features.familiarity import Familiarity
from lightning_zoo.registry import Entry
from zoo_data.module import PeopleDataModule
from zoo_data.store import Crops
from zoo_data.task import BaseTask, Needs


class Method(LightningModule, ABC):
    """The constructor only takes options; `build` makes the parts, once the data is known."""

    entry: ClassVar[Entry]
    data_module: ClassVar[type[PeopleDataModule]]
    monitors: ClassVar[tuple[str, ...]]  # the validation scores that may choose a checkpoint, the default first
    takes_steps: ClassVar[bool] = True  # or all its learning is in `conclude`
    task: BaseTask

    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.familiarity = Familiarity()

    def needs(self) -> Needs:
        return Needs(self.entry.name, self.entry.supervision)

    def bind(self, task: BaseTask, *, fresh: bool) -> None:
        """`fresh` is false when saved weights will follow, so pretrained ones need not be fetched."""
        self.task, self.fresh = task, fresh
        self.build()

    def fetch_weights(self, size: int) -> None:
        """Download now what `build` would, for crops of this size."""

    def needs_landmarks(self, crops: Crops) -> bool:
        """Whether training on these faces would ask for their dense landmarks."""
        return False

    @abstractmethod
    def build(self) -> None:
        """Create the parts for `self.task`."""

    def learn_features(self, data: Any) -> None:
        """Before the first step: fit whatever turns the training people's faces into this method's input."""

    def in_last_stage(self) -> bool:
        """Until then, no checkpoint counts as the best, and training does not stop early."""
        return True

    def describe(self) -> str:
        """The variant in a few words, to stand beside its scores."""
        return f"{self.task.crop.size} px"

    def validation_step(self, recordings: Sequence[Any], batch_idx: int) -> dict[str, list[Any]]:
        return {"parts": [self.validate(recordings)] if recordings else []}

    def validate(self, recordings: Sequence[Any]) -> Any:
        """What `validation_scores` needs to know about some of the validation people's recordings."""
        raise NotImplementedError

    def validation_scores(self, parts: list[Any]) -> Scores:
        raise NotImplementedError
