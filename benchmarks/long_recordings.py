"""Do periodic ratings of long recordings teach where the episodes are? Extra arguments go to `fit`."""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from scipy import ndimage
from sklearn.metrics import average_precision_score

import lightning_zoo

RECORDINGS = {"people": 20, "videos": 1, "seconds": 600, "rated_every": 150, "pain_share": 0.01}
ALARM_LEVEL = 1.5


def main(options: list[str]) -> None:
    data = ["--data.target=SyntheticFaces", *(f"--data.target.{name}={value}" for name, value in RECORDINGS.items())]
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        lightning_zoo.fit("--config=recipes/wsdaor.yaml", *data, "--data.supervision=interval", *options, "--out", run)
        frames = pd.read_csv(run / "predictions.csv")

    pain, alarm = frames["label"] > 0, frames["prediction"] > ALARM_LEVEL
    episodes = frames[pain].groupby(ndimage.label(pain)[0][pain])[["label", "prediction"]].max()
    false_alarms = (~pain[alarm].groupby(ndimage.label(alarm)[0][alarm]).any()).sum()
    precision = average_precision_score(pain, frames["prediction"])
    print(f"Frames in pain: {pain.mean():.2%}; average precision {precision:.3f}")
    print(f"False alarms above {ALARM_LEVEL}: {false_alarms} in {len(frames) / 25 / 60:.0f} minutes")
    print((episodes["prediction"] > ALARM_LEVEL).groupby(episodes["label"]).agg(episodes="size", found="sum"))


if __name__ == "__main__":
    main(sys.argv[1:])
