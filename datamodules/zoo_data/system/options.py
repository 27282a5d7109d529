"""Types for the options of methods and DataModules, and the check of a value against its type."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any, TypeAlias, TypeVar, cast

from pydantic import ConfigDict, Field, PydanticSchemaGenerationError, TypeAdapter, ValidationError

from zoo_data.errors import InputError

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
OneOrMore: TypeAlias = Sequence[T] | T
Share = Annotated[float, Field(ge=0, le=1)]


def as_list(given: Sequence[T] | T) -> list[T]:
    return list(given) if isinstance(given, list | tuple) else [cast(T, given)]


def checked(name: str, annotation: Any, value: Any) -> Any:
    """The value as its type. Nothing that it names is imported, so it may be anyone's. Unknown types pass."""
    try:
        # In a tuple, since a dataclass by itself takes no settings.
        adapter = TypeAdapter(tuple[annotation], config=ConfigDict(extra="forbid"))
    except PydanticSchemaGenerationError:
        return value
    try:
        return adapter.validate_python((value,))[0]
    except ValidationError as error:
        faults = error.errors()
        # Of a union's members, those that the value did not even resemble say the least.
        specific = [
            fault for fault in faults if not fault["type"].endswith(("_type", "_parsing", "_str", "instance_of"))
        ]
        wishes = dict.fromkeys(
            fault["msg"].removeprefix("Input should be ").split(", unable")[0] for fault in specific or faults
        )
        # YAML reads 007 as 7, and 1:5 as 65.
        quoting = " (put it in quotes, or YAML reads it as a number)" * (
            isinstance(value, int | float) and any(f["type"] == "string_type" for f in faults)
        )
        raise InputError(f"{name} cannot be {value}: it must be {' or '.join(wishes)}{quoting}.") from None


def with_checked_options(function: Function) -> Function:
    """For a constructor that Python calls, where no parser has seen the values."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        for name in bound.arguments.keys() - {"self", "kwargs"}:
            bound.arguments[name] = checked(name, signature.parameters[name].annotation, bound.arguments[name])
        return function(*bound.args, **bound.kwargs)

    return cast(Function, call)
