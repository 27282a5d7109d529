"""A figure as a PNG file, whole or not at all."""

from pathlib import Path

from matplotlib.figure import Figure

from zoo_data.system.files import replacing


def save_figure(figure: Figure, path: Path, dpi: float) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=dpi)
