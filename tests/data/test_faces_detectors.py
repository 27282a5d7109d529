import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import huggingface_hub
import numpy as np
import pytest

from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, require_detector
from zoo_data.faces.cropping import load_detector

SETTING = "LIGHTNING_ZOO_DETECTOR"


@pytest.mark.parametrize("content", [None, b"", b"<html>not found</html>"])
def test_bad_local_weights(tmp_path, monkeypatch, content):
    path = tmp_path / "weights.onnx"
    if content is not None:
        path.write_bytes(content)
    monkeypatch.setenv(SETTING, str(path))
    with pytest.raises(InputError, match=r"weights\.onnx"):
        require_detector(CropSettings())


def test_hub_out_of_reach(tmp_path):
    code = (
        "from zoo_data import errors, faces\n"
        "try: faces.require_detector(faces.CropSettings())\n"
        "except errors.InputError as error: print(error)"
    )
    environment = os.environ | {
        SETTING: "",
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
    }
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert SETTING in result.stdout and ".[mtcnn]" in result.stdout
    assert not result.stderr


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    path = tmp_path / "cached.onnx"
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: str(path))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda *_, **__: pytest.fail("used the network"))
    return path


def test_hub_file_is_checked(hub_cache, monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)
    hub_cache.write_bytes(b"something else")
    with pytest.raises(InputError, match="SHA-256"):
        require_detector(CropSettings())


def test_cached_hub_file_needs_no_network(detector_weights, hub_cache, monkeypatch):
    shutil.copy(os.environ[SETTING], hub_cache)
    monkeypatch.delenv(SETTING)
    require_detector(CropSettings())


@pytest.mark.parametrize(("extra", "option"), [("mtcnn", "detector"), ("decord", "reader")])
def test_missing_extra_is_named(monkeypatch, extra, option):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        require_detector(CropSettings(**{option: extra}))


@pytest.mark.parametrize("side", [4, 64])
def test_mtcnn_finds_nothing_in_a_blank(side):
    if not find_spec("mtcnn"):
        pytest.skip("the mtcnn extra is not installed")
    assert load_detector(CropSettings(detector="mtcnn"))(np.zeros((side, side, 3), np.uint8)).shape == (0, 15)
