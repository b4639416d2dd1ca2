import os
import shutil

import pytest

from neurofuse.io import fingerprints
from neurofuse.paths import PACKAGE


@pytest.fixture
def digests(tmp_path, monkeypatch):
    """Code digests of a copy of the package, as a new process would find them."""
    shutil.copytree(PACKAGE, tmp_path / "neurofuse", ignore=shutil.ignore_patterns("__pycache__"))

    def forget():
        fingerprints.code_digest.cache_clear()
        fingerprints._inspect.cache_clear()

    def find():
        forget()
        names = ("features.gm", "selection.mfcc", "selection.lasso", "stages.select")
        return {name: fingerprints.code_digest(f"neurofuse.{name}") for name in names}

    installed = find()
    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path / "neurofuse")
    assert find() == installed
    yield find
    forget()


@pytest.mark.parametrize(
    ("edited", "affected"),
    [
        ("io/images.py", {"features.gm"}),
        ("solvers/forest.py", {"selection.mfcc"}),
        ("solvers/descent.py", {"selection.mfcc", "selection.lasso"}),
        ("report/page.py", set()),
    ],
)
def test_an_edit_changes_the_digests_of_its_users_alone(tmp_path, digests, edited, affected):
    before = digests()
    with (tmp_path / "neurofuse" / edited).open("a") as file:
        file.write("EDITED = True\n")
    assert {name for name, digest in digests().items() if digest != before[name]} == affected


def test_a_stamp_notices_an_older_file_of_the_same_size(tmp_path):
    path = tmp_path / "scan"
    path.write_text("new")
    before = fingerprints.stamp(path)
    os.utime(path, (1, 1))
    assert fingerprints.stamp(path) != before
