import fcntl
import os
import shutil

import pytest

from tests.folders import neurofuse, write_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The config of a small study that has been run. Tests must not change it."""
    top = tmp_path_factory.getbasetemp()
    shared = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top
    config = shared / "finished" / "my {study} é" / "study.yaml"
    # The first worker to ask runs it for all.
    with (shared / "finished.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (config.parent / "results" / "index.html").exists():
            neurofuse("run", write_study(config.parent), "--cores", 2)
    return config


@pytest.fixture
def config(finished, tmp_path):
    """The same study, moved to a folder that a test may change."""
    return shutil.copytree(finished.parent, tmp_path / "moved") / finished.name
