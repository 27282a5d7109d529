"""How study files, recipes and the command line add up to arms."""

import pandas as pd
import pytest

from lightning_zoo.registry import METHODS
from lightning_zoo.study.arms import make_arms
from lightning_zoo.study.summary import print_leaderboard
from zoo.comparing import WSDAOR, design_of, study_file

SYNTHETIC_STUDY = "recipes/studies/wsdaor_long_recordings.yaml"
PLUGIN = """
from lightning_zoo import register
from lightning_zoo.methods.pain.wsdaor import WSDAOR

@register("homemade", paper="", supervision=("window",))
class Homemade(WSDAOR):
    pass
"""


def test_the_command_line_overrules_a_study_wherever_it_stands():
    assert (
        dict(design_of("--data.target", "ward.csv", "--config", SYNTHETIC_STUDY).options)["data.target"] == "ward.csv"
    )


@pytest.mark.parametrize(
    "overlay",
    [
        {"options": {"data.target": "ward.csv"}},
        {"options": {"config": "recipes/data/unbc.yaml"}},
        {"data": {"target": "ward.csv"}},
    ],
)
def test_a_studys_synthetic_source_goes_when_an_overlay_names_another_target(overlay, tmp_path):
    assert "data.source" in dict(design_of(SYNTHETIC_STUDY).options)
    assert "data.source" not in dict(design_of(SYNTHETIC_STUDY, *study_file(tmp_path / "mine.yaml", **overlay)).options)


def test_the_command_line_may_bring_a_recipes_plugin_and_its_readers_root(tmp_path, monkeypatch):
    monkeypatch.setattr(METHODS, "members", METHODS.all())
    (tmp_path / "homemade.py").write_text(PLUGIN)
    study_file(tmp_path / "mine.yaml", model={"class_path": "homemade"}, data={"target": {"class_path": "UNBC"}})
    (arm,) = make_arms(design_of("mine.yaml", "--plugin", "homemade.py", "--data.target.root", tmp_path))
    settings = arm.variants[0].settings
    assert settings["model"]["class_path"] == "homemade"
    assert settings["data"]["target"]["init_args"]["root"] == str(tmp_path)


def test_an_arms_name_holds_no_folders(tmp_path):
    sources = [str(tmp_path / name) for name in ("one.csv", "two.csv")]
    study = study_file(tmp_path / "study.yaml", arms={"a": {"recipe": WSDAOR, "vary": {"data.source": sources}}})
    arms = make_arms(design_of(*study, "--data.target", "ward.csv"))
    found = {arm.name: arm.variants[0].settings["data"]["source"] for arm in arms}
    assert found == {"a, source one.csv": sources[0], "a, source two.csv": sources[1]}


def test_the_terminal_leaves_out_a_constant_that_only_bags_have(capsys):
    rows = [("always 0", "frame", 0.8, 0.7, 0.9), ("always 2", "bag", None, None, None)]
    results = pd.DataFrame(rows, columns=["arm", "scored_by", "mae", "mae_low", "mae_high"])
    print_leaderboard(results.assign(supervision="", status="baseline", ranked_by="mae"))
    shown = capsys.readouterr().out
    assert "0.800 (0.70 to 0.90)" in shown and "always 2" not in shown
