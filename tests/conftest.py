import os
from importlib.util import find_spec
from pathlib import Path

import pytest
import toy_model
from hypothesis import HealthCheck, settings

from strlib.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("semrel") and not os.environ.get("STRLIB_SEMREL"):
        pytest.skip("set STRLIB_SEMREL to a copy of SemRel2024")
    if item.get_closest_marker("neural") and not find_spec("sentence_transformers"):
        pytest.skip("install the neural extra")
    if item.get_closest_marker("dask") and not find_spec("distributed"):
        pytest.skip("install the dask extra")


@pytest.fixture
def shared():
    """Other people's files, which may not be committed, in a folder beside the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no ../shared folder")
    return folder


@pytest.fixture
def toy_encoder(monkeypatch):
    toy_model.stand_in(monkeypatch)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return call
