"""Every shipped study runs at a tiny size, and takes its overlay."""

import json

import pandas as pd
import pytest
import yaml

from lightning_zoo.runs.recipe_files import RECIPES
from lightning_zoo.study.arms import make_arms
from zoo.comparing import design_of, jobs, study_file
from zoo.pages import figures
from zoo.studies import SHORT, lightning, metrics, refusal

STUDIES = sorted(RECIPES.glob("studies/*.yaml"))
OVERLAYS = sorted(RECIPES.glob("studies/paper/*.yaml"))


def faces(domain, **options):
    return json.dumps({"class_path": "SyntheticFaces", "init_args": {"domain": domain, **options}})


PAIN = (
    *("--data.target", faces("target", people=4, videos=2, seconds=2, rated_every=None, pain_share=None)),
    *("--data.source", faces("source", people=3, seconds=1)),
    *SHORT,
)
STILLS = (
    *("--data.val", 2, "--data.test", 2, "--data.size", 32, "--data.steps_per_epoch", 1, "--logging.wandb", "disabled"),
    *("--model.backbone", "resnet7", "--model.weights", "random"),  # no download
)
UNITS = ("--data.target", faces("units", people=5, seconds=1), *STILLS)
HYPOMIMIA = (
    *("--data.target", faces("tasks", people=8, seconds=1), "--data.source", faces("units", people=5, seconds=1)),
    *STILLS,
    *("--model.c", "[1]", "--model.gamma", "[0.01]"),
)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One folder for all, so that an arm that several studies have runs once."""
    return tmp_path_factory.mktemp("studies")


@pytest.mark.usefixtures("inline_jobs")
@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_the_study_runs(study, out):
    tiny = {"hypomimia": HYPOMIMIA, "action": UNITS}.get(study.stem.partition("_")[0], PAIN)
    design = yaml.safe_load(study.read_bytes())
    if study.stem == "hypomimia_sequences":  # hypomimia_triplet runs the other networks
        _, study = study_file(out.parent / "few.yaml", **design | {"arms": dict([design["arms"].popitem()])})
    outcome = lightning(
        "compare", "--config", study, *tiny, "--trainer.max_epochs", 1, "--folds", "split", "--out", out
    )
    assert outcome.status == 0, outcome.err
    runs = jobs(out)
    assert len({job["folder"] for job in runs}) == len(runs)  # or two arms would be the same
    assert all(metrics(job["folder"])["synthetic"] for job in runs)
    results = pd.read_csv(out / "results.csv").set_index("arm")
    assert set(results.loc[[job["arm"] for job in runs], "status"]) == {"finished"}
    if "metric" in design:
        assert lightning("report", out, "--out", "later").status == 0
        assert set(results["ranked_by"]) == set(pd.read_csv("later/results.csv")["ranked_by"]) == {design["metric"]}
    if study.stem == "wsdaor_bag_length":
        names = ["frame labels", *(f"WSDA-OR, window {length}" for length in (8, 16, 32, 64)), "no labels"]
        (curve,) = figures(out)["Curves across arms"][0]["data"]
        assert curve["x"] == names and curve["y"] == pytest.approx(results.loc[names, "pcc"].tolist(), abs=1e-4)


def test_longer_bags_mean_fewer_labels():
    arms = make_arms(design_of("recipes/studies/wsdaor_bag_length.yaml"))
    data = [arm.variants[0].recipe.datamodule for arm in arms[1:-1]]
    assert [(own.window, own.stride) for own in data] == [(8, 8), (16, 16), (32, 32), (64, 64)]


def test_an_unknown_metric_is_refused_before_any_job(tmp_path):
    study = study_file(tmp_path / "study.yaml", metric="recall", arms={"MIR": "recipes/mir.yaml"})
    assert "balanced_accuracy" in refusal("compare", *study, "--out", "out")


@pytest.mark.parametrize("size", [(), ("--paper",)])
def test_arms_with_and_without_triplets_have_the_same_action_unit_stage(size):
    design = design_of("recipes/studies/hypomimia_triplet.yaml", *size)
    design.arms = {name: arm for name, arm in design.arms.items() if name.startswith("ResNet-7")}
    first, second = (arm.variants[0] for arm in make_arms(design))
    assert first.recipe.model.stage_options == second.recipe.model.stage_options
    for section, names in {"data": "units size source_batch_size augmentation", "trainer": "max_epochs"}.items():
        assert all(first.settings[section][name] == second.settings[section][name] for name in names.split())


@pytest.mark.parametrize("overlay", OVERLAYS, ids=lambda path: path.stem)
def test_the_overlay_gives_the_papers_size_and_data(overlay, tmp_path):
    study, target, source, size, folds = {
        "unbc": ("wsdaor_orderings", "UNBC", "RECOLA", 224, "loso"),
        "biovid": ("wsdaor_biovid", "BioVid", "RECOLA", 224, "split"),
        "long_recordings": ("wsdaor_long_recordings", None, "RECOLA", 224, "loso"),
        "plsa": ("plsa_block_size", "UNBC", None, 64, 5),
        "hypomimia": ("hypomimia_triplet", None, "EmotioNet", 224, 5),
        "emotionet": ("action_unit_backbones", "EmotioNet", None, 224, "split"),
    }[overlay.stem]
    places = ["--data.target.root" if target else "--data.target", "target"] + ["--data.source.root", "source"] * bool(
        source
    )
    design = design_of(f"recipes/studies/{study}.yaml", "--config", str(overlay), *places)
    design.arms = dict([design.arms.popitem()])
    (arm,) = make_arms(design)
    data = arm.variants[0].settings["data"]
    assert (design.folds, data["size"]) == (folds, size)
    assert (data["target"]["class_path"] == target) if target else (data["target"] == str(tmp_path / "target"))
    assert (data["source"] and data["source"]["class_path"]) == source
    assert arm.variants[0].settings["model"]["init_args"].get("i3d_width", 1) == 1


def test_with_no_target_the_synthetic_source_comes_along_unless_an_arm_declines_it():
    design = design_of("recipes/studies/wsdaor_biovid.yaml")
    sources = {arm.name: arm.variants[0].recipe.datamodule.default_source for arm in make_arms(design)}
    assert sources["WSDA-OR"].domain == "source" and sources["weak fine-tuning"] is None
