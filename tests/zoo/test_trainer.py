"""Every method under a stock Trainer, with stock callbacks and loggers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import torchmetrics
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, WeightAveraging
from lightning.pytorch.loggers import CSVLogger

import lightning_zoo as zoo
from lightning_zoo.methods.base import Method
from lightning_zoo.registry import METHODS
from zoo.studies import edit, lightning, table
from zoo_data import ActionUnitDataModule, BagDataModule, FaceCropDataModule
from zoo_data.video import read_frames

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
WITH_TRAINER, WITH_FUNCTIONS = re.findall(r"```python\n(.*?)```", MANUAL, re.S)
SMALL = {"size": 32, "steps_per_epoch": 2}
# Neither a download nor a long search.
QUICK = {
    "action_units": {"backbone": "resnet7", "freeze": 0},
    "face_svm": {"backbone": "resnet7", "weights": "random", "c": 1, "gamma": 0.01},
    "triplet": {"c": 1, "gamma": 0.01},
    "bormir": {"penalty": 50, "score_smoothing": 0.3, "rounds": 2},
    "midorf": {"penalty": 10, "iterations": 5},
    "milboost": {"rounds": 8},
    "plsa": {"words": 8, "flow_iterations": 5},
    "slpp_mksvm": {"neighbours": 5, "dimensions": 5, "c": 1},
}


def trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(**{"max_epochs": 2, "accelerator": "cpu", **quiet, **options})


@pytest.fixture
def corpora(ward, clinic, coded):
    return {BagDataModule: ward, FaceCropDataModule: clinic, ActionUnitDataModule: coded}


def data_for(name, corpora, **options):
    kind = METHODS.named(name).task_type.data_module
    return kind(target=str(corpora[kind]), **SMALL, **options)


def frames_of(video):
    return np.array([frame.image[..., ::-1] for frame in read_frames(video)])


@pytest.mark.parametrize("name", METHODS.all())
def test_the_manuals_example_runs_for_every_method(name, corpora):
    method = METHODS.named(name)
    kind, monitor = method.task_type.data_module, f"val/{method.monitors[0]}"
    example = WITH_TRAINER.replace("BagDataModule", kind.__name__).replace("val/macro_mae", monitor)
    example = example.replace('"ward.csv"', f"{str(corpora[kind])!r}, **SMALL")
    if name != "wsdaor":
        example = example.replace('"wsdaor", lr=0.003', f"{name!r}, **{QUICK.get(name, {})}")
    exec(example, ran := {"SMALL": SMALL})

    (scores,), rows, manifest = ran["scores"], pd.concat(ran["tables"]), table(corpora[kind])
    assert any(isinstance(part, torchmetrics.Metric) for part in ran["model"].modules())
    assert scores and all(name.startswith("test/") for name in scores)
    assert monitor in table("lightning_logs/version_0/metrics.csv")
    video = manifest.set_index("video", drop=False).loc[rows["video"].iloc[0]]
    path, column = corpora[kind].with_name(video["video"]), "score" if "score" in rows else "prediction"
    assert lightning("predict", "mine.ckpt", corpora[kind], "--unfamiliar=score", "--out=scores").status == 0
    # A Trainer's checkpoint, opened in three ways.
    loaded, fresh = method.load_from_checkpoint("mine.ckpt"), zoo.create(name, **QUICK.get(name, {}))
    for model, saved in [(zoo.load("mine.ckpt"), None), (loaded, None), (fresh, "mine.ckpt")]:
        again = pd.concat(trainer().predict(model, data_for(name, corpora), ckpt_path=saved))
        np.testing.assert_allclose(again[column], rows[column], atol=1e-5)
    assert trainer().validate(loaded, data_for(name, corpora), verbose=False)[0][monitor] == pytest.approx(
        loaded.record.validation.score, abs=1e-5
    )
    options = {"face": "cropped", "unfamiliar": "score"}
    from_frames = ran["model"].predict_frames(iter(frames_of(path)), 25, task=video.get("task", ""), **options)
    video.to_frame().T.assign(video=path).drop(columns="frame_labels", errors="ignore").to_csv("one.csv", index=False)
    from_file = zoo.predict("mine.ckpt", "one.csv", **options)
    pd.testing.assert_frame_equal(from_frames.select_dtypes("number"), from_file.select_dtypes("number"), atol=1e-4)


def test_the_manuals_functions(own_ward):
    frames = frames_of(own_ward.with_name("w4_0.mp4"))
    example = WITH_FUNCTIONS.replace("ward.csv", own_ward.as_posix()).replace("fps=25", 'fps=25, face="cropped"')
    exec(example, ran := {"zoo": zoo, "frames": frames})
    assert ran["run"] == Path("runs/mine").absolute() and ran["rows"]["prediction"].count() == len(frames)


def test_the_trainer_and_the_command_give_the_same_scores(ward):
    run = zoo.fit("recipes/mir.yaml", target=ward, size=32, window=16, wandb="disabled", out="run")
    model, data = zoo.create("mir"), BagDataModule(target=ward, size=32, window=16)
    (own := trainer(max_epochs=None)).fit(model, data)
    stored = json.loads((run / "metrics.json").read_bytes())
    assert own.global_step == 1 and own.callback_metrics["val/macro_mae"] == pytest.approx(
        stored["validation"]["score"]
    )
    expected = {
        f"test/{key}/{name}": value for key in ("frames", "bags") for name, value in stored[key]["pooled"].items()
    }
    assert own.test(model, data, verbose=False)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["wsdaor", "triplet", "mir"])
def test_a_stock_checkpoint_callback_keeps_a_model_that_scores_and_resumes(name, corpora):
    def fit(epochs, **resuming):
        model = zoo.create(name, **QUICK.get(name, {}))
        best = ModelCheckpoint("kept", monitor=f"val/{model.monitors[0]}", save_last=True)
        own = trainer(max_epochs=epochs, callbacks=[best], logger=CSVLogger("logs"))
        own.fit(model, data := data_for(name, corpora), **resuming)
        return own, own.test(model, data, ckpt_path="best", verbose=False)

    first, scores = fit(1)
    best = first.checkpoint_callback.best_model_path
    assert trainer().test(zoo.load(best), data_for(name, corpora), verbose=False)[0] == pytest.approx(
        scores[0], nan_ok=True
    )
    assert fit(2, ckpt_path=best)[0].global_step == (4 if name != "mir" else 2)


@pytest.fixture(scope="module")
def network(ward):
    model = zoo.create("wsdaor", backbone="i3d")
    trainer(enable_checkpointing=False).fit(model, BagDataModule(target=ward, window=16, **SMALL))
    return model


def test_a_trainer_cannot_test_people_whom_the_model_has_seen(network, ward, own_ward):
    with pytest.raises(zoo.InputError, match=r"w0, w1, w2, w3 would be held out for testing.*leak"):
        trainer().test(network, BagDataModule(target=ward, test="all"))
    edit(own_ward, lambda rows: rows.assign(subject="other " + rows["subject"]))
    with pytest.raises(zoo.InputError, match="same footage"):
        trainer().test(network, BagDataModule(target=own_ward, test=["other w0"]))


def test_a_trainer_refuses_a_source_with_a_test_person(ward):
    with pytest.raises(zoo.InputError, match=r"w3 would be held out.*in the source"):
        trainer().fit(zoo.create("wsdaor"), BagDataModule(target=ward, source=ward, **SMALL))


def test_a_trained_model_does_not_train_on_with_another_split(network, ward):
    with pytest.raises(zoo.InputError, match="data has changed"):
        trainer().fit(network, BagDataModule(target=ward, window=16, test=["w0"], **SMALL))


def test_misuse_is_named(network, ward):
    data = BagDataModule(target=ward, **SMALL)
    with pytest.raises(zoo.InputError, match=r"dynamics needs zoo_data.FaceCropDataModule"):
        trainer().fit(zoo.create("dynamics"), data)
    with pytest.raises(zoo.InputError, match="not trained"):
        trainer().test(zoo.create("mir"), data)
    with pytest.raises(zoo.InputError, match=r"Give the Trainer a zoo_data.BagDataModule"):
        trainer().test(network, [1])
    with pytest.raises(zoo.InputError, match=r"takes uint8 crops \(clips, frames, 32, 32, 3\)"):
        network(torch.rand(1, 3, 16, 32, 32))


def test_a_network_has_a_forward(network, ward):
    frames = frames_of(ward.with_name("w4_0.mp4"))[:16]
    expected = network.predict_frames(frames, 25, face="cropped", unfamiliar="score")["prediction"]
    with network.evaluating():
        levels = network(torch.from_numpy(frames)[None])
    np.testing.assert_allclose(levels[0], expected, atol=0.05)  # the crop store rounds as a JPEG does


def test_a_datamodule_serves_a_module_of_ones_own(ward):
    class Own(LightningModule):
        def __init__(self):
            super().__init__()
            self.level = torch.nn.Parameter(torch.zeros(()))

        def training_step(self, batch, batch_idx):
            return (self.level - batch.target.bags.labels).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    trainer().fit(own := Own(), BagDataModule(target=ward, **SMALL))
    assert own.level > 0
    (alone := BagDataModule(target=ward, **SMALL)).setup("fit")
    assert next(iter(alone.train_dataloader())).target.frames.shape == (2, 64, 32, 32, 3)


SEVERAL = """
import json, sys, warnings
from lightning import Trainer
import lightning_zoo as zoo

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, (options, target) in json.loads(sys.argv[2]).items():
        model = zoo.create(name, **options)
        data = model.task_type.data_module(target=target, size=32, steps_per_epoch=2)
        quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
        trainer = Trainer(max_epochs=2, accelerator="cpu", devices=2, strategy=sys.argv[1], **quiet)
        trainer.fit(model, data)
        trainer.save_checkpoint(f"{name}.ckpt")
        (scores,) = trainer.test(model, data, verbose=False)
        if trainer.is_global_zero:
            open(f"{name}.json", "w").write(json.dumps(scores))
