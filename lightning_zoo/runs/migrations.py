"""Checkpoints of earlier formats, changed in memory into the present one."""

import math
from typing import Any

import torch
from torch import Tensor

State = dict[str, Tensor]
# Format 1 did not measure these. They are typical of runs that do, as shares of the highest level.
LOOKS_ERROR, NOISE, CALM_SHARE = 0.2, 0.07, 0.75


def from_format_1(checkpoint: dict[str, Any]) -> None:
    record, weights = checkpoint["lightning_zoo"], checkpoint["state_dict"]
    score = float(checkpoint.pop("score"))
    record |= {"format": 2, "validation": {"score": score if math.isfinite(score) else None}, "row_order": True}
    if "tasks" in record["task"]:
        record["task"]["posed_tasks"] = record["task"].pop("tasks")
    if record["arguments"].get("backbone") == "vgg8":
        record["arguments"]["backbone"] = "vgg8_dense"
    weights["familiarity._extra_state"] = {}  # it did not record what its footage was like
    state = weights["_extra_state"] = {"solution": {}, "setting": ""} | weights.get("_extra_state", {})
    if isinstance(state["setting"], dict):
        state["setting"] = ", ".join(f"{name} {value}" for name, value in state["setting"].items())
    if record["method"] == "dynamics":
        state["setting"] = "optical flow"
    if record["method"] in ("dynamics", "face_svm"):
        weights["placeholder"] = torch.zeros(())
    # Methods without gradients had two other ways to find the calm face. Their scorers serve the present one.
    encoding = state.get("encoding", {})
    if "calm_scorer" in encoding:
        scorer, highest = encoding.pop("calm_scorer"), encoding.pop("highest_level")
        encoding |= _calm(scorer[:-1], encoding.pop("change_per_level"), scorer, LOOKS_ERROR * highest, highest)
    elif "riser" in encoding:
        top = record["task"]["scale"]["levels"] - 1
        state["encoding"], state["solution"] = _refmil(encoding, state["solution"], top)


def _refmil(old: State, solution: State, top: int) -> tuple[State, State]:
    """Its looks were read from all gradient histograms, so they become one more of their components."""
    edges, slopes = old["edges"].shape[1], solution["coefficients"][:-1]
    parts = {"hog": torch.column_stack([old["edges"], old["looks"][:-1]])}
    parts |= {"flow": old["flow"]} if "flow" in old else {}
    rise = torch.cat([slopes[:edges], torch.zeros(1), slopes[edges:]])
    looks = torch.cat([torch.eye(len(rise))[edges], old["looks"][-1:]])
    encoding = _calm(rise, rise / (rise @ rise + 1e-9), looks, old["looks_error"], old["highest"])
    for kind, axes in parts.items():
        plain = {"own_landmarks": torch.tensor(False), "network": torch.zeros(0, dtype=torch.uint8)}
        plain |= {"mean": torch.zeros(len(axes)), "spread": torch.ones(len(axes)), "axes": axes.float()}
        encoding |= {f"{kind}.{name}": tensor for name, tensor in plain.items()}
    # The intercept sank a calm face below 0, clear of the noise. The read-out does that now.
    offset = -float(solution["coefficients"][-1])
    readout = torch.tensor([[offset, offset + top], [0, top]])
    coefficients = torch.cat([rise, torch.zeros(len(rise) + 1)])
    return encoding, {"coefficients": coefficients, "readout": readout, "ranges": solution["ranges"] + offset}


def _calm(rise: Tensor, change: Tensor, looks: Tensor, looks_error: Tensor, highest: Tensor) -> State:
    arrays = {"rise": rise, "change_per_level": change, "looks": looks, "looks_error": looks_error.clamp(min=1e-3)}
    arrays |= {"noise": NOISE * highest, "calm_share": torch.tensor(CALM_SHARE), "highest": highest}
    return {f"calm.{name}": tensor.float() for name, tensor in arrays.items()}
