"""What is fitted without gradients is kept as named arrays."""

import numpy as np

Arrays = dict[str, np.ndarray]


def with_prefix(name: str, arrays: Arrays) -> Arrays:
    return {f"{name}.{key}": array for key, array in arrays.items()}


def section(arrays: Arrays, name: str) -> Arrays:
    """The arrays that were stored `with_prefix`."""
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}
