"""A switch that keeps backbones to the weights that this machine has already."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import torch

FORBIDDEN = ContextVar("forbidden", default=False)


@contextmanager
def without_downloads() -> Iterator[None]:
    from huggingface_hub import constants

    token, offline = FORBIDDEN.set(True), constants.HF_HUB_OFFLINE
    constants.HF_HUB_OFFLINE = True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = offline
        FORBIDDEN.reset(token)


def require_allowed(url: str) -> None:
    """For what torch.hub fetches, which has no such switch."""
    if FORBIDDEN.get() and not Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2]).is_file():
        raise FileNotFoundError(url)
