"""A change redoes exactly what depends on it."""

import os
import re
import shutil

import numpy as np
import pytest
import yaml

from tests.folders import edit_config, edit_text, neurofuse, snakemake, write_scans

FEATURES = {"extract_scans", "collect_features", "account_for_participants"}
PAGES = {"write_report", "write_index"}
REPORT = {"record_provenance", "evaluate_cohort", "judge_significance", "freeze_model"} | PAGES
EXPLAIN = {"rank_features", "explain_features", "paint_maps"}
CLASSIFY = {"classify_folds", "tabulate_method", "fit_on_everyone"} | EXPLAIN | REPORT
SELECT = {"select_folds"} | CLASSIFY
TASKS = {"describe_people", "split_task", "scale_folds"} | SELECT


def setting(key, value):
    return lambda config: edit_config(config, {key: value})


def reorder_keys(config):
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()), sort_keys=True))


def shuffle_people(config):
    header, *rows = (config.parent / "participants.tsv").read_text().splitlines()
    (config.parent / "participants.tsv").write_text("\n".join([header, *rows[::-1]]))


def correct_label(config):
    edit_text(config.parent / "participants.tsv", "sub-01\tCN", "sub-01\tAD")


def add_person(config):
    write_scans(config.parent, "sub-00", True, np.random.default_rng(1))
    edit_text(config.parent / "participants.tsv", "sub-01\t", "sub-00\tAD\nsub-01\t")


def replace_by_older(config):
    os.utime(config.parent / "gm" / "mwp1sub-03.nii.gz", (1, 1))


def delete(path):
    return lambda config: (config.parent / "results" / path).unlink()


def lose_records(config):
    shutil.rmtree(config.parent / "results" / ".snakemake")


CHANGES = {
    "nothing but the folder": (lambda config: None, set(), 0),
    "keys reordered": (reorder_keys, set(), 0),
    "rows shuffled": (shuffle_people, set(), 0),
    "a default spelled out": (setting("grids.mksvm.C", [10, 1, 0.1]), set(), 0),
    "C grid": (setting("grids.mksvm.C", [2]), CLASSIFY, 0),
    "lambda grid": (setting("grids.group_lasso.lambda_ratio", [0.3]), SELECT, 0),
    "method removed": (setting("methods", ["none-svm"]), REPORT | EXPLAIN, 0),
    "seed": (setting("seed", 1), TASKS, 0),
    "label": (correct_label, TASKS | {"account_for_participants"}, 0),
    "window": (setting("clinic.modalities.net.window_s", 50), FEATURES | TASKS, 0),
    "new person": (add_person, FEATURES | TASKS | {"list_scans"}, 2),
    "older scan": (replace_by_older, FEATURES | TASKS, 1),
    "metrics deleted": (delete("clinic/metrics.tsv"), REPORT, 0),
    "records lost": (lose_records, FEATURES | TASKS | {"list_scans"}, 0),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_these_rules_and_reads_this_many_scans(config, name):
    change, rules, scans = CHANGES[name]
    logs = config.parent / "results" / "clinic" / "logs"
    shutil.rmtree(logs)
    change(config)
    output = snakemake(config)
    assert set(re.findall(r"rule (\w+):", output)) - {"all", "mark_records"} == rules
    assert sum(log.read_text().count("\nReading ") for log in logs.rglob("*.log")) == scans
    metrics = (logs.parent / "metrics.tsv").read_text()
    assert ("group_lasso" in metrics) == (name != "method removed")


def test_a_new_c_grid_leaves_other_methods_alone(config):
    other = config.parent / "results/clinic/tasks/ad/none-svm/predictions.tsv"
    before = other.stat().st_mtime_ns
    edit_config(config, {"grids.mksvm.C": [2]})
    neurofuse("run", config)
    assert other.stat().st_mtime_ns == before
