"""`lightning export`."""

import importlib.util
import json
import logging
import warnings
from pathlib import Path

import torch

from lightning_zoo.runs.checkpoint import Trained
from lightning_zoo.scoring.graphs import graph_of
from zoo_data.errors import InputError
from zoo_data.faces.template import TEMPLATE
from zoo_data.files import replacing
from zoo_data.terminal import console, spinner

PREPROCESSING = (
    "Align each face to `landmark_template` (eyes, nose tip and mouth corners as x, y shares of the crop's side, "
    "image-left first) by a similarity transform, and crop `crop_size` pixels square. Give RGB bytes, channels last. "
    "All further scaling is inside the model."
)


def export(run: str | Path, *, out: str | Path) -> Path:
    """Write a run's network as one ONNX file, whose metadata says what goes in and what comes out."""
    out, method = Path(out), Trained.open(Path(run)).method(torch.device("cpu"))
    graph = graph_of(method)
    if not importlib.util.find_spec("onnxscript"):
        raise InputError('Exporting needs the onnx extra. In the project\'s folder, run: pip install ".[onnx]"')
    if out.exists():
        raise InputError(f"{out} exists, and is never overwritten. Name another file with --out.")
    task = method.task
    example = torch.zeros(2, graph.frames, task.crop.size, task.crop.size, 3, dtype=torch.uint8)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with spinner("Exporting"), warnings.catch_warnings(action="ignore"):  # the exporter's internals
        program = torch.onnx.export(
            graph.eval(),
            (example,),
            input_names=["faces"],
            output_names=["scores"],
            dynamic_shapes=({0: "batch"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update(
        method=f"{method.entry.name}: {method.describe()}",
        input=f"uint8 (batch, {graph.frames}, {task.crop.size}, {task.crop.size}, 3): {graph.takes}",
        output=graph.gives,
        preprocessing=PREPROCESSING,
        crop_size=str(task.crop.size),
        detector=task.crop.detector,
        fps=f"{task.fps:g}",
        landmark_template=json.dumps(TEMPLATE.astype(float).round(3).tolist()),
        trained_on_synthetic_faces=json.dumps(task.synthetic),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as draft:
        draft.write_bytes(program.model_proto.SerializeToString())
    console().print(f"Wrote {out}. Its metadata describes the input and the output.")
    return out
