import shutil

import pytest
import yaml

from tests.docs.clinic import COHORT, QUICK, write_clinic
from tests.folders import neurofuse


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    write_clinic(folder := tmp_path_factory.mktemp("clinic"))
    return folder


@pytest.fixture(scope="session")
def analysed(clinic, tmp_path_factory):
    folder = shutil.copytree(clinic, tmp_path_factory.mktemp("analysed") / "study")
    study = {"methods": ["auto"], "validation": QUICK, "cohorts": {"clinic": COHORT}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    neurofuse("run", "study.yaml", "--cores", 1, cwd=folder)
    return folder


@pytest.fixture
def study(analysed, tmp_path):
    """A folder that a test may change, whose study.yaml has been run."""
    return shutil.copytree(analysed, tmp_path / "study")
