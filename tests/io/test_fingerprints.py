import os
import shutil

import grimp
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


def test_stamps_notice_an_older_file_and_twins_that_change_places(tmp_path):
    first, second = paths = tmp_path / "a", tmp_path / "b"
    for path in paths:
        path.write_text(path.name)
    new = fingerprints.stamps(paths)
    for path in paths:
        os.utime(path, ns=(1, 1))
    old = fingerprints.stamps(paths)
    first.rename(tmp_path / "c"), second.rename(first), (tmp_path / "c").rename(second)
    assert len({new[first], old[first], fingerprints.stamps(paths)[first]}) == 3


def test_a_folder_is_stamped_through_its_links(tmp_path):
    folder, elsewhere = tmp_path / "dicom", tmp_path / "archive"
    folder.mkdir(), elsewhere.mkdir()
    (folder / "series").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(folder)
    (elsewhere / "1.dcm").write_text("one")

    def stamp():
        return fingerprints.stamps([folder])[folder]

    first = stamp()
    (folder / ".DS_Store").write_text("no image")
    assert stamp() == first
    (elsewhere / "1.dcm").write_text("another")
    assert (second := stamp()) != first
    (folder / "lost").symlink_to(tmp_path / "unmounted")
    assert stamp() not in (first, second)


def test_fingerprints_follow_every_import_of_code_that_a_job_runs():
    """`from package import module` would hide a module, and an edit to it would rerun nothing."""
    graph = grimp.build_graph("neurofuse", cache_dir=None)
    for module in graph.modules - graph.find_descendants("neurofuse.plan"):
        imported = graph.find_modules_directly_imported_by(module)
        assert imported <= set(fingerprints._inspect(module)[1]), module
