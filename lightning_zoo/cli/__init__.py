"""The `lightning` command. It imports a command's code only once that command is chosen."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from lightning_zoo.errors import exit_status

COMMANDS = {
    "measure": "measure any face video, with no labels and no training",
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
        epilog="Start with: lightning measure VIDEO --out DIR, or lightning fit --config recipes/wsdaor.yaml",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    name, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    parser.parse_args([name])
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":  # code pages lack many letters
        sys.stdout.reconfigure(errors="backslashreplace")
    function = getattr(import_module("lightning_zoo.cli.commands"), "list_methods" if name == "list" else name)
    return exit_status(lambda: function.from_terminal(words))
