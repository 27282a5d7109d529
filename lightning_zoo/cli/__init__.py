"""The `lightning` command. It imports a command's code only once that command is chosen."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from zoo_data.errors import InputError

COMMANDS = {
    "fit": "train a recipe, then score the test people",
    "test": "score a trained run, also on another corpus",
    "predict": "score new videos",
    "compare": "run methods on the same folds and seeds, and rank them",
    "report": "write the dashboard for runs or studies",
    "prepare": "crop faces now, and check an import",
    "export": "write a trained network as ONNX",
    "list": "show the methods, readers and recipes",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="lightning",
        usage="lightning COMMAND [--help] ...",
        description="Read pain and hypomimia from face video.\n\ncommands:\n"
        + "\n".join(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items()),
        epilog="Start with: lightning fit --config recipes/wsdaor.yaml",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    command, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    parser.parse_args([command])
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":  # code pages lack many letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        getattr(import_module("lightning_zoo.cli.commands"), f"run_{command}")(arguments)
    except (InputError, OSError) as error:
        print(f"Error: {_message(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 0


def _message(error: Exception) -> str:
    from zoo_data.files import NO_ROOM, cache_root, is_lost_from_cache  # which imports NumPy

    if is_lost_from_cache(error):
        return f"The cache, {cache_root()}, was deleted while in use. Repeat the command with the same --out."
    if not (isinstance(error, OSError) and error.errno in NO_ROOM):
        return str(error)
    what = error.filename or "the command's files"
    return f"There is no room for {what} ({error.strerror}). Make room, and repeat the command with the same --out."
