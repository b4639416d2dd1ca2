"""A change redoes exactly what depends on it, and leaves nothing stale."""

import os
import shutil
import time

import numpy as np
import pytest
import yaml

from neurofuse.io.artifacts import read_records, read_tree, write_tree
from neurofuse.paths import PACKAGE, WORKFLOW
from tests.folders import (
    LABELS,
    dry_run,
    edit_config,
    edit_text,
    neurofuse,
    result_files,
    save_image,
    scans_read,
    snakemake,
    write_scans,
)

FEATURES = {"extract_scans", "collect_features", "account_for_participants"}
PAGES = {"write_report", "write_index"}
REPORT = {"record_provenance", "evaluate_cohort", "judge_significance", "freeze_model"} | PAGES
EXPLAIN = {"rank_features", "explain_features", "paint_maps"}
CLASSIFY = {"classify_folds", "tabulate_method", "fit_on_everyone"} | EXPLAIN | REPORT
SELECT = {"select_folds"} | CLASSIFY
TASKS = {"describe_people", "split_task", "scale_folds"} | SELECT
SCANS = FEATURES | TASKS
ALL = SCANS | {"list_scans"}

SCAN = "gm/mwp1sub-03.nii.gz"
SECOND = {
    "participants": {"path": "participants.tsv", "label": "diagnosis"},
    "modalities": {"gm": {"kind": "gm", "path": "gm/mwp1{subject}.nii.gz"}},
    "tasks": {"ad": {"positive": "AD", "negative": "CN"}},
    "methods": ["none-svm"],
}


def setting(key, value):
    return lambda config: edit_config(config, {key: value})


def delete(path):
    return lambda config: (config.parent / path).unlink()


def reorder(config):
    """The config's keys and the table's rows, with a default spelled out."""
    edit_config(config, {"grids.mksvm.C": [10, 1, 0.1]})
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()), sort_keys=True))
    header, *rows = (config.parent / "participants.tsv").read_text().splitlines()
    (config.parent / "participants.tsv").write_text("\n".join([header, *rows[::-1]]))


def correct_label(config):
    edit_text(config.parent / "participants.tsv", "sub-01\tCN", "sub-01\tAD")


def add_person(config):
    write_scans(config.parent, "sub-00", True, np.random.default_rng(1))
    edit_text(config.parent / "participants.tsv", "sub-01\t", "sub-00\tAD\nsub-01\t")


def replace_by_older(config):
    """One bit differs, in gzip's own header, so that the size gives nothing away."""
    content = bytearray((config.parent / SCAN).read_bytes())
    content[4] ^= 1
    (config.parent / SCAN).write_bytes(content)
    os.utime(config.parent / SCAN, (1, 1))


def renew_times(config):
    """As a copy does, in the worst order: each file is newer than those made from it."""
    files = sorted(config.parent.rglob("*"), key=lambda path: -path.stat().st_mtime_ns)
    for number, path in enumerate(files):
        os.utime(path, ns=(time.time_ns() + 1000 * number,) * 2)


def redraw_atlas(config):
    save_image(config.parent / "atlas.nii.gz", np.where(LABELS, 7 - LABELS, 0))


def lose_records(config):
    shutil.rmtree(config.parent / "results" / ".snakemake")


def cut_a_record_short(config):
    records = (config.parent / "results" / ".snakemake" / "metadata").iterdir()
    next(path for path in records if '"rule": "evaluate_cohort"' in path.read_text()).write_text("")


def reinstall(config):
    """A copy of the package with new times, laid out as in a wheel."""
    fresh = {"copy_function": shutil.copyfile, "ignore": shutil.ignore_patterns("__pycache__")}
    package = shutil.copytree(PACKAGE, config.parents[1] / "site" / "neurofuse", **fresh)
    for folder in ("atlases", "config", "envs", "rules", "scripts"):
        shutil.copytree(WORKFLOW / folder, package / "workflow" / folder, **fresh)
    shutil.copyfile(WORKFLOW / "Snakefile", package / "workflow" / "Snakefile")
    return package


def edit_extraction_code(config):
    with (reinstall(config) / "features" / "gm.py").open("a") as file:
        file.write("EDITED = True\n")


