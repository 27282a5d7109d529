"""Separate random streams, so that looks, lighting and labels are independent of each other."""

from typing import Literal, get_args

import numpy as np

DomainName = Literal["target", "source", "tasks", "units"]
DOMAIN_NAMES = get_args(DomainName)
LOOKS, PLAN, ACTING, FILMING = range(4)
# Raise this whenever the pixels change, or crop stores will keep serving the old ones.
VERSION = 2


def stream(domain: str, seed: int, purpose: int, person: int, video: int = 0) -> np.random.Generator:
    return np.random.default_rng([DOMAIN_NAMES.index(domain), seed, purpose, person, video])
