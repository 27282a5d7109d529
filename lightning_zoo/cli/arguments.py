"""One function serves Python and the terminal: its signature gives the options, and its docstring their help."""

import argparse
import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, NoReturn, TypeVar

import docstring_parser

from lightning_zoo.options import Option, as_options, no_such_option
from zoo_data.errors import InputError
from zoo_data.system.options import as_list, checked

T = TypeVar("T")
PASSED_ON = "options"  # a parameter of this name gets all options that the function does not have itself
HELP = ("help", "print_config")  # the options of a recipe's parser that need no value


def command(
    usage: str, *, own_help: bool = True, terminal_needs: str = ""
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """The function then takes the command's words, keywords or both. A list of arguments counts as its items."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        signature = inspect.signature(function)
        own = {name: parameter for name, parameter in signature.parameters.items() if name != PASSED_ON}
        passes_on = PASSED_ON in signature.parameters

        def call(arguments: Sequence[Any], keywords: dict[str, Any], terminal: bool = False) -> T:
            arguments, options = [item for argument in arguments for item in as_list(argument)], list[Option]()
            if terminal or any(isinstance(word, str) and word.startswith("-") for word in arguments):
                arguments, given, options = _parse(function, usage, list(map(str, arguments)), own_help)
                keywords = given | keywords
            if terminal and terminal_needs and terminal_needs not in keywords:
                raise _misuse(f"--{terminal_needs} is required", usage)
            passed_on = {name: value for name, value in keywords.items() if name not in own or isinstance(value, dict)}
            options += as_options(passed_on)
            if options and not passes_on:
                raise _misuse(no_such_option(f"--{options[0][0]}", map(_flag, own)), usage)
            try:
                bound = signature.bind(
                    *arguments, **{name: keywords[name] for name in keywords.keys() - passed_on.keys()}
                )
            except TypeError as error:
                raise _misuse(str(error).replace("positional ", ""), usage) from None
            for name, value in bound.arguments.items():
                if own[name].kind != inspect.Parameter.VAR_POSITIONAL:
                    bound.arguments[name] = checked(_flag(name), own[name].annotation, value)
            return function(*bound.args, **bound.kwargs, **({PASSED_ON: options} if passes_on else {}))

        @wraps(function)
        def run(*arguments: Any, **keywords: Any) -> T:
            return call(arguments, keywords)

        rest = [inspect.Parameter(PASSED_ON, inspect.Parameter.VAR_KEYWORD)] * passes_on
        vars(run)["__signature__"] = signature.replace(parameters=[*own.values(), *rest])
        vars(run)["from_terminal"] = partial(call, keywords={}, terminal=True)
        return run

    return decorate


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _misuse(message, str(self.usage))


def _parse(
    function: Callable[..., Any], usage: str, words: list[str], own_help: bool
) -> tuple[list[str], dict[str, Any], list[Option]]:
    """The arguments, the function's own options, and all others in their order."""
    doc = docstring_parser.parse(function.__doc__ or "")
    parser = _Parser(
        usage=usage,
        description=doc.description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=own_help,
    )
    parser.add_argument("arguments", nargs="*", help=argparse.SUPPRESS)
    helps, flags = {own.arg_name: own.description for own in doc.params}, {"-h", "--help"} if own_help else set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.KEYWORD_ONLY and name != PASSED_ON:
            action = "store_true" if parameter.default is False else "append" if parameter.default == () else "store"
            flags.update(parser.add_argument(_flag(name), action=action, help=helps.get(name)).option_strings)

    others: list[Option] = []

    class PassOn(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
            name = {"-c": "config", "-h": "help"}.get(str(flag), str(flag).removeprefix("--"))
            if value is None and not name.endswith(HELP):
                parser.error(
                    f"{flag} needs a value"
                    if "options" in inspect.signature(function).parameters
                    else no_such_option(str(flag), flags)
                )
            others.append((name, value or ""))

    for flag in {word.partition("=")[0] for word in words if re.match(r"--\w|-[ch]$", word)} - flags:
        parser.add_argument(
            flag, nargs="?", action=PassOn, default=None, dest=argparse.SUPPRESS, help=argparse.SUPPRESS
        )
    given = vars(parser.parse_intermixed_args(words))
    return given.pop("arguments", []), given, others


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _misuse(problem: str, usage: str) -> InputError:
    return InputError(f"{problem[0].upper()}{problem[1:].removesuffix('.')}{'.' * (problem[-1] != '?')} Usage: {usage}")