# The change, the rules that it reruns, the scans that it reads, and a dry run's reason.
CHANGES = {
    "folder moved": (lambda config: None, set(), 0, ""),
    "folder copied with new times": (renew_times, set(), 0, ""),
    "keys and rows reordered": (reorder, set(), 0, ""),
    "same version reinstalled": (reinstall, set(), 0, ""),
    "scan touched": (lambda config: (config.parent / SCAN).touch(), set(), 0, ""),
    "scan added": (add_person, ALL, 2, "changed: scans"),
    "scan removed": (delete(SCAN), ALL, 0, "changed: scans"),
    "scan replaced by an older file": (replace_by_older, SCANS, 1, "changed: scans"),
    "extraction code edited": (edit_extraction_code, SCANS, 24, "changed: code or a library"),
    "atlas": (redraw_atlas, SCANS, 48, "changed: atlas or mask"),
    "window": (setting("clinic.modalities.net.window_s", 50), SCANS, 0, "modality settings"),
    "label": (correct_label, TASKS | {"account_for_participants"}, 0, "changed: your data"),
    "seed": (setting("seed", 1), TASKS, 0, "changed: seed"),
    "lambda grid": (setting("grids.group_lasso.lambda_ratio", [0.3]), SELECT, 0, "selectors"),
    "C grid": (setting("grids.mksvm.C", [2]), CLASSIFY, 0, "changed: method"),
    "method changed": (setting("methods", ["none-svm", "ttest-svm"]), SELECT, 0, "output missing"),
    "method removed": (setting("methods", ["none-svm"]), REPORT | EXPLAIN, 0, "changed: "),
    "cohort added": (setting("cohorts.second", SECOND), ALL, 0, "output missing"),
    "artifact deleted": (delete("results/clinic/metrics.tsv"), REPORT, 0, "output missing"),
    "record cut short": (cut_a_record_short, REPORT, 0, "cut short"),
    "records lost": (lose_records, ALL, 0, ""),
}
# Where other jobs of the same rules must be left alone.
JOBS = {
    "scan replaced by an older file": {"extract_scans": 1, "collect_features": 1},
    "extraction code edited": {"extract_scans": 1},
    "window": {"extract_scans": 1},
    "lambda grid": {"select_folds": 1, "classify_folds": 1},
    "C grid": {"classify_folds": 1, "fit_on_everyone": 1},
    "method changed": {"select_folds": 1},
    "cohort added": dict.fromkeys(ALL, 1),
}


def forget_logs(config):
    shutil.rmtree(config.parent / "results" / "clinic" / "logs")


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_these_rules_and_reads_this_many_scans(config, name, monkeypatch):
    change, rules, scans, reason = CHANGES[name]
    monkeypatch.setenv("PYTHONPATH", str(config.parents[1] / "site"), prepend=os.pathsep)
    forget_logs(config)
    change(config)
    before, planned = result_files(config), dry_run(config)
    assert result_files(config) == before
    assert set(planned) == rules
    assert reason in " ".join(why for _, why in planned.values())
    assert JOBS.get(name, {}).items() <= {rule: n for rule, (n, _) in planned.items()}.items()
    if "extract_scans" in rules:
        neurofuse("run", config, "features")
        assert scans_read(config) == scans


@pytest.mark.parametrize(
    ("arguments", "rules"),
    [
        (["--", "--forcerun", "classify"], CLASSIFY - {"fit_on_everyone"}),
        (["scale", "--", "-f"], {"scale_folds"}),
        (["features", "--", "-F"], FEATURES | {"list_scans"}),
    ],
)
def test_forcing_a_stage_reaches_its_own_jobs_and_no_earlier_ones(config, arguments, rules):
    assert set(dry_run(config, *arguments)) == rules
    assert len(list((config.parent / "results/.cache/extracted").glob("*/*"))) == 72


@pytest.mark.parametrize(
    "force",
    [
        lambda config: snakemake(config, "features", "-R", "features"),
        pytest.param(
            lambda config: neurofuse("run", config, "features", "--", "-F"), marks=pytest.mark.slow
        ),
    ],
)
def test_forcing_features_goes_behind_the_cache(config, finished, force):
    for entry in (config.parent / "results/.cache/extracted").glob("*/*.npz"):
        write_tree(entry, {**read_tree(entry), "reason": "spoilt"})
    forget_logs(config)
    force(config)
    assert scans_read(config) == 48
    assert result_files(config) == result_files(finished)


