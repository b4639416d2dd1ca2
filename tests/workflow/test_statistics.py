import numpy as np
import pytest
import yaml
from sklearn.metrics import brier_score_loss, roc_auc_score

from neurofuse.io.artifacts import grouped, read_records, write_tsv
from neurofuse.paths import WORKFLOW
from tests.folders import edit_config, neurofuse


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Age parts the classes better than `gm` does, `pet` is noise, and p01 has p00's `pet`."""
    folder, rng = tmp_path_factory.mktemp("statistics"), np.random.default_rng(0)
    ids, ill = [f"p{row:02}" for row in range(90)], np.arange(90) % 2
    sites, ages = np.repeat(["A", "B", "C"], [50, 24, 16]), rng.normal(60 + 15 * ill, 5).round()
    people = zip(ids, np.where(ill, "AD", "CN"), sites, ages, strict=True)
    write_tsv(folder / "people.tsv", ["participant_id", "dx", "site", "age"], people)
    gm, pet = rng.normal(size=(2, 90, 25))
    gm[:, :3] += 0.9 * ill[:, None]
    pet[1] = pet[0] + rng.normal(0, 0.05, 25)
    for name, values in {"gm": gm, "pet": pet}.items():
        header = ["participant_id", *(f"r{j}" for j in range(25))]
        write_tsv(folder / f"{name}.tsv", header, zip(ids, *values.T, strict=True))
    cohort = {
        "participants": {"path": "people.tsv", "label": "dx", "site": "site"},
        "modalities": {name: {"kind": "table", "path": f"{name}.tsv"} for name in ("gm", "pet")},
        "tasks": {"ad": {"positive": ["AD"], "negative": ["CN"]}},
        "methods": ["none-svm", "lasso-svm"],
        "validation": {"design": "leave_one_site_out", "inner_folds": 2, "permutations": 3},
        "harmonize": "combat",
        "covariates": ["age"],
        "subgroups": ["age"],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump({"cohorts": {"clinic": cohort}}))
    return folder / "results" / "clinic", neurofuse("run", folder / "study.yaml", "--cores", 1)


def test_the_summary_gives_the_verdicts(study):
    results, output = study
    for words in (
        "Covariates alone (age) do as well as the images",
        "Fusion adds nothing to the best single modality",
        "tested uncorrected: A, B, C",
        "look like scans of one person: p00 and p01",
        "from 3 permutations",
        "Baselines",
    ):
        assert words in output
    levels = {row["topic"]: row["level"] for row in read_records(results / "warnings.tsv")}
    assert (levels["covariates"], levels["basis"]) == ("warning", "note")


def test_sites_and_their_weighted_mean_follow_from_the_predictions(study):
    results, _ = study
    rows = read_records(results / "tasks/ad/lasso-svm/predictions.tsv", ["score", "probability"])
    sites = [
        roc_auc_score([row["class"] == "AD" for row in own], [row["score"] for row in own])
        for own in grouped(rows, "fold").values()
    ]
    subgroups = grouped(
        read_records(results / "subgroups.tsv", ["value", "n"]), "method", "variable", "metric"
    )
    assert [row["value"] for row in subgroups["lasso-svm", "site", "auc"]] == pytest.approx(sites)
    assert sum(row["n"] for row in subgroups["lasso-svm", "age", "accuracy"]) == 90
    metrics = grouped(read_records(results / "metrics.tsv", ["value"]), "method", "metric")
    (auc,), (brier,) = metrics["lasso-svm", "auc"], metrics["lasso-svm", "brier"]
    assert auc["basis"] == "weighted_folds"
    assert auc["value"] == pytest.approx(np.average(sites, weights=[50, 24, 16]))
    ill, probabilities = [r["class"] == "AD" for r in rows], [r["probability"] for r in rows]
    assert brier["value"] == pytest.approx(brier_score_loss(ill, probabilities))
    bins = grouped(read_records(results / "calibration.tsv", ["count"]), "method")
    assert sum(row["count"] for row in bins["lasso-svm"]) == 90


def test_baselines_are_compared_and_only_selectors_have_a_stability(study):
    results, _ = study
    assert set(grouped(read_records(results / "comparisons.tsv"), "family", "method", "other")) == {
        ("methods", "lasso-svm", "none-svm"),
        ("modalities", "none-svm", "none-svm@gm"),
        ("modalities", "none-svm", "none-svm@pet"),
        ("covariates", "none-svm", "none-svm@covariates"),
        ("covariates", "lasso-svm", "none-svm@covariates"),
    }
    stable = grouped(read_records(results / "stability.tsv"), "method", "modality")
    assert set(stable) == {("lasso-svm", "gm"), ("lasso-svm", "pet")}


@pytest.mark.slow
def test_age_sex_and_motion_do_as_well_as_the_abide_networks(tmp_path, real_data):
    (tmp_path / "abide").symlink_to(real_data / "abide")
    config = tmp_path / "study.yaml"
    config.write_text((WORKFLOW / "config" / "examples" / "abide_networks.yaml").read_text())
    covariates = ["AGE_AT_SCAN", "SEX", "func_mean_fd"]
    edit_config(config, {"covariates": covariates, "validation.repeats": 1})
    assert f"Covariates alone ({', '.join(covariates)}) do as well" in neurofuse("run", config)
