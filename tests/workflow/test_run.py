import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from neurofuse.io.artifacts import read_records, write_tsv
from neurofuse.stages.task import TaskData
from tests.folders import (
    LABELS,
    PEOPLE,
    aucs,
    edit_config,
    neurofuse,
    result_files,
    save_image,
    snakemake,
    write_study,
)
from tests.studies import cross_validate, method_of


def results_of(config):
    return config.parent / "results" / "clinic"


def header(path):
    return path.read_text().partition("\n")[0].split("\t")


def test_results_have_their_documented_columns(finished):
    folder = results_of(finished)
    for path, columns in {
        "participants.tsv": "participant_id label included reason csf gm net",
        "features/gm.tsv": "participant_id a b c d e f",
        "timeseries/net/sub-01.tsv": "a b c d e f",
        "tasks/ad/splits.tsv": "participant_id repeat fold",
        "tasks/ad/none-svm/predictions.tsv": (
            "participant_id repeat fold label predicted score probability class"
        ),
        "tasks/ad/none-svm/regions.tsv": "modality feature frequency weight coefficient class",
        "metrics.tsv": "task method modalities metric value sd ci_low ci_high basis persons",
    }.items():
        assert header(folder / path) == columns.split()


def test_metrics_follow_from_predictions_on_the_listed_folds(finished):
    task = results_of(finished) / "tasks" / "ad"
    rows = read_records(task / "group_lasso-mksvm" / "predictions.tsv", ["score"])
    splits = read_records(task / "splits.tsv")
    assert [{key: row[key] for key in splits[0]} for row in rows] == splits
    assert all((row["score"] > 0) == (row["predicted"] == "AD") for row in rows)
    folds = [[r for r in rows if (r["repeat"], r["fold"]) == (a, b)] for a in "12" for b in "123"]
    expected = [
        roc_auc_score([r["label"] == "AD" for r in f], [r["score"] for r in f]) for f in folds
    ]
    assert aucs(results_of(finished))["group_lasso-mksvm"] == pytest.approx(np.mean(expected))
    assert np.mean(expected) > 0.8


def test_the_stages_give_what_the_search_gives_in_memory(finished):
    data = TaskData.read(results_of(finished) / "work/tasks/ad/dataset.npz").dataset
    data = data.only(["csf", "gm", "net"])
    method = method_of("group_lasso-mksvm")
    performance, _ = cross_validate(method, data, folds=3, repeats=2, inner_folds=2)
    rows = read_records(
        results_of(finished) / "tasks/ad/group_lasso-mksvm/predictions.tsv", ["score"]
    )
    in_memory = np.concatenate([scores[0] for _, scores in performance.folds.values()])
    np.testing.assert_array_equal(np.sort(in_memory), sorted(row["score"] for row in rows))


def test_one_core_stage_by_stage_with_shuffled_rows_gives_the_same_numbers(finished, tmp_path):
    config = write_study(tmp_path)
    for table in tmp_path / "participants.tsv", tmp_path / "csf.tsv":
        first, *rows = table.read_text().splitlines()
        table.write_text("\n".join([first, *rows[::-1]]))
    for stage, written, not_yet in [
        ("features", "features/gm.tsv", "tasks"),
        ("select", "tasks/ad/group_lasso-mksvm/selection", "tasks/ad/none-svm/predictions.tsv"),
        ("evaluate", "metrics.tsv", "report.html"),
    ]:
        neurofuse("run", config, stage, "--cores", 1)
        assert (results_of(config) / written).exists()
        assert not (results_of(config) / not_yet).exists()
    assert result_files(config).items() <= result_files(finished).items()


def test_a_broken_or_absent_scan_costs_that_participant_only(config):
    scan = config.parent / "gm" / "mwp1sub-02.nii.gz"
    scan.write_bytes(scan.read_bytes()[:150])
    (config.parent / "bold" / "sub-03.nii.gz").unlink()
    imaging = {"positive": "AD", "negative": "CN", "modalities": ["gm"]}
    edit_config(config, {"clinic.tasks.gm only": imaging, "clinic.participants.exclude": "sub-04"})
    edit_config(config, {"methods": ["none-svm"]})
    output = neurofuse("run", config)
    assert (
        "labelled CN, 1 missing a modality; of 12 labelled AD, 1 unusable and 1 excluded" in output
    )
    people = {r["participant_id"]: r for r in read_records(results_of(config) / "participants.tsv")}
    assert list(people) == PEOPLE
    assert (people["sub-02"]["included"], people["sub-02"]["gm"]) == ("false", "failed")
    assert (people["sub-03"]["included"], people["sub-03"]["reason"]) == ("true", "net: no file")
    for task, lost in ("ad", {"sub-02", "sub-03", "sub-04"}), ("gm only", {"sub-02", "sub-04"}):
        rows = read_records(results_of(config) / "tasks" / task / "none-svm" / "predictions.tsv")
        assert {row["participant_id"] for row in rows} == set(PEOPLE) - lost
    assert not (results_of(config) / "timeseries" / "net" / "sub-03.tsv").exists()
    assert "mwp1sub-02.nii.gz" in (results_of(config) / "report.html").read_text()


