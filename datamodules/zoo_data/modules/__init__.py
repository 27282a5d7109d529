"""The DataModules: one for each kind of task."""

from zoo_data.modules.action_units import ActionUnitDataModule
from zoo_data.modules.bags import BagDataModule
from zoo_data.modules.classes import FaceCropDataModule

__all__ = ["ActionUnitDataModule", "BagDataModule", "FaceCropDataModule"]
