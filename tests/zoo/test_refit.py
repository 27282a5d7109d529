"""After validation has chosen, its people train too."""

import pytest

from lightning_zoo.methods.bormir import BORMIR
from lightning_zoo.methods.eigenimage import Eigenimage
from lightning_zoo.methods.milboost import MILBoost
from lightning_zoo.methods.mir import MIR
from zoo.studies import checkpoint, fit, metrics, refusal, same_weights, table

MIR_RECIPE = "recipes/mir.yaml"
ONE_SETTING = ("--model.sharpness", "[5]", "--model.penalty", "[0.1]")


def trained_on(run):
    return list(checkpoint(run)["lightning_zoo"]["trained_on"])


def test_a_solved_method_ends_on_training_and_validation_people(ward, tmp_path, monkeypatch):
    options = ("--data.target", ward, *ONE_SETTING, "--data.scale", "0:5")
    run = fit(tmp_path / "run", *options, recipe=MIR_RECIPE)
    assert trained_on(run) == ["w0", "w1", "w2", "w3"]
    assert "w3" in refusal("test", run, "--data.test", "[w3]")

    monkeypatch.setattr(MIR, "_refit", keep_the_first_solution(lambda videos: videos))
    assert same_weights(run, fit(tmp_path / "everyone", *options, recipe=MIR_RECIPE))
    monkeypatch.setattr(MIR, "_refit", keep_the_first_solution(lambda videos: [v for v in videos if v.subject != "w3"]))
    before = fit(tmp_path / "before", *options, recipe=MIR_RECIPE)
    assert not table(run / "predictions.csv")["prediction"].equals(table(before / "predictions.csv")["prediction"])

    # Validation by the usual route, of a solution that has not seen w3.
    for name in ("validation_step", "validation_scores"):
        monkeypatch.delattr(f"lightning_zoo.methods.solved.EncodedMethod.{name}")
    honest = fit(tmp_path / "honest", *options, recipe=MIR_RECIPE)
    assert metrics(run)["validation"]["score"] == pytest.approx(metrics(honest)["validation"]["score"])


def keep_the_first_solution(among):
    def refit(self, videos, place):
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
    assert (again[-1:] if method is MILBoost else again) == [chosen]
