"""Types for the options of methods and DataModules."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar, cast

from pydantic import Field

T = TypeVar("T")
OneOrMore: TypeAlias = Sequence[T] | T
Share = Annotated[float, Field(ge=0, le=1)]


def as_list(given: Sequence[T] | T) -> list[T]:
    return list(given) if isinstance(given, list | tuple) else [cast(T, given)]
