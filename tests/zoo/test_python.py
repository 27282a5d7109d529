"""The commands as functions, and what notebooks do to the registry."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torchmetrics import MeanAbsoluteError, PearsonCorrCoef

import lightning_zoo as zoo
from lightning_zoo.evaluation.metrics import scores
from lightning_zoo.features.dynamics import summarise
from zoo.studies import lightning, refusal, refused_fit
from zoo_data.corpora import Manifest, SyntheticFaces
from zoo_data.faces import CropSettings, crop_footage
from zoo_data.key_frames import find_key_frames
from zoo_data.scale import Scale
from zoo_data.store.cropped import crop_recordings

QUICK = {"size": 32, "window": 16, "wandb": "disabled", "sharpness": 5, "penalty": 0.1}


def test_every_command_takes_keywords(ward, inline_jobs):
    run = zoo.fit("recipes/mir.yaml", target=ward, seed=3, model={"balance": 0.5}, test=["w5"], out="run", **QUICK)
    config = yaml.safe_load((run / "config.yaml").read_bytes())
    assert (config["seed_everything"], config["data"]["test"]) == (3, ["w5"])
    assert config["model"]["init_args"] | {"balance": 0.5, "penalty": 0.1} == config["model"]["init_args"]
    assert zoo.test(run, target=ward, test=["w5"], out="tested")["people"] == 1
    assert zoo.test(run=run, out="again")["frames"] == zoo.test(run, "--out", "once more")["frames"]
    videos = [ward.with_name(f"w5_{number}.mp4") for number in (0, 1)]
    rows = zoo.predict(run, videos, face="cropped")
    assert rows["video"].nunique() == 2 and rows.equals(zoo.predict(run, *videos, "--face", "cropped"))
    study = zoo.compare(["recipes/mir.yaml"], target=Manifest(ward), folds="split", out="study", **QUICK)
    assert zoo.report([study], out="report", metric="mae")["ranked_by"].iloc[0] == "mae"
    assert list(zoo.prepare(ward, size=32, out="sheets").glob("*.png"))


def test_a_reader_as_an_object_keeps_its_options():
    run = zoo.fit(model="mir", target=SyntheticFaces(people=5, videos=1, seconds=2), out="run", **QUICK)
    assert yaml.safe_load((run / "config.yaml").read_bytes())["data"]["target"]["init_args"]["people"] == 5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: zoo.fit("recipes/mir.yaml", balance=0.5), "balance is an option of data and model"),
        (lambda: zoo.fit("recipes/mir.yaml", tagret="ward.csv"), "no option --tagret"),
        (lambda: zoo.fit("recipes/mir.yaml", callbacks=[torch.nn.ReLU()]), "cannot hold a ReLU"),
        (lambda: zoo.predict("run", "a.mp4", unfamiliar="always"), "'withhold' or 'score'"),
        (lambda: zoo.predict("run", "a.mp4", overlya=True), "Did you mean --overlay?"),
        (lambda: zoo.predict("run", "a.mp4", fps=0), "--fps cannot be 0"),
        (lambda: zoo.report("run"), "argument: 'out'"),
        (lambda: zoo.create("mir", lr=0.1), "no option lr"),
        (lambda: zoo.create("face_svm", lr=0.1), "no option lr"),
        (lambda: zoo.create("wsdaor", lr=-1), "greater than 0"),
        (lambda: zoo.create("wsdoar"), "Choose one of"),
    ],
)
def test_bad_keywords_are_named(call, words):
    with pytest.raises(zoo.InputError) as raised:
        call()
    assert words in str(raised.value)


def test_an_option_of_another_method_is_named_as_such(tmp_path):
    assert "wsdaor, but not of mir" in refused_fit(tmp_path / "a", "--model.variance=1", recipe="recipes/mir.yaml")
    assert "but not of dynamics" in refusal("fit", "recipes/dynamics.yaml", "--data.window", 8)


def test_a_source_that_a_method_does_not_use_is_mentioned(ward, studio, inline_jobs):
    options = ("recipes/refmil.yaml", "--data.target", ward, "--data.source", studio, "--size=32", "--wandb=disabled")
    assert "--data.source is ignored" in lightning("fit", *options).out
    assert "--data.source is ignored" in lightning("compare", *options, "--folds=split", "--out=study").out


@pytest.mark.parametrize("command", ["test", "predict", "compare", "report", "export", "list"])
def test_help_and_usage_errors_need_no_torch(command):
    script = (
        "import atexit, sys; from lightning_zoo.cli import main; atexit.register(lambda: print('torch' in sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", f"{script}; main(['{command}', '-h'])"], capture_output=True, text=True
    )
    assert done.stdout.startswith(f"usage: lightning {command}") and done.stdout.endswith("False\n")


@pytest.mark.parametrize(
    ("frames", "fps", "words"),
    [
        ([], 25, "no frames"),
        (np.zeros((2, 32, 32, 3)), 25, "Frame 0 is float64"),
        (np.zeros((32, 32, 3), np.uint8), 25, "Frame 0 is uint8 (32, 3)"),
        ([np.zeros((side, 32, 3), np.uint8) for side in (32, 40)], 25, "Frame 1 is uint8 (40, 32, 3)"),
        (np.zeros((2, 32, 32, 3), np.uint8), 0, "cannot be 0"),
    ],
)
def test_bad_frames_are_named(run, frames, fps, words):
    with pytest.raises(zoo.InputError) as raised:
        zoo.load(run).predict_frames(frames, fps)
    assert words in str(raised.value)


def test_movement_is_measured_in_what_crop_footage_gives(clinic):
    recording, settings = Manifest(clinic).describe().recordings[0], CropSettings(32)
    stored = crop_recordings((recording,), settings).crops[recording]
    assert summarise(crop_footage(recording.footage, "cropped", settings)) == pytest.approx(
        summarise(stored), nan_ok=True
    )
    crops = list(crop_footage(recording.footage, "cropped", settings))
    assert find_key_frames(crops).tolist() == find_key_frames(stored).tolist()


def test_icc_is_a_metric_that_adds_up_over_batches():
    labels = torch.arange(40.0) % 6
    predictions = 0.7 * labels + torch.randn(40, generator=torch.Generator().manual_seed(0)) + 1
    metrics = {"icc31": zoo.ICC(), "icc11": zoo.ICC("1,1"), "pcc": PearsonCorrCoef(), "mae": MeanAbsoluteError()}
    expected = scores(labels.double().numpy(), predictions.double().numpy(), Scale(0, 5, 6))
    for name, metric in metrics.items():
        for batch in zip(predictions.split(7), labels.split(7), strict=True):
            metric(*batch)
        assert metric.compute().item() == pytest.approx(expected[name], abs=1e-5)
    assert zoo.ICC()(predictions, torch.ones(40)).isnan()


CELL = """
from lightning_zoo import register
from lightning_zoo.methods.pain.mir import MIR
from zoo_data.corpora import Manifest

@register("mine", paper=PAPER, supervision=("window",))
class Mine(MIR):
    pass

class MyLab(Manifest):
    pass
"""
NOTEBOOK = """
import sys
import lightning_zoo as zoo
from lightning_zoo.registry import METHODS

del __file__
for PAPER in ("first", "second"):
    exec(CELL)
    zoo.fit(model="mine", target="MyLab", **{"data.target.path": sys.argv[1]}, size=32, penalty=1, wandb="disabled")
    assert zoo.create("mine").entry.paper == PAPER and type(zoo.create("mine")) is Mine

import imported_first
zoo.load_plugins("imported_first.py", "named_first.py")
import named_first
assert METHODS.named("a") is imported_first.Mine and METHODS.named("b") is named_first.Mine
zoo.list_methods()
"""


def test_a_definition_may_run_twice(ward):
    for file, name in {"imported_first": "a", "named_first": "b"}.items():
        Path(f"{file}.py").write_text(CELL.replace("PAPER", "''").replace("mine", name).replace("MyLab", name.upper()))
    Path("notebook.py").write_text(f"CELL = {CELL!r}\n{NOTEBOOK}")
    done = subprocess.run([sys.executable, "notebook.py", ward], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
