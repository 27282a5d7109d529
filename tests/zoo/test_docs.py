"""The commands that the docs show, run page by page on tiny data under the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from zoo.clinics import SHORT as SHORT_STILLS
from zoo.clinics import write_features
from zoo.studies import SHORT, fit, lightning, table

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
# These need licensed data, a cluster, a download, real faces or a plug-in, and have tests of their own, as studies do.
ELSEWHERE = re.compile(r"\.root |--slurm|--plugin|resnet18|recipes/studies/|^measure ")
FEW_SYNTHETIC = {"domain": "target", "people": 5, "videos": 2, "seconds": 4}


def commands(page):
    text = re.sub(r"\\\n", " ", page.read_text("utf-8"))
    lines = re.findall(r"^(?: {4})?lightning (.+)", text, re.M)
    return [shlex.split(line, comments=True) for line in lines if not ELSEWHERE.search(line)]


def shrunk(command):
    if command[0] == "predict":
        return [*command, "--face", "cropped", "--unfamiliar", "score"]
    if command[0] not in ("fit", "compare"):
        return command
    stills = {"clinic.csv", "features.csv"} & set(command)
    if "--data.target" not in command or "SyntheticFaces" in command:
        command += ["--data.target", "SyntheticFaces"] * ("SyntheticFaces" not in command)
        command += [f"--data.target.{name}={value}" for name, value in FEW_SYNTHETIC.items()]
    once = ["--folds", "split", "--seeds", 1, "--jobs", 1] * (command[0] == "compare")
    return [*command, *(SHORT_STILLS if stills else SHORT), *once]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, ward, studio, clinic, coded):
    folder = tmp_path_factory.mktemp("desk")
    manifests = {"ward": ward, "videos": ward, "studio": studio, "clinic": clinic, "visitors": clinic, "coded": coded}
    for name, manifest in manifests.items():
        rows = table(manifest)
        for column in {"video", "frame_labels"} & set(rows):
            rows[column] = [manifest.parent / file for file in rows[column]]
        rows.to_csv(folder / f"{name}.csv", index=False)
    write_features(folder / "features.csv")
    for number, name in enumerate(["new", "visit", "admission", "after_surgery"]):
        shutil.copy(ward.parent / f"w{number}_0.mp4", folder / f"{name}.mp4")
    (folder / "frames").mkdir()
    for name in ("photo.jpg", "frames/1.png", "frames/2.png"):
        cv2.imwrite(str(folder / name), np.full((32, 32, 3), 128, np.uint8))
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem)
def test_the_pages_commands_work(page, desk, ward, tmp_path):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    for command in commands(page):
        # A run that the page takes for granted is named after its method, or is any run.
        for run in (Path(word) for word in command[1:3] if word.startswith("runs/") and not Path(word).exists()):
            method = run.name if (ROOT / f"recipes/{run.name}.yaml").exists() else "refmil"
            fit(run, "--data.target", ward, recipe=f"recipes/{method}.yaml")
        outcome = lightning(*shrunk(command))
        assert outcome.status == 0, (command, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