"""


@pytest.mark.parametrize(("strategy", "names"), [("ddp", list(METHODS.all())), ("ddp_spawn", ["wsdaor"])])
def test_two_processes_score_as_one_does(strategy, names, corpora):
    Path("script.py").write_text(SEVERAL)
    jobs = {name: (QUICK.get(name, {}), str(corpora[METHODS.named(name).task_type.data_module])) for name in names}
    done = subprocess.run([sys.executable, "script.py", strategy, json.dumps(jobs)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    for name in names:
        (alone,) = trainer().test(zoo.load(f"{name}.ckpt"), data_for(name, corpora), verbose=False)
        assert json.loads(Path(f"{name}.json").read_bytes()) == pytest.approx(alone, abs=1e-4, nan_ok=True)


def test_the_bases_are_few_and_shallow():
    between = [
        [base for base in method.__mro__[1:] if issubclass(base, Method)][:-1] for method in METHODS.all().values()
    ]
    assert max(map(len, between)) <= 2 and len({base for own in between for base in own}) < 8


def test_a_stock_callback_meets_a_model_that_is_built(corpora):
    model, averaging = zoo.create("wsdaor", **QUICK.get("wsdaor", {})), WeightAveraging()
    trainer(max_epochs=1, callbacks=[averaging]).fit(model, data_for("wsdaor", corpora))
    assert len(list(averaging._average_model.parameters())) == len(list(model.parameters())) > 0


def test_mistakes_under_a_trainer_are_named_and_leave_nothing_half_done(corpora):
    with pytest.raises(zoo.InputError, match="not trained"):
        trainer().validate(zoo.create("mir"), data_for("mir", corpora))
    (first := trainer(max_epochs=1)).fit(zoo.create("wsdaor", backbone="hog"), data_for("wsdaor", corpora))
    first.save_checkpoint("hog.ckpt")
    with pytest.raises(zoo.InputError, match="holds a wsdaor model"):
        trainer().test(zoo.create("mir"), data_for("mir", corpora), ckpt_path="hog.ckpt")
    model, data = zoo.create("wsdaor", backbone="resnet7", init_from="hog.ckpt"), data_for("wsdaor", corpora)
    for _ in range(2):
        with pytest.raises(zoo.InputError, match="another backbone"):
            trainer(max_epochs=1).fit(model, data)


@pytest.mark.parametrize("option", [{"balance": 5}, {"batch_size": 0}, {"label_means": "mean"}, {"val": "w1"}])
def test_a_data_modules_keywords_are_checked(option):
    with pytest.raises(zoo.InputError, match=f"{next(iter(option))} cannot be"):
        BagDataModule(**option)