def test_many_broken_scans_stop_the_run_through_either_command(config):
    for subject in PEOPLE[:5]:
        (config.parent / "gm" / f"mwp1{subject}.nii.gz").write_text("not an image")
    for output in neurofuse("run", config, status=1), snakemake(config, status=1):
        assert "modalities.gm: 5 of 24 scans are unusable, and max_excluded allows 20%" in output
        assert f"Log: {results_of(config)}/logs/collect_features/gm.log" in output


def test_a_wrong_key_stops_snakemake_before_any_job(tmp_path):
    config = write_study(tmp_path)
    edit_config(config, {"sead": 1})
    assert "Did you mean 'seed'?" in snakemake(config, status=1)
    assert not (tmp_path / "results").exists()


def test_small_classes_stop_snakemake_only_where_tasks_are_wanted(config):
    edit_config(config, {"validation.folds": 13})
    assert "class 'AD' has 12 usable people" in snakemake(config, status=1)
    (results_of(config) / "participants.tsv").unlink()
    output = snakemake(config, "features")
    assert "Included: 24 of 24 listed." in output
    assert "AUC" not in output


@pytest.mark.slow
def test_a_second_cohort_with_its_own_settings_is_added_by_config(config):
    table = {"csf": {"kind": "table", "path": "csf.tsv", "columns": "tau"}}
    cohort = {
        "participants": {"path": "participants.tsv", "label": "diagnosis"},
        "modalities": table,
        "tasks": {"cn": {"positive": "CN", "negative": "AD"}},
        "methods": ["ttest-svm"],
    }
    edit_config(config, {"cohorts.second": cohort})
    before = (results_of(config) / "report.html").stat().st_mtime_ns
    assert "ttest-svm  0." in snakemake(config)
    assert aucs(config.parent / "results" / "second")["ttest-svm"] > 0.8
    assert (results_of(config) / "report.html").stat().st_mtime_ns == before
    assert {path.name for path in (config.parent / "results").glob("[!.]*")} == {
        "clinic",
        "second",
        "index.html",
    }
    assert 'href="second/report.html"' in (config.parent / "results/index.html").read_text()


def test_the_starter_config_passes_the_check_once_its_files_exist(tmp_path):
    neurofuse("init", cwd=tmp_path)
    assert "exists already" in neurofuse("init", cwd=tmp_path, status=1)
    assert "participants.tsv" in neurofuse("check", "study.yaml", cwd=tmp_path, status=1)
    (tmp_path / "vbm").mkdir()
    rows = [f"{subject}\t{'AD' if row % 2 else 'CN'}" for row, subject in enumerate(PEOPLE)]
    (tmp_path / "participants.tsv").write_text("\n".join(["participant_id\tdiagnosis", *rows]))
    for subject in PEOPLE[1:]:
        save_image(tmp_path / "vbm" / f"mwp1{subject}.nii.gz", LABELS)
    (tmp_path / "vbm" / "mwp1sub-02.nii.gz").write_text("damaged")
    output = neurofuse("check", "study.yaml", cwd=tmp_path)
    assert "gm: 23 found, none for sub-01" in output
    assert "will be left out, sub-02: mwp1sub-02.nii.gz" in output
    assert "task ad_vs_cn: CN (n = 11), AD (n = 12)" in output


def test_a_head_size_column_is_removed_in_the_folds_and_not_from_the_features(config):
    """Patients' maps are scaled as their heads are, which is all that tells them apart."""
    rng = np.random.default_rng(0)
    rows = [
        (s, "AD" if n % 2 else "CN", rng.normal(1400 + n % 2 * 300, 80))
        for n, s in enumerate(PEOPLE)
    ]
    for subject, _, icv in rows:
        density = rng.normal(0.6, 0.01, 7)[LABELS] * (LABELS > 0) * icv / 1500
        save_image(config.parent / "gm" / f"mwp1{subject}.nii.gz", density)
    rows[0] = (*rows[0][:2], None)
    write_tsv(config.parent / "participants.tsv", ["participant_id", "diagnosis", "ICV"], rows)
    edit_config(config, {"clinic.tasks.ad.modalities": ["gm"], "methods": ["none-svm"]})
    neurofuse("run", config, "evaluate")
    assert aucs(results_of(config))["none-svm"] > 0.95
    before = read_records(results_of(config) / "features" / "gm.tsv")
    edit_config(config, {"clinic.modalities.gm.head_size": "icv"})
    neurofuse("run", config, "evaluate")
    assert aucs(results_of(config))["none-svm"] < 0.75
    assert read_records(results_of(config) / "features" / "gm.tsv") == before[1:]
    assert (
        "no positive head_size"
        in read_records(results_of(config) / "participants.tsv")[0]["reason"]
    )


def test_demographics_count_each_family_in_each_class_and_take_sites_as_categories(config):
    rows = [
        (s, "AD" if n % 2 else "CN", n // 2, 2 if n % 2 else 1 + n % 4)
        for n, s in enumerate(PEOPLE)
    ]
    header = ["participant_id", "diagnosis", "family", "SITE"]
    write_tsv(config.parent / "participants.tsv", header, rows)
    edit_config(config, {"clinic.participants.person": "family", "demographics": "site"})
    edit_config(config, {"clinic.tasks.ad.modalities": ["csf"], "methods": ["none-svm"]})
    neurofuse("run", config, "evaluate")
    table = read_records(results_of(config) / "demographics.tsv", ["p"])
    assert {(row["n"], row["test"]) for row in table} == {("12", "chi-squared test")}
    assert table[0]["p"] < 1e-4
