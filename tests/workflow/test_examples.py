"""The demo and the example configs, whole."""

import shutil

import pytest
import yaml

from neurofuse.demo import RECIPES
from neurofuse.demo.modalities import PLANTED
from neurofuse.io.artifacts import grouped, read_records
from neurofuse.paths import WORKFLOW
from tests.folders import aucs, edit_config, neurofuse, write_study

TASKS = {
    "hao2020": ["ad_vs_cn"],
    "song2023": ["esrd_mci"],
    "zhang2014": ["ad_vs_cn", "three_classes_laplacian"],
}


def test_the_demo_finds_its_planted_regions_and_gains_from_fusion(tmp_path):
    assert "synthetic" in neurofuse("demo", tmp_path)
    results = tmp_path / "results" / "demo"
    figures = aucs(results)
    single = [
        auc for method, auc in figures.items() if "@" in method and "covariates" not in method
    ]
    assert len(single) == 5
    assert min(auc for method, auc in figures.items() if "@" not in method) > max(single)
    planted = {region for regions in PLANTED.values() for region in regions}
    for method in "group_lasso-mksvm", "mfcc-mksvm":
        regions = read_records(results / "tasks" / "ad_vs_cn" / method / "regions.tsv")
        ranked = list(dict.fromkeys(r["feature"] for r in regions if r["modality"] != "csf"))
        assert set(ranked[:8]) <= planted
    assert (results / "report.html").stat().st_size < 5e6
    assert "Nothing to be done" in neurofuse("demo", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "cohort", "people", "least_auc"),
    [
        ("csf", "csf", 333, 0.87),
        ("abide_freesurfer", "abide", 1035, 0.62),
        ("abide_networks", "abide", 100, 0.4),
    ],
)
def test_examples_on_real_data(tmp_path, real_data, example, cohort, people, least_auc):
    (tmp_path / cohort).symlink_to(real_data / cohort)
    config = shutil.copy(WORKFLOW / "config" / "examples" / f"{example}.yaml", tmp_path)
    assert f"Included: {people} of " in neurofuse("run", config)
    figures = aucs(tmp_path / "results" / cohort)
    figures = {method: auc for method, auc in figures.items() if "@" not in method}
    assert figures["none-mksvm"] >= least_auc
    assert min(figures.values()) >= least_auc - 0.01


@pytest.mark.slow
def test_autism_carries_over_to_a_new_site_after_combat(tmp_path, real_data):
    (tmp_path / "abide").symlink_to(real_data / "abide")
    config = shutil.copy(WORKFLOW / "config" / "examples" / "abide_sites.yaml", tmp_path)
    assert "unseen by ComBat" in neurofuse("run", config)
    assert aucs(tmp_path / "results" / "abide")["none-svm"] > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_runs_on_its_synthetic_cohort(tmp_path, recipe):
    neurofuse("demo", tmp_path, "--recipe", recipe, "--no-run")
    # Every method and experiment runs, on fewer folds and tasks.
    tasks = yaml.safe_load((tmp_path / "study.yaml").read_text())["cohorts"][recipe]["tasks"]
    changes = {
        "validation": {"folds": 3, "repeats": 1, "inner_folds": 2},
        f"cohorts.{recipe}.tasks": {name: tasks[name] for name in TASKS[recipe]},
    }
    edit_config(tmp_path / "study.yaml", changes)
    assert "synthetic" in neurofuse("run", tmp_path / "study.yaml")
    results = tmp_path / "results" / recipe
    assert len(read_records(results / "participants.tsv")) == sum(RECIPES[recipe][0].values())
    first_task = TASKS[recipe][0]
    figures = grouped(read_records(results / "metrics.tsv", ["value"]), "task", "metric")
    assert all(row["value"] > 0.7 for row in figures[first_task, "auc"] if "@" not in row["method"])
    assert read_records(results / "optimistic.tsv")


@pytest.mark.slow
def test_pytorch_shares_a_process_with_the_other_libraries(tmp_path):
    pytest.importorskip("torch")
    config = write_study(tmp_path)
    edit_config(config, {"methods": ["lasso-hdnn", "none-svm"], "grids.hdnn.epochs": 2})
    neurofuse("run", config, "--cores", 1)
    assert {"lasso-hdnn", "none-svm"} <= aucs(tmp_path / "results" / "clinic").keys()
