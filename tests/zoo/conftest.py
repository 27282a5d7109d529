import shutil

import pytest
import torch

from zoo.clinics import write_clinic, write_coded
from zoo.comparing import InlineRunner
from zoo.studies import fit, write_corpus


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tiny networks gain nothing from more, and test processes run side by side."""
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_gpu():
    """The tests compare runs bit for bit and start two processes, which takes the CPU on any machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "-1")
        yield


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def ward(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("data") / "ward", "w")


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("data") / "studio", "s", "source", ("train",) * 3)


@pytest.fixture
def own_ward(ward, tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(ward.parent, tmp_path / "ward") / ward.name


@pytest.fixture(scope="session")
def run(ward, studio, tmp_path_factory):
    return fit(tmp_path_factory.mktemp("runs") / "run", "--data.target", ward, "--data.source", studio)


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    return write_clinic(tmp_path_factory.mktemp("clinic"))


@pytest.fixture(scope="session")
def coded(tmp_path_factory):
    return write_coded(tmp_path_factory.mktemp("coded"))


@pytest.fixture
def own_clinic(clinic, tmp_path):
    return shutil.copytree(clinic.parent, tmp_path / "clinic") / clinic.name


@pytest.fixture
def inline_jobs(monkeypatch):
    monkeypatch.setattr("lightning_zoo.study.compare.LocalRunner", InlineRunner)
