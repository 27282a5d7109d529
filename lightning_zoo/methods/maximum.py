"""The base of solved methods whose model of a bag is its highest frame."""

from lightning_zoo.methods.solved import SolvedMethod
from zoo_data.errors import InputError


class MaximumMethod(SolvedMethod):
    def build(self) -> None:
        if self.task.labelling.label_means == "overall":
            raise InputError(
                f"{self.entry.name} takes a rating for the highest level in its stretch, so it cannot learn from "
                "--data.label_means overall. Choose a method that can pool by the mean, such as wsdaor."
            )
        super().build()
