import hashlib
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from zoo_data.corpus import Recording
from zoo_data.errors import InputError
from zoo_data.faces import CropSettings, landmarker
from zoo_data.faces.mesh import AVERAGE, RIGID, TWINS, mesh_of
from zoo_data.store.filling import prepare_crops
from zoo_data.store.meshes import meshes_of


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def crops_of(path, size=48):
    return prepare_crops([Recording("a", "a", path)], CropSettings(size))[0]


@pytest.mark.parametrize(("axis", "name", "sign"), [("x", "pitch", -1), ("y", "yaw", -1), ("z", "roll", 1)])
def test_the_pose_is_measured_and_taken_out(axis, name, sign):
    shape = np.random.default_rng(0).uniform(-8, 8, (478, 3))
    shape[list(RIGID)] = AVERAGE
    mesh = mesh_of(7 * Rotation.from_euler(axis, sign * 30, degrees=True).apply(shape) + [200, 100, 5])
    assert mesh["shape"] == pytest.approx(shape, abs=0.01)
    assert {own: round(float(mesh[own])) for own in ("yaw", "pitch", "roll") if abs(mesh[own]) > 0.1} == {name: 30}
    assert [mesh["scale"], *mesh["centre"]] == pytest.approx([7, 200, 100])


def test_a_turned_or_mirrored_portrait_gives_the_same_shape(real_data, landmarker_weights, tmp_path):
    portrait = cv2.imread(str(min((real_data / "london_faces/smiling").iterdir())))
    turned = cv2.warpAffine(portrait, cv2.getRotationMatrix2D((202, 202), -135, 0.7), (405, 405))
    meshes = []
    for number, image in enumerate([portrait, turned, portrait[:, ::-1]]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), image)
        meshes.append(meshes_of(crops_of(tmp_path / f"{number}.png"))[0])
    plain, turned, mirrored = meshes
    assert turned["roll"] - plain["roll"] == pytest.approx(135, abs=3)
    assert turned["scale"] / plain["scale"] == pytest.approx(0.7, abs=0.03)
    for other in (turned["shape"], mirrored["shape"][TWINS] * [-1, 1, 1]):
        assert np.abs(other - plain["shape"]).mean() < 0.1  # centimetres


def test_meshes_are_found_once_for_any_crop_size_and_again_if_damaged(real_data, landmarker_weights, own_cache):
    video = real_data / "videos/face_gap_face.webm"
    crops = crops_of(video)
    assert not list(own_cache.rglob("*.mesh"))
    found = meshes_of(crops).copy()
    assert np.flatnonzero(np.isnan(found["yaw"])).tolist() == list(range(35, 60))

    larger = crops_of(video, 64)
    larger.origin = replace(larger.origin, pictures=None)  # so it cannot be decoded again
    assert meshes_of(larger).tobytes() == found.tobytes()
    (file,) = own_cache.rglob("*.mesh")
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    for damaged in (b"", b"flip" + file.read_bytes()[4:]):
        file.write_bytes(damaged)
        assert meshes_of(crops).tobytes() == found.tobytes()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a local server offers in place of the model."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.delenv(landmarker.SETTING, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(landmarker, "URL", f"http://127.0.0.1:{server.server_port}/model")
    monkeypatch.setattr(landmarker, "SHA256", hashlib.sha256(b"the model").hexdigest())
    yield tmp_path / "model"
    server.shutdown()
    server.server_close()


def test_the_model_is_fetched_once_and_checked(served, own_cache):
    with pytest.raises(InputError, match=r"could not be fetched.*LIGHTNING_ZOO_LANDMARKER"):
        landmarker.read_model()
    served.write_bytes(b"a login page")
    with pytest.raises(InputError, match="SHA-256"):
        landmarker.read_model()
    assert not list((own_cache / "models").iterdir())

    served.write_bytes(b"the model")
    assert landmarker.read_model() == b"the model"
    (own_cache / "models" / landmarker.FILE).write_bytes(b"damaged")
    assert landmarker.read_model() == b"the model"
    served.unlink()
    assert landmarker.read_model() == b"the model"


def test_a_local_model_is_checked_too(served, monkeypatch):
    monkeypatch.setenv(landmarker.SETTING, str(served))
    with pytest.raises(InputError, match="is not a file"):
        landmarker.read_model()
    served.write_bytes(b"another model")
    with pytest.raises(InputError, match="SHA-256"):
        landmarker.read_model()
    served.write_bytes(b"the model")
    assert landmarker.read_model() == b"the model"
