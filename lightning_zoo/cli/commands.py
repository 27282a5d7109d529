"""Each command's arguments, handed to its public function."""

import argparse
from pathlib import Path
from typing import Any

import lightning_zoo

RUN_HELP = "a run folder, or one of its checkpoints"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self.add_argument("--plugin", type=_plugin, metavar="FILE", help="registers something of your own")


def _plugin(file: str) -> None:
    lightning_zoo.load_plugins(file)


def run_fit(arguments: list[str]) -> None:
    lightning_zoo.fit(*arguments)


def run_prepare(arguments: list[str]) -> None:
    lightning_zoo.prepare(*arguments)


def run_test(arguments: list[str]) -> None:
    parser = _Parser(
        prog="lightning test",
        usage="lightning test RUN [--data.target T] [--out DIR] [--data.* ...]",
        description="Score a run on its own test people, or on the corpus T: on its test split if it has one, "
        "else on everyone.",
        epilog="These options work as in fit: --data.target, --data.label_column, --data.scale, --data.label_map, "
        "--data.positive, --data.rating_covers, --data.label_means, --data.distinct_people. "
        "--data.test takes a list of names, or all.",
    )
    parser.add_argument("run", type=Path, metavar="RUN", help=RUN_HELP)
    parser.add_argument("--out", type=Path, metavar="DIR", help="by default a new folder inside the run's")
    if arguments and arguments[0].startswith("--data"):
        parser.error("name the run first")
    known, options = parser.parse_known_args(arguments)
    lightning_zoo.test(known.run, *options, out=known.out)


def run_predict(arguments: list[str]) -> None:
    parser = _Parser(prog="lightning predict", description="Score videos frame by frame, or classify them.")
    parser.add_argument("run", type=Path, metavar="RUN", help=RUN_HELP)
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="videos, folders of frames, images or a manifest")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="for a CSV and a plot of each video")
    parser.add_argument("--face", help="largest (the default), left, right, X,Y@TIME or cropped")
    parser.add_argument("--fps", type=float, help="of folders of frames; by default that of the training data")
    parser.add_argument("--overlay", action="store_true", help="also write a video with the box, level and trace")
    parser.add_argument("--reference", metavar="VIDEO", help="a recording in which the same person is calm throughout")
    help = "what to do with footage that is unlike the training footage; by default it gets no score"
    parser.add_argument("--unfamiliar", choices=("withhold", "score"), default="withhold", help=help)
    known = parser.parse_intermixed_args(arguments)
    lightning_zoo.predict(
        known.run,
        *known.videos,
        out=known.out,
        face=known.face,
        fps=known.fps,
        overlay=known.overlay,
        reference=known.reference,
        unfamiliar=known.unfamiliar,
    )


def run_compare(arguments: list[str]) -> None:
    lightning_zoo.compare(*arguments)


def run_report(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="lightning report", description="Write the dashboard and the results tables.", allow_abbrev=False
    )
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN_OR_STUDY")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True)
    parser.add_argument("--metric", metavar="NAME", help="the score to rank by")
    parser.add_argument("--faces", action="store_true", help="include activation maps, which show faces")
    parser.add_argument("--paper-tests", action="store_true", help="add Kruskal-Wallis and Mann-Whitney tests")
    known = parser.parse_intermixed_args(arguments)
    lightning_zoo.report(
        *known.runs, out=known.out, metric=known.metric, faces=known.faces, paper_tests=known.paper_tests
    )


def run_export(arguments: list[str]) -> None:
    parser = _Parser(prog="lightning export", description="Write a trained network as ONNX.")
    parser.add_argument("run", type=Path, metavar="RUN", help=RUN_HELP)
    parser.add_argument("--out", type=Path, metavar="FILE", required=True, help="such as model.onnx")
    known = parser.parse_args(arguments)
    lightning_zoo.export(known.run, out=known.out)


def run_list(arguments: list[str]) -> None:
    _Parser(prog="lightning list", description="Show what there is to run.").parse_args(arguments)
    lightning_zoo.list_methods()
