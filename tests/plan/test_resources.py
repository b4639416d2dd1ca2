import os
import re

import numpy as np
import pytest

from neurofuse.io.artifacts import write_tsv
from neurofuse.paths import WORKFLOW
from neurofuse.plan import sharing
from neurofuse.plan.interpreter import replace_unwritable_home
from neurofuse.plan.resources import Needs
from neurofuse.plan.study import check_study
from tests.folders import PEOPLE, edit_config, save_image, snakemake, write_study

FIT = {"cohort": "c", "task": "t", "method": "group_lasso-mksvm"}
TABLE_STUDY = """
methods: [group_lasso-mksvm]
validation: {permutations: 1000}
cohorts:
  c:
    participants: {path: people.tsv, label: group}
    modalities: {a: {kind: table, path: a.tsv}, b: {kind: table, path: a.tsv, columns: [x]}}
    tasks: {t: {positive: [A], negative: [B]}}
"""


def table_study(folder, people):
    folder.mkdir()
    ids, rng = [f"s{number}" for number in range(people)], np.random.default_rng(0)
    labels = [(id_, "AB"[row % 2]) for row, id_ in enumerate(ids)]
    write_tsv(folder / "people.tsv", ["participant_id", "group"], labels)
    write_tsv(folder / "a.tsv", ["participant_id", "x", "y"], [(i, *rng.random(2)) for i in ids])
    (folder / "study.yaml").write_text(TABLE_STUDY)
    return check_study([folder / "study.yaml"]).cohorts


@pytest.fixture(scope="module")
def small_and_large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    return table_study(folder / "small", 60), table_study(folder / "large", 5000)


def test_a_large_study_asks_for_its_kernels_and_leaves_the_login_node(small_and_large):
    small, large = map(Needs, small_and_large)
    assert small.mem_mb("classify_folds", FIT, 1) <= 1000
    assert large.mem_mb("classify_folds", FIT, 1) > 1000 + 3 * 8 * 5000**2 / 1e6
    assert large.runtime("classify_folds", FIT, 1) > small.runtime("classify_folds", FIT, 1)
    assert small.is_trivial("select_folds", FIT)
    assert not large.is_trivial("select_folds", FIT)
    assert not small.is_trivial("classify_folds", FIT)


def test_parts_share_the_time_and_each_attempt_doubles_it(small_and_large):
    needs = Needs(small_and_large[1])
    whole, tenth = (needs.of("permute_labels", FIT | {"part": f"1-of-{n}"}) for n in (1, 10))
    assert tenth == (whole.megabytes, whole.seconds / 10)
    for ask in needs.mem_mb, needs.runtime:
        first, second, third = (ask("permute_labels", FIT, attempt) for attempt in (1, 2, 3))
        assert (second, third) == (2 * first, 4 * first)


def test_work_spreads_over_a_bounded_number_of_jobs(small_and_large):
    small, large = (cohorts["c"] for cohorts in small_and_large)
    analysis = small.settings.analyses("t")[FIT["method"]]
    assert len(sharing.select_parts(small, "t", analysis)) == 1
    assert 10 < len(sharing.classify_parts(large, "t", analysis)) <= large.outer_folds["t"]
    assert len(sharing.permutation_parts(large, "t", analysis)) == 64


def test_memory_follows_a_scans_voxels_and_outlives_a_damaged_scan(tmp_path):
    config, job = write_study(tmp_path), {"cohort": "clinic", "modality": "gm"}

    def megabytes():
        return Needs(check_study([config]).cohorts).of("extract_scans", job).megabytes

    before, scan = megabytes(), tmp_path / "gm" / f"mwp1{PEOPLE[3]}.nii.gz"
    save_image(scan, np.zeros((200, 200, 200)))
    assert megabytes() > before + 8 * 200**3 / 1e6
    scan.write_bytes(b"x" * 100_000)
    assert megabytes() < before + 10


def test_only_an_unwritable_home_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "mine"))
    replace_unwritable_home(tmp_path / "scratch")
    assert os.environ["XDG_CACHE_HOME"] == str(tmp_path / "scratch" / "home")
    assert os.environ["XDG_CONFIG_HOME"] == str(tmp_path / "mine")


def test_every_job_has_the_shared_directives_and_users_may_override_them(tmp_path):
    config = write_study(tmp_path)
    edit_config(config, {"validation.permutations": 20})
    assert "good condition" in snakemake(config, "--lint")
    output = snakemake(config, "--dry-run", "--set-resources", "split_task:mem_mb=12345")
    jobs = dict(re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", output, re.MULTILINE))
    scripted = {script.stem for script in WORKFLOW.glob("scripts/*.py")} & jobs.keys()
    assert len(scripted) > 15
    for rule in scripted:
        assert all(word in jobs[rule] for word in ("log:", "benchmark:", "mem_mb=", "runtime="))
    assert "mem_mb=12345" in jobs["split_task"]
