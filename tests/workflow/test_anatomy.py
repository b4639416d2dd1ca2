"""T1s that serve only for registration: what is said of them, and what they leave behind."""

import shutil
from dataclasses import replace

import pytest

from neurofuse.features.cbf import Perfusion
from neurofuse.features.t1w import T1Weighted
from neurofuse.io.artifacts import write_tsv
from neurofuse.preprocess.results import Preprocessed
from neurofuse.preprocess.template import template
from neurofuse.stages import preprocess
from neurofuse.stages.native_cache import NativeCache, NativeScans
from neurofuse.stages.parts import Part
from tests.folders import LABELS, neurofuse, save_image
from tests.phantoms import kind


@pytest.fixture
def unregistered(tmp_path, monkeypatch):
    """Preprocessing returns the template at once, with a flag for a T1."""
    anatomy = template()
    done = Preprocessed({}, anatomy.head, anatomy.placement)
    monkeypatch.setattr(Perfusion, "preprocess", lambda *_: done)
    t1 = replace(done, flags=("a poor match",), anatomy=anatomy)
    monkeypatch.setattr(T1Weighted, "preprocess", lambda *_: t1)
    monkeypatch.setattr("neurofuse.preprocess.picture.quality_picture", lambda *_: b"")
    monkeypatch.chdir(tmp_path)


def native(name, ids, anatomy=None):
    scans = {id_: {"path": (f"{id_}.nii", "1:1")} for id_ in ids}
    return NativeScans(kind=kind(name, space="native"), context="", scans=scans, anatomy=anatomy)


def test_a_doubtful_or_absent_t1_is_flagged_on_the_other_scan(tmp_path, unregistered):
    assert NativeCache(native("cbf", "b"), tmp_path).get("b").flags == ()
    cache = NativeCache(native("cbf", "ab", native("t1w", "a")), tmp_path)
    assert cache.get("a").flags == ("its T1: a poor match",)
    assert cache.get("b").flags == ("registered straight to the template, as there is no T1",)


def test_pictures_follow_who_is_there_however_the_work_is_shared(tmp_path, unregistered):
    def pictured(ids, total):
        for part in (Part(number + 1, total) for number in range(total)):
            own, table = native("t1w", filter(part.holds, ids)), tmp_path / "parts" / f"{part}.tsv"
            preprocess.run(tmp_path, own, tmp_path / "qc", table)
        assert len(list((tmp_path / "parts").iterdir())) == total
        return "".join(sorted(path.stem for path in (tmp_path / "qc").iterdir()))

    assert pictured("abd", 2) == "abd"
    assert pictured("ad", 2) == "ad"
    assert pictured("d", 1) == "d"


def test_check_keeps_someone_whose_t1_is_damaged(tmp_path):
    write_tsv(tmp_path / "participants.tsv", ["participant_id", "age"], [["a", 70], ["b", 71]])
    for id_ in "ab":
        save_image(tmp_path / "cbf" / f"{id_}.nii", LABELS)
    shutil.copytree(tmp_path / "cbf", tmp_path / "t1")
    (tmp_path / "t1" / "b.nii").write_text("damaged")
    (tmp_path / "study.yaml").write_text("""
cohorts:
  clinic:
    participants: {path: participants.tsv}
    anatomy: "t1/{subject}.nii"
    modalities:
      cbf: {kind: cbf, space: native, path: "cbf/{subject}.nii"}
""")
    output = neurofuse("check", tmp_path / "study.yaml")
    assert "will be registered without a T1, b: " in output
    assert "left out" not in output
