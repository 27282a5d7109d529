"""A trained network as one ONNX file, from face crops to scores."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from zoo_data.batch import Clips
from zoo_data.errors import InputError
from zoo_data.faces.template import TEMPLATE
from zoo_data.system.files import replacing
from zoo_data.system.terminal import console, spinner

PREPROCESSING = (
    "Align each face to `landmark_template` (eyes, nose tip and mouth corners as x, y shares of the crop's side, "
    "image-left first) by a similarity transform, and crop `crop_size` pixels square. Give RGB bytes, channels last. "
    "All further scaling is inside the model."
)


class _Graph(nn.Module):
    """Tracing fails on a LightningModule without a Trainer."""

    def __init__(self, method: Any) -> None:
        super().__init__()
        self.parts, self.score, self.outputs = nn.ModuleList(method.children()), method.score, method.task.outputs

    def forward(self, faces: Tensor) -> Tensor:
        return self.outputs(self.score(Clips.of(faces)))


def write_onnx(method: Any, out: Path) -> Path:
    if not method.reads_pixels:
        raise InputError(
            f"This {method.entry.name} run is not a neural network on pixels, so one file cannot hold it. Score with "
            "lightning predict, or train a network with a --model.backbone on pixels."
        )
    if not find_spec("onnxscript"):
        raise InputError('Exporting needs the onnx extra. In the project\'s folder, run: pip install ".[onnx]"')
    if out.exists():
        raise InputError(f"{out} exists, and is never overwritten. Name another file with --out.")
    task, graph = method.task, _Graph(method).eval()
    (frames, words), size = task.network_input(), task.crop.size
    graph(example := torch.zeros(2, frames, size, size, 3, dtype=torch.uint8))  # the exporter would bury a refusal
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with spinner("Exporting"), warnings.catch_warnings(action="ignore"):  # the exporter's internals
        program = torch.onnx.export(
            graph,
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
        input=f"uint8 (batch, {frames}, {size}, {size}, 3): {words}",
        output=task.network_output(),
        preprocessing=PREPROCESSING,
        crop_size=str(size),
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