def test_cleaning_takes_only_the_cache_entries_that_are_out_of_use(config):
    results = config.parent / "results"
    (results / ".cache" / "notes.txt").write_text("mine")
    (scratch := results / "clinic" / f".partial-{'0' * 32}.tsv").touch()
    (config.parent / SCAN).unlink()
    edit_config(config, {"clinic.modalities.net.window_s": 50})
    before = result_files(config)
    # The scan's extraction and checksum, 24 networks, and the scratch file.
    assert "Removed 27 " in neurofuse("clean", config)
    assert (results / ".cache" / "notes.txt").exists()
    assert not scratch.exists()
    assert result_files(config) == before
    forget_logs(config)
    neurofuse("run", config, "features")
    assert scans_read(config) == 0


def remove(config, *keys):
    settings = node = yaml.safe_load(config.read_text())
    for key in keys[:-1]:
        node = node[key]
    del node[keys[-1]]
    config.write_text(yaml.safe_dump(settings))


def test_a_removed_method_and_modality_are_set_aside_and_a_users_file_is_not(config, finished):
    results, notes = config.parent / "results", "clinic/tasks/ad/group_lasso-mksvm/notes.txt"
    (results / notes).write_text("mine")
    edit_config(config, {"methods": ["none-svm"]})
    remove(config, "cohorts", "clinic", "modalities", "net")
    assert "Would set aside: clinic/features/net.npz" in snakemake(config, "-n")
    assert not (results / ".superseded").exists()
    assert "No longer part of the study" in neurofuse("run", config, "features")
    gone = {path for path in result_files(finished) if "net" in path or "group_lasso" in path}
    # These folders are replaced whole, when their stages are next run.
    gone = {path for path in gone if "/maps/" not in path and "/figures/" not in path}
    assert result_files(config).keys() == result_files(finished).keys() - gone | {notes}
    (aside,) = (results / ".superseded").iterdir()
    assert all((aside / path).read_bytes() == result_files(finished)[path] for path in gone)


@pytest.mark.slow
def test_after_removals_the_results_are_those_of_a_study_that_never_had_them(config, tmp_path):
    other = {"positive": "CN", "negative": "AD", "modalities": ["gm"]}
    edit_config(config, {"cohorts.second": SECOND, "clinic.tasks.other": other})
    neurofuse("run", config)
    edit_config(config, {"methods": ["none-svm"]})
    remove(config, "cohorts", "second")
    remove(config, "cohorts", "clinic", "tasks", "other")
    remove(config, "cohorts", "clinic", "modalities", "net")
    neurofuse("run", config)
    results, ignore = config.parent / "results", shutil.ignore_patterns("results")
    fresh = shutil.copytree(config.parent, tmp_path / "fresh", ignore=ignore) / config.name
    neurofuse("run", fresh)
    assert result_files(config) == result_files(fresh)
    assert {path.name for path in results.glob("[!.]*")} == {"clinic", "index.html"}
    rows = read_records(results / "clinic" / "metrics.tsv")
    assert {(row["task"], row["method"].partition("@")[0]) for row in rows} == {("ad", "none-svm")}


@pytest.mark.slow
def test_raw_scans_are_forced_cleaned_and_lose_their_anatomy(tmp_path):
    """The files are no images, so that each is found unusable at once, and cached as that."""
    (tmp_path / "participants.tsv").write_text("participant_id\tage\na\t70\n")
    for name in ("t1-a.nii", "cbf-a.nii"):
        (tmp_path / name).write_text(name)
    cohort = {
        "participants": {"path": "participants.tsv"},
        "anatomy": "t1-{subject}.nii",
        "modalities": {"cbf": {"kind": "cbf", "space": "native", "path": "cbf-{subject}.nii"}},
    }
    config, results = tmp_path / "study.yaml", tmp_path / "results"
    config.write_text(yaml.safe_dump({"cohorts": {"clinic": cohort}}))

    def preprocessed(*options):
        neurofuse("run", config, "preprocess", "--", *options)
        logs = results.glob("clinic/logs/**/*.log")
        return sum(log.read_text().count("\nPreprocessing ") for log in logs)

    assert preprocessed() == preprocessed("-f") == 2
    assert "Removed 0 " in neurofuse("clean", config)
    (picture := results / "clinic/qc/anatomy/a.jpg").parent.mkdir(parents=True, exist_ok=True)
    picture.touch()
    remove(config, "cohorts", "clinic", "anatomy")
    neurofuse("run", config, "cohort")
    assert [path for path in result_files(config) if "anatomy" in path] == []
    assert len(list(results.glob(".superseded/*/clinic/*/anatomy/*"))) == 2
    # Both preprocessed scans, and the T1's checksum.
    assert "Removed 3 " in neurofuse("clean", config)
