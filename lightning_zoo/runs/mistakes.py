"""The parser's complaints, which speak of Python types, in a user's words."""

import re
from difflib import get_close_matches

from jsonargparse import ArgumentParser

from lightning_zoo.registry import METHODS
from zoo_data.errors import InputError
from zoo_data.opening import readers

WORDS = {"int": "a whole number", "float": "a number", "str": "text", "bool": "true or false"}


def explain(error: Exception, parser: ArgumentParser) -> InputError:
    text = str(error)

    def last(pattern: str) -> str:
        return ["", *re.findall(pattern, text)][-1]

    keys = re.findall(r"(?:Parser key|Group) [\"']([\w.]+)", text)
    option = "--" + ".".join(keys)
    group = last(r"class_path '[\w.]*?(\w+)'")
    listing = f"{parser.prog} {f'--{keys[0]}.help {group}' if group in METHODS.all() | readers() else '--help'}"

    if stray := last(r"unrecognized arguments: ([^\s=]+)"):
        return _unknown(stray, parser, listing)
    if name := last(r"[Oo]ption '([\w.]+)'"):
        return _unknown(f"{option}.{name}" if keys else f"--{name}", parser, listing)
    if name := last(r"arguments are required: (\S+)"):
        if name == "model":
            return InputError(f"Name a recipe, as in: {parser.prog} --config recipes/wsdaor.yaml")
        return InputError(f"{option}.{name} is required. See: {listing}")
    if (name := last(r"dot import path string: (.+)")) or "is abstract" in text or keys == ["model"]:
        kind, known = ("method", METHODS.all()) if option == "--model" else ("reader", readers())
        return InputError(f"{option} {name + ' ' if name else ''}names no {kind}. Choose one of: {', '.join(known)}.")
    if keys:
        value = last(r"Got value: (.+)") or last(r"Given value: (?:NestedArg\(.*val=')?(.*?)(?:'\))?$")
        return InputError(f"{option} {f'cannot be {value}' if value else 'is wrong'}: {_wanted(text)}. See: {listing}")
    if refusal := re.search(r"Errors:\s+- (.+)", text):  # what a method's or reader's constructor said
        return InputError(refusal[1])
    return InputError(f"A recipe or option cannot be read: {' '.join(text.split())}")


def _unknown(option: str, parser: ArgumentParser, listing: str) -> InputError:
    every = (name for action in parser._actions for name in action.option_strings)
    known = [name for name in every if name.rpartition(".")[0] == option.rpartition(".")[0] and "help" not in name]
    guess = "".join(f" Did you mean {name}?" for name in get_close_matches(option, known, 1, 0.85))
    return InputError(f"There is no option {option}.{guess} See: {listing}")


def _wanted(text: str) -> str:
    if limit := re.search(r"(\S+) does not conform to restriction (.+)", text):
        return f"{limit[1]} breaks the limit {limit[2].replace('v', '')}"
    kinds = [WORDS[name] for name in re.findall(r"Expected a <class '(\w+)'>", text) if name in WORDS]
    kinds += [f"one of {choices}" for choices in re.findall(r"Expected a typing.Literal\[(.+?)\]", text)]
    if not kinds:
        return re.findall(r"(?:Expected|Not of type).*|$", text)[0] or text.splitlines()[-1].strip()
    # YAML reads 007 as 7, and 1:5 as 65.
    quoting = " (put it in quotes, or YAML reads it as a number)" if "text" in kinds else ""
    return f"it must be {' or '.join(dict.fromkeys(kinds))}{quoting}"
