"""Lightning's remarks that a user can do nothing about."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

HARMLESS = (
    r".*isinstance\(treespec, LeafSpec\)",  # Lightning's own use of a name that torch has deprecated
    r"Checkpoint directory .* exists and is not empty",  # as it must be when a run resumes
    r"The `srun` command is available",  # said on any cluster, also of a run on one device
    r"GPU available but not used",  # said on any Mac, and of a CPU that the user chose
)


@contextmanager
def quiet_lightning() -> Iterator[None]:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # The only word on why all of a run's processes are killed when one of them has died.
    logging.getLogger("lightning.fabric.strategies.launchers.subprocess_script").setLevel(logging.INFO)
    with warnings.catch_warnings():
        for message in HARMLESS:
            warnings.filterwarnings("ignore", message)
        yield
