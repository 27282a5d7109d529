"""Draw synthetic-faces.jpg and synthetic-tasks.jpg: python docs/images/draw_synthetic_faces.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from zoo_data.corpora import SyntheticFaces
from zoo_data.corpora.synthetic.camera import STUDIO, WARD, film
from zoo_data.corpora.synthetic.motion import UNITS, pain_levels
from zoo_data.corpora.synthetic.people import Person
from zoo_data.corpora.synthetic.posing import TASKS

SIZE = 224
ROWS = [
    ("Source: studio", STUDIO, 0),
    ("Source: studio", STUDIO, 2),
    ("Target: ward", WARD, 12),
    ("Target: ward", WARD, 4),
]
PAIN = [
    {},
    {4: 1},
    {4: 1, 7: 1},
    {4: 1, 6: 1, 7: 1, 9: 1},
    {4: 2, 6: 2, 7: 1, 9: 1, 10: 1, 25: 1},
    {4: 3, 6: 3, 7: 3, 9: 2, 10: 2, 20: 4, 25: 3, 43: 1},
]
DISTRACTORS = {"Smile": {12: 4, 25: 3}, "Speech": {25: 3, 26: 2}, "Raised brows": {1: 3, 2: 3, 5: 2}}


def draw_pain() -> None:
    mixes = [*PAIN, *DISTRACTORS.values()]
    units = np.array([[mix.get(unit, 0) for unit in UNITS] for mix in mixes], np.float32)
    titles = [f"Level {level:.0f}" for level in pain_levels(units[: len(PAIN)])]
    titles += [f"{name} (0)" for name in DISTRACTORS]
    rows = []
    for name, room, seed in ROWS:
        rng = np.random.default_rng(seed)
        rows.append((name, list(film(rng, room, Person.random(rng), units, SIZE))))
    save("synthetic-faces.jpg", titles, rows, inches=(12, 5.5))


def draw_tasks() -> None:
    recordings = SyntheticFaces("tasks", people=6).describe().recordings
    rows = []
    for severity in (0, 3):
        videos = [each.footage for each in recordings if each.footage.severity == severity][: len(TASKS)]
        apexes = [list(video.crops(SIZE))[video.apex()[-1]] for video in videos]
        rows.append((f"Severity {severity}", [next(videos[0].crops(SIZE)), *apexes]))
    save("synthetic-tasks.jpg", ["at rest", *TASKS], rows, inches=(8, 2.85))


def save(file: str, titles: list[str], rows: list[tuple[str, list[np.ndarray]]], inches: tuple[float, float]) -> None:
    figure, axes = plt.subplots(len(rows), len(titles), figsize=inches, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)
    for row, (name, crops) in zip(axes, rows, strict=True):
        for axis, crop in zip(row, crops, strict=True):
            axis.imshow(crop)
            axis.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(name, fontsize=10)
    for axis, title in zip(axes[0], titles, strict=True):
        axis.set_title(title, fontsize=10)
    figure.savefig(Path(__file__).with_name(file), dpi=140, pil_kwargs={"quality": 86})


if __name__ == "__main__":
    draw_pain()
    draw_tasks()
