"""After validation has chosen, its people train too."""

import signal

import pytest

import lightning_zoo
from lightning_zoo.methods.gradient import GradientMethod
from lightning_zoo.methods.pain.bormir import BORMIR
from lightning_zoo.methods.pain.eigenimage import Eigenimage
from lightning_zoo.methods.pain.milboost import MILBoost
from lightning_zoo.methods.pain.mir import MIR
from zoo.clinics import fit_stills, stills_arguments
from zoo.processes import Command, before_writing, kill, needs_linux
from zoo.studies import (
    checkpoint,
    fit,
    fit_arguments,
    lightning_process,
    metrics,
    recipe_of,
    refusal,
    same_weights,
    table,
)
from zoo_data.sampling.bags import BagSampler

MIR_RECIPE = "recipes/mir.yaml"
ONE_SETTING = ("--model.sharpness", "[5]", "--model.penalty", "[0.1]")
FINAL = ("--data.test", "none")
EVERYONE = [f"w{number}" for number in range(6)]
# The latest epoch is the best, whatever the tiny network has learnt.
IMPROVING = """
from lightning_zoo.methods.pain.wsdaor import WSDAOR

WSDAOR.validation_scores = lambda self, rows: dict.fromkeys(self.monitors, 1 / self.global_step)
"""

NAMELESS = """
import numpy as np
from lightning_zoo import register
from lightning_zoo.methods.solved import SolvedMethod

@register("nameless", paper="none", supervision=("frame",))
class Nameless(SolvedMethod):
    def solutions(self, examples):
        return (({}, {"level": np.array(level)}) for level in (0.0, 2.0, 0.0))

    def score(self, solution, features):
        return np.full(len(features), solution["level"])
"""


def trained_on(run):
    return list(checkpoint(run)["lightning_zoo"]["trained_on"])


def test_a_solved_method_ends_on_training_and_validation_people(ward, tmp_path, monkeypatch):
    options = ("--data.target", ward, *ONE_SETTING, "--data.scale", "0:5")
    run = fit(tmp_path / "run", *options, recipe=MIR_RECIPE)
    assert trained_on(run) == ["w0", "w1", "w2", "w3"]
    assert "w3" in refusal("test", run, "--data.test", "[w3]")

    monkeypatch.setattr(MIR, "_solve_again", keep_the_first_solution(lambda videos: videos))
    assert same_weights(run, fit(tmp_path / "everyone", *options, recipe=MIR_RECIPE))
    monkeypatch.setattr(MIR, "_solve_again", keep_the_first_solution(lambda own: [v for v in own if v.subject != "w3"]))
    before = fit(tmp_path / "before", *options, recipe=MIR_RECIPE)
    assert not table(run / "predictions.csv")["prediction"].equals(table(before / "predictions.csv")["prediction"])

    # The validation score is that of a solution that has not seen w3.
    method, data = lightning_zoo.load(before), recipe_of("--config", run / "config.yaml").datamodule
    data.prepare(method)
    honest = method.validation_scores(method.validation_rows(data.val_set))["macro_mae"]
    assert metrics(run)["validation"]["score"] == pytest.approx(honest)


def keep_the_first_solution(among):
    def refit(self, videos, *chosen):
        self.encoding = self.encoder.fit(among(videos))
        _, self.solution = next(self.solutions(self._examples(among(videos))))

    return refit


@pytest.mark.parametrize(
    ("method", "options"),
    [(MIR, ()), (Eigenimage, ()), (BORMIR, ("--model.rounds", 2)), (MILBoost, ("--model.rounds", 8))],
)
def test_only_the_chosen_setting_is_solved_again(ward, tmp_path, monkeypatch, method, options):
    solutions, calls = method.solutions, []

    def watched(self, examples):
        found = list(solutions(self, examples))
        calls.append(({example.video.subject for example in examples}, [setting for setting, _ in found]))
        return iter(found)

    monkeypatch.setattr(method, "solutions", watched)
    run = fit(tmp_path / "run", "--data.target", ward, *options, recipe=f"recipes/{method.entry.name}.yaml")
    (first, tried), (second, again) = calls
    chosen = checkpoint(run)["state_dict"]["_extra_state"]["setting"]
    assert second - first == {"w3"} and len(tried) > 1
    # Boosting passes through its earlier rounds anyway.
    again = again[-1:] if method is MILBoost else again
    assert [", ".join(f"{name} {value}" for name, value in setting.items()) for setting in again] == [chosen]


@needs_linux
def test_a_solved_run_that_is_killed_keeps_its_honest_score(ward, tmp_path):
    options = ("--data.target", ward, *ONE_SETTING)
    arguments = fit_arguments(run := tmp_path / "run", *options, recipe=MIR_RECIPE)
    assert Command(*arguments, setup=before_writing("last.ckpt", kill)).wait().status == -signal.SIGKILL
    unbroken = fit(tmp_path / "unbroken", *options, recipe=MIR_RECIPE)
    assert same_weights(fit(run, *options, recipe=MIR_RECIPE), unbroken)
    assert metrics(run)["validation"] == metrics(unbroken)["validation"]


