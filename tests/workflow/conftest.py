import shutil

import pytest

from tests.folders import neurofuse, write_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The config of a small study that has been run. Tests must not change it."""
    config = write_study(tmp_path_factory.mktemp("finished") / "my {study} é")
    neurofuse("run", config, "--cores", 2)
    return config


@pytest.fixture
def config(finished, tmp_path):
    """The same study, moved to a folder that a test may change."""
    return shutil.copytree(finished.parent, tmp_path / "moved") / finished.name
