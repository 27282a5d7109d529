"""How much do the movement measures change when a manifest's videos are mirrored, halved in size or halved in rate?"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from zoo_data.corpora.opening import open_corpus
from zoo_data.corpus import Recording
from zoo_data.faces import CropSettings
from zoo_data.movement.measures import measure_movement
from zoo_data.store.cropped import crop_recordings
from zoo_data.store.crops import Crops
from zoo_data.video.lossless import write_lossless
from zoo_data.video.timeline import frame_rate

# What is done to each picture, and every how-manieth is kept.
CHANGES: dict[str, tuple[Callable[[np.ndarray], np.ndarray], int]] = {
    "mirrored": (np.fliplr, 1),
    "half_size": (lambda picture: cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 1),
    "half_rate": (np.asarray, 2),
}


def cropped(recording: Recording) -> Crops:
    return crop_recordings((recording,), CropSettings(64)).crops[recording]


def measured(recording: Recording, change: str | None = None) -> dict[str, float]:
    crops = cropped(recording)
    if change is None:
        return measure_movement(crops).measures
    assert crops.origin
    alter, step = CHANGES[change]
    frames = (alter(picture)[..., ::-1] for number, picture in enumerate(crops.origin.pictures()) if not number % step)
    with tempfile.TemporaryDirectory() as folder:
        footage = write_lossless(frames, (frame_rate(crops.times) or 1) / step, Path(folder))
        return measured(replace(recording, footage=footage))


def main(manifest: Path, changes: list[str], last: int) -> None:
    recordings = open_corpus(manifest).describe_stills(()).recordings[-last:]
    before = pd.DataFrame(map(measured, recordings))
    for change in changes:
        after = pd.DataFrame(measured(recording, change) for recording in recordings)
        both = before.notna() & after.notna()
        moved = (100 * (after - before).abs() / before).fillna(0)[both]
        columns = {
            "videos": both.sum(),
            "usual value": before.median(),
            "change of the mean, %": 100 * (after[both].mean() / before[both].mean() - 1),
            "median change, %": moved.median(),
            "videos under 10 %": (moved < 10).sum(),
            "median change, units": (after - before).abs().median(),
        }
        print(f"\n{change}\n{pd.DataFrame(columns).round(2).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a CSV file")
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--last", type=int, default=0, help="use only so many videos, from the end")
    main(**vars(parser.parse_args()))
