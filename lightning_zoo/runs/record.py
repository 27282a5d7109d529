"""What a trained method knows of itself. A checkpoint's may be someone else's, so every value is checked."""

import json
from itertools import chain
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from lightning_zoo.evaluation.constant import Validation
from lightning_zoo.options import typed
from lightning_zoo.runs.files import FORMAT
from zoo_data.errors import InputError
from zoo_data.labels.spec import ActionUnitSpec, ClassSpec, IntensitySpec
from zoo_data.modules.base import PeopleDataModule
from zoo_data.splits.copies import read_summary
from zoo_data.splits.people import People, merged, without_summaries

BASELINES = {"intensity": {"frames", "bags"}, "classes": {"frames", "recordings", "subjects"}, "units": set()}


class Record(BaseModel):
    """Plain values beside the weights. The people include those of every run that the weights came from."""

    model_config = ConfigDict(frozen=True, strict=True)

    format: int = FORMAT
    method: str
    arguments: dict[str, Any]
    task: Annotated[IntensitySpec | ClassSpec | ActionUnitSpec, Field(discriminator="kind")]
    baseline: dict[str, FiniteFloat]  # the constant prediction for each granularity that is scored
    trained_on: People
    chosen_on: People
    labels: list[str]  # a digest for the target and any source
    validation: Validation = Validation()
    row_order: bool = False  # its training draws recordings in the order of their table's rows

    @model_validator(mode="after")
    def _require_sense(self) -> Self:
        if not BASELINES[self.task.kind] <= self.baseline.keys():
            raise ValueError("its baseline is not valid")
        for text in chain(*self.trained_on.values(), *self.chosen_on.values()):
            read_summary(text)  # refuses a damaged one
        return self

    @classmethod
    def of(cls, method: str, arguments: dict[str, Any], data: PeopleDataModule) -> Self:
        plain = {"method": method, "arguments": arguments, "task": data.spec, "baseline": data.baseline}
        return cls.from_plain(
            plain | {"trained_on": data.trained_on, "chosen_on": data.chosen_on, "labels": data.labels_digests()}
        )

    @classmethod
    def from_plain(cls, plain: Any) -> Self:
        try:
            return cls.model_validate_json(typed(plain))
        except ValidationError as error:
            fault = error.errors()[0]
            place = [part for part in fault["loc"] if part not in BASELINES][: 1 + (fault["loc"][:1] == ("task",))]
            own = fault["type"] == "value_error" or not place
            raise ValueError(
                fault["msg"].removeprefix("Value error, ") if own else f"its {place[-1]} is not valid"
            ) from None

    def to_plain(self) -> dict[str, Any]:
        return json.loads(typed(dict(self)))

    def continued_on(self, data: PeopleDataModule) -> Self:
        """Stops unless `data` is what these weights have been learning from."""
        assert data.spec
        learners = {name: footage for name, footage in data.trained_on.items() if name not in data.chosen_on}
        changed = self.task.differences(data.spec)
        changed += ["people or footage"] * (
            not (_holds(self.trained_on, learners) and _holds(self.chosen_on, data.chosen_on))
        )
        changed += ["labels"] * (self.labels != data.labels_digests()[: len(self.labels)])  # format 1 has fewer
        if changed:
            raise InputError(
                f"The data has changed since this model began to train ({', '.join(changed)}). Start a new run, in "
                "another --out. To score other people, use test."
            )
        people = {
            "trained_on": merged(self.trained_on, data.trained_on),
            "chosen_on": merged(self.chosen_on, data.chosen_on),
        }
        return self.model_copy(update=people)


def _holds(known: People, people: People) -> bool:
    return all(name in known and set(own) <= set(known[name]) for name, own in without_summaries(people).items())
