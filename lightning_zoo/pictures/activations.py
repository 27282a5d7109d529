"""Where in a face the network's last picture-shaped layer responds."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from lightning_zoo.pictures.plots import save_figure
from zoo_data.batch import Clips
from zoo_data.labels.stills import Stills
from zoo_data.labels.videos import by_person
from zoo_data.system.terminal import progress_bar

SMALLEST_MAP, MOST_RECORDINGS = 4, 8


def write_activation_maps(method: Any, recordings: Sequence[Stills], folder: Path) -> None:
    """One picture for each person, with the middle still of each of their recordings."""
    folder.mkdir(exist_ok=True)
    with progress_bar() as bar:
        for number, own in enumerate(bar.track(by_person(recordings), description="Drawing activation maps"), 1):
            own = own[:MOST_RECORDINGS]
            pictures = np.concatenate([stills.pictures(stills.frames[[len(stills) // 2]]) for stills in own])
            figure = Figure(figsize=(max(1.9 * len(own), 3), 2.5), layout="constrained")
            figure.suptitle(own[0].subject, parse_math=False)
            panels = figure.subplots(1, len(own), squeeze=False)[0]
            for axes, stills, picture, heat in zip(panels, own, pictures[:, 0], _maps(method, pictures), strict=True):
                heat = cv2.resize(heat, picture.shape[:2], interpolation=cv2.INTER_CUBIC)
                axes.imshow(picture.mean(axis=2), cmap="gray", interpolation="bicubic")
                axes.imshow(heat, cmap="inferno", alpha=0.5, interpolation="bicubic")
                axes.set_title(stills.posed_task, parse_math=False, fontsize="small")
                axes.set_axis_off()
            save_figure(figure, folder / f"person-{number:03}.png", 100)


@torch.no_grad()
def _maps(method: Any, pictures: np.ndarray) -> np.ndarray:
    """Mean strength over the channels. With a neutral frame, that of the change from it."""
    last: list[Tensor] = []

    def keep(layer: Any, inputs: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.ndim == 4 and output.shape[2] == output.shape[3] >= SMALLEST_MAP:
            last[:] = [output]

    with ExitStack() as hooks:
        for layer in method.backbone.modules():
            hooks.enter_context(layer.register_forward_hook(keep))
        method.embed(Clips.of(torch.from_numpy(pictures)).to(method.device))
    maps = last[0].float().unflatten(0, pictures.shape[:2])
    return (maps[:, 0] - maps[:, 1:].sum(dim=1)).abs().mean(dim=1).cpu().numpy()
