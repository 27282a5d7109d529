"""How often is the apex found? The manifest's `apex_first` and `apex_last` columns bound each video's true one."""

import argparse
from pathlib import Path

import pandas as pd

from zoo_data.corpora.opening import describe
from zoo_data.faces import CropSettings
from zoo_data.key_frames import find_key_frames
from zoo_data.store.cropped import crop_recordings

TOLERANCE = 3


def main(manifest: Path, size: int) -> None:
    cropped = crop_recordings(describe(manifest).recordings, CropSettings(size))
    found = {each.name: find_key_frames(crops)[2] for each, crops in cropped.crops.items() if crops.has_face.any()}
    truth = pd.read_csv(manifest)
    apex = truth["video"].map(found)  # a video with no face counts as a miss
    for name, slack in {"inside the true apex": 0, f"within {TOLERANCE} frames of it": TOLERANCE}.items():
        hits = apex.between(truth["apex_first"] - slack, truth["apex_last"] + slack)
        print(f"{name}: {hits.sum()} of {len(hits)} videos ({hits.mean():.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a CSV file")
    parser.add_argument("--size", type=int, default=64, help="the crops' side in pixels")
    main(**vars(parser.parse_args()))
