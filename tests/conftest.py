import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTNING_ZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real clips and portraits, which does not ship with the project."""
    folder = os.environ.get("LIGHTNING_ZOO_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LIGHTNING_ZOO_TEST_DATA names no folder of real clips")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def detector_weights():
    if not os.environ.get("LIGHTNING_ZOO_DETECTOR"):
        pytest.skip("LIGHTNING_ZOO_DETECTOR names no YuNet file")


@pytest.fixture(scope="session")
def landmarker_weights(detector_weights):
    if not os.environ.get("LIGHTNING_ZOO_LANDMARKER"):
        pytest.skip("LIGHTNING_ZOO_LANDMARKER names no face_landmarker.task")
