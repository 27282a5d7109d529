"""From what a user names to a described corpus."""

from pathlib import Path

from zoo_data.corpora import Manifest
from zoo_data.corpus import Corpus, Description
from zoo_data.errors import InputError
from zoo_data.system.origins import origin_of


def readers() -> dict[str, type[Corpus]]:
    found: dict[str, type[Corpus]] = {}
    pending = Corpus.__subclasses__()
    while pending:
        reader = pending.pop()
        pending += reader.__subclasses__()
        # Of a definition that has run twice, the later comes first here.
        if not reader.__abstractmethods__ and origin_of(found.setdefault(reader.__name__, reader)) != origin_of(reader):
            raise InputError(f"Two readers are called {reader.__name__}. Rename or remove the plug-in's.")
    return dict(sorted(found.items()))


def describe(given: Corpus | Path, label_column: str | None = None) -> Description:
    return open_corpus(given, label_column).describe()


def open_corpus(given: Corpus | Path, label_column: str | None = None) -> Corpus:
    if not isinstance(given, Corpus):
        # A mistyped reader arrives here as a path.
        if not (given := Path(given)).is_file():
            raise InputError(
                f"{given} is {'a folder' if given.is_dir() else 'not there'}. Name a manifest file (CSV or xlsx) or "
                f"one of the readers: {', '.join(readers())}."
            )
        given = Manifest(given)
    return given.labelled_by(label_column) if label_column else given