def test_a_final_network_repeats_the_schedule_up_to_the_chosen_step(ward, tmp_path, monkeypatch):
    rates, people, step, load = {}, {}, GradientMethod.training_step, BagSampler.load

    def watched_step(self, *arguments):
        rates.setdefault(self, []).append(self.optimizers().param_groups[0]["lr"])
        return step(self, *arguments)

    def watched_load(self, draws):
        people[self] = sorted({video.subject for video in self.videos})
        return load(self, draws)

    monkeypatch.setattr(GradientMethod, "training_step", watched_step)
    monkeypatch.setattr(BagSampler, "load", watched_load)
    # With the default length of an epoch, which would grow with the people.
    options = ("--data.steps_per_epoch", "null", "--data.fewest_steps_per_epoch", 1, "--data.batch_size", 8)
    options += ("--trainer.max_epochs", 9, "--early_stopping.patience", 1, "--model.lr", 0.1)
    run = fit(tmp_path / "run", "--data.target", ward, *FINAL, *options)

    curve = table(run / "logs/version_0/metrics.csv").dropna(subset="val/macro_mae")
    chosen, (first, second) = curve.loc[curve["val/macro_mae"].idxmin()], rates.values()
    assert len(first) > len(second) == chosen["step"] + 1 == checkpoint(run)["global_step"]
    assert second == first[: len(second)]
    assert metrics(run)["validation"]["score"] == pytest.approx(chosen["val/macro_mae"])
    assert list(people.values()) == [[name for name in EVERYONE if name != "w3"], EVERYONE]
    assert trained_on(run) == EVERYONE and checkpoint(run)["state_dict"]["familiarity._extra_state"]
    assert sorted(path.name for path in (run / "checkpoints").iterdir()) == ["best.ckpt", "last.ckpt"]


def test_without_target_labels_the_sources_validation_people_join(ward, studio, tmp_path):
    run = fit(tmp_path / "run", "--data.target", ward, "--data.source", studio, "--data.supervision", "none", *FINAL)
    assert trained_on(run) == ["s0", "s1", "s2", "w0", "w1", "w2", "w4", "w5"]
    assert len(checkpoint(run, "last")["lightning_zoo"]["trained_on"]) == 7


@pytest.mark.parametrize("recipe", ["scn", "cnn_lstm"])
def test_a_network_with_stages_has_a_final_model(ward, tmp_path, recipe):
    run = fit(tmp_path / "run", "--data.target", ward, *FINAL, recipe=f"recipes/{recipe}.yaml")
    assert trained_on(run) == EVERYONE and not same_weights_as_last(run)


def same_weights_as_last(run):
    best, last = (checkpoint(run, name)["state_dict"] for name in ("best", "last"))
    return all(best[name].equal(last[name]) for name in best if name.endswith("weight"))


@pytest.mark.parametrize("recipe", ["face_classifier", "triplet", "dynamics"])
def test_a_final_classifier_is_fitted_on_everyone(clinic, tmp_path, recipe):
    run = fit_stills(tmp_path / "run", "--data.target", clinic, *FINAL, recipe=f"recipes/{recipe}.yaml")
    assert set(trained_on(run)) == {f"p{number}" for number in range(14)}
    assert recipe == "dynamics" or not same_weights_as_last(run)


def test_a_final_models_validation_people_cannot_validate_its_heir(coded, tmp_path):
    options, recipe = ("--data.target", coded, *FINAL, "--model.backbone", "resnet7"), "recipes/action_units.yaml"
    run = fit_stills(tmp_path / "run", *options, recipe=recipe)
    assert trained_on(run) == ["u0", "u1", "u2", "u3", "u4"]
    heir = stills_arguments(tmp_path / "heir", *options, "--model.init_from", run, recipe=recipe)
    assert "held out for validation, but also trained the weights" in refusal(*heir)


@needs_linux
@pytest.mark.parametrize("devices", [1, 2])
def test_a_final_model_survives_kills(ward, tmp_path, devices):
    (tmp_path / "improving.py").write_text(IMPROVING)
    options = ("--data.target", ward, *FINAL, "--plugin", "improving.py", "--trainer.max_epochs", 3)
    options += ("--trainer.devices", devices, "--data.supervision", "interval", "--data.clips_per_interval", 2)
    options += ("--data.rescan_every", 1)
    unbroken, run = tmp_path / "unbroken", tmp_path / "run"
    ending = Command(*fit_arguments(unbroken, *options)).wait()
    assert ending.status == 0 and ending.text.count("up to step 6") == 1, ending.text

    kills = [("refit.ckpt", 1), ("refit.ckpt", 2), ("best.ckpt", 1), ("metrics.json", 1)]
    for file, count in kills if devices == 1 else kills[1:2]:
        ending = Command(*fit_arguments(run, *options), setup=before_writing(file, kill, count)).wait()
        assert ending.status == -signal.SIGKILL, ending.text
    ending = Command(*fit_arguments(run, *options)).wait()
    assert ending.status == 0 and "Training again" not in ending.text, ending.text
    assert same_weights(run, unbroken) and trained_on(run) == EVERYONE
    assert metrics(run)["validation"] == metrics(unbroken)["validation"]


def test_the_refit_keeps_the_chosen_solution_where_settings_have_no_names(ward, tmp_path):
    (tmp_path / "nameless.py").write_text(NAMELESS)
    options = ("--plugin", "nameless.py", "--model", "nameless", "--data.target", ward, "--logging.wandb=disabled")
    outcome = lightning_process("fit", *options, "--data.size=32", "--out", "run")
    assert outcome.status == 0, outcome.err
    assert set(table("run/predictions.csv")["prediction"].dropna()) == {2}
