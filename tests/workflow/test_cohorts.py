"""Cohorts as people really have them, through the command."""

import shutil
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
import yaml

from neurofuse.io.artifacts import grouped, read_records, write_tsv
from neurofuse.paths import WORKFLOW
from tests.folders import PEOPLE, aucs, edit_config, edit_text, neurofuse, write_study
from tests.phantoms import painted, save

QUICK = {"methods": ["none-mksvm"], "validation": {"folds": 3, "repeats": 1, "inner_folds": 2}}


def save_grey_matter(path, loss, rng):
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, *painted(rng.normal(0.5, 0.03, 116) - loss * (np.arange(116) // 6 == 6), 6))


def test_adni_conventions(tmp_path):
    rng, rows, day = np.random.default_rng(0), [], date(2006, 1, 10)
    courses = [
        "CN CN CN",
        "Dementia Dementia",
        "MCI MCI MCI",
        "MCI . Dementia",
        "MCI MCI",
        "MCI CN MCI",
    ]
    for number in range(42):
        ptid, course = (
            f"0{number % 5:02}_S_{number:04}",
            courses[number % 6].replace(".", "").split(" "),
        )
        ill = course[-1] == "Dementia"
        for visit, months, dx in zip(("bl", "m12", "m36"), (0, 12, 36), course, strict=False):
            csf = [600 + rng.normal(0, 50) if ill else ">1700", *rng.normal(300, 50, 2)]
            csf = csf if visit == "bl" and number < 24 else [-4, "", ""]
            when = day + timedelta(30.4 * months)
            rows.append([ptid, number % 5, visit, when, dx, 70, "Male", *csf])
        for days, loss in (-20, 0.1 * ill), (350, 0):
            folder = tmp_path / "cat12" / ptid / f"{day + timedelta(days)}_10_05_00.0" / "mri"
            save_grey_matter(folder / "mwp1scan.nii.gz", loss, rng)
    header = [
        "PTID",
        "SITE",
        "VISCODE",
        "EXAMDATE",
        "DX",
        "AGE",
        "PTGENDER",
        "ABETA",
        "TAU",
        "PTAU",
    ]
    lines = [",".join(f'"{cell}"' for cell in row) for row in (header, *rows)]
    (tmp_path / "ADNIMERGE.csv").write_text("\n".join(lines))
    shutil.copy(WORKFLOW / "config/examples/adni.yaml", config := tmp_path / "adni.yaml")
    edit_config(config, QUICK)
    output, results = neurofuse("run", config, "evaluate"), tmp_path / "results" / "adni"
    assert "MCI-converter (n = 7) against MCI-stable (n = 7)" in output
    assert "MCI (n = 28) against CN (n = 7)" in output
    assert "Kept without some modality: 3 labelled MCI-stable, 3 labelled MCI-converter" in output
    assert all("2005-12-21" in row["path"] for row in read_records(results / "scans.tsv"))
    assert read_records(results / "features" / "csf.tsv")[0]["ABETA"] == "1700.0"
    metrics = grouped(read_records(results / "metrics.tsv", ["value"]), "task", "method", "metric")
    assert metrics["conversion", "none-mksvm", "auc"][0]["value"] > 0.9
    assert metrics["conversion", "none-svm@absence", "auc"][0]["value"] < 0.7


def test_init_takes_a_cat12_folder_and_a_workbook_to_a_report(tmp_path):
    rng, book = np.random.default_rng(0), openpyxl.Workbook()
    for row in ["Memory clinic, spring"], [], ["No.", "Patient", "Sex", "Diagnosis"]:
        book.active.append(row)
    for number in range(1, 15):
        book.active.append(
            [number, f"P{number}", "FM"[number % 3 == 0], ["Control", "AD"][number % 2]]
        )
        save_grey_matter(tmp_path / "data/mri" / f"mwp1P{number}_T1.nii", 0.1 * (number % 2), rng)
    book.save(tmp_path / "data" / "clinic.xlsx")
    assert "gm for 14" in neurofuse("init", "data", cwd=tmp_path)
    lines = (tmp_path / "study.yaml").read_text().splitlines()
    assert sum(bool(line.partition("#")[0].strip()) for line in lines) <= 15
    edit_config(tmp_path / "study.yaml", {"methods": QUICK["methods"]})
    assert "AD (n = 7) against Control (n = 7)" in neurofuse("run", "study.yaml", cwd=tmp_path)
    assert aucs(tmp_path / "results" / "data")["none-mksvm"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dataset", "shown"),
    [
        ("ixi", ["t1w: 40 found", "young (n = 20), old (n = 20)"]),
        ("ds000240", ["t1w: 1 found", "asl: 1 found"]),
    ],
)
def test_init_then_check_on_real_folders(tmp_path, real_data, dataset, shown):
    neurofuse("init", real_data / dataset, cwd=tmp_path)
    output = neurofuse("check", "study.yaml", cwd=tmp_path)
    assert all(text in output for text in shown)


def test_incomplete_people_are_dropped_or_kept_beside_a_baseline_of_absence(tmp_path):
    rng, cohorts = np.random.default_rng(0), {}
    labels, ids = np.arange(150) % 2, [f"p{n:03}" for n in range(150)]
    write_tsv(tmp_path / "p.tsv", ["participant_id", "dx"], zip(ids, labels, strict=True))
    for name, share in ("mri", 1), ("csf", 0.6):
        x = rng.normal(size=(150, 60)) + 0.22 * labels[:, None]
        rows = [[ids[row], *x[row]] for row in rng.permutation(150)[: int(share * 150)]]
        write_tsv(
            tmp_path / f"{name}.tsv", ["participant_id", *(f"{name}{n}" for n in range(60))], rows
        )
    for rule in "drop", "keep":
        cohorts[rule] = {
            "participants": {"path": "p.tsv", "label": "dx"},
            "modalities": {
                name: {"kind": "table", "path": f"{name}.tsv"} for name in ("mri", "csf")
            },
            "tasks": {"t": {"positive": 1, "negative": 0}},
            "missing_modalities": rule,
        }
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"methods": "none-mksvm", "cohorts": cohorts})
    )
    neurofuse("run", tmp_path / "study.yaml", "evaluate")
    drop, keep = (
        read_records(tmp_path / "results" / rule / "tasks/t/none-mksvm/predictions.tsv", ["score"])
        for rule in cohorts
    )
    complete = {row["participant_id"] for row in drop}
    assert (len(complete), len(keep)) == (90, 150 * 5)
    assert aucs(tmp_path / "results" / "keep")["none-mksvm"] > 0.7
    assert aucs(tmp_path / "results" / "keep")["none-svm@absence"] == pytest.approx(0.5, abs=0.1)


def test_pooling_extracts_nothing_again_and_refuses_mismatches(config):
    write_study(config.parent / "north")
    edit_text(config.parent / "north" / "participants.tsv", "AD", "cn")
    north = {
        "participants": {"path": "north/participants.tsv", "label": "diagnosis"},
        "modalities": {"gm": {"layout": "cat12", "root": "north/gm"}},
    }
    pool = {"pool": ["clinic", "north"], "tasks": {"ad": {"positive": "AD", "negative": "CN"}}}
    edit_config(config, {"cohorts.north": north, "cohorts.again": north, "cohorts.both": pool})
    shutil.rmtree(config.parent / "results" / "clinic" / "logs")
    output, results = neurofuse("run", config), config.parent / "results"
    assert "AD (n = 12) against CN (n = 36)" in output
    assert "A site holds one class only: north (CN)" in output
    assert (
        sum(log.read_text().count("\nReading ") for log in results.rglob("*/logs/**/*.log")) == 24
    )
    own, pooled = (
        read_records(results / name / "features" / "gm.tsv") for name in ("north", "both")
    )
    assert pooled[24:] == [
        row | {"participant_id": f"north:{row['participant_id']}"} for row in own
    ]
    assert read_records(results / "both" / "participants.tsv")[-1]["site"] == "north"
    for change, message in [
        ({"cohorts.north.modalities.gm.atlas": "aal90"}, "differ in atlas"),
        ({"cohorts.north.modalities.gm.measure": "density"}, "clinic: volume, north: density"),
        ({"cohorts.both.pool": ["north", "again"]}, "is in two of the cohorts"),
    ]:
        edit_config(config, change)
        assert message in neurofuse("check", config, status=1)


def test_several_scans_are_averaged_and_a_modality_may_have_its_own_atlas(config):
    before = read_records(config.parent / "results/clinic/features/gm.tsv", "abcdef")
    shutil.copy(
        config.parent / "gm/mwp1sub-02.nii.gz", config.parent / "gm/mwp1sub-01_run-2.nii.gz"
    )
    write_tsv(config.parent / "other.tsv", ["index", "name"], enumerate("uvwxyz", start=1))
    gm = {"layout": "cat12", "root": "gm", "several": "mean"}
    gm["atlas"] = {"image": "atlas.nii.gz", "labels": "other.tsv"}
    edit_config(config, {"clinic.modalities.gm": gm})
    neurofuse("run", config, "features")
    after = read_records(config.parent / "results/clinic/features/gm.tsv", "uvwxyz")
    assert [row["u"] for row in after[:2]] == [
        (before[0]["a"] + before[1]["a"]) / 2,
        before[1]["a"],
    ]


def test_odd_names_and_ids_stay_text_and_inside_the_results(tmp_path):
    config = write_study(tmp_path / "study")
    odd_ids = dict(
        zip(PEOPLE, ["../../up", "{subject}", "=1+1", 'it\'s "é"', "$(id) *", "a/b"], strict=False)
    )
    rows = [(odd_ids.get(s, s), "AD" if n % 2 else "CN", s) for n, s in enumerate(PEOPLE)]
    book = openpyxl.Workbook()
    for row in ("participant_id", "diagnosis", "file"), *rows:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).data_type = "s"
    book.save(config.parent / "people.xlsx")
    names = "../{c} é", "../m'\"$x", "-/../{t}", "=<b>%41"
    bold = {"kind": "bold", "path": "bold/{file}.nii.gz", "tr": 2, "window_s": 40}
    cohort = {
        "participants": {"path": "people.xlsx", "label": "diagnosis"},
        "modalities": {names[1]: bold},
        "tasks": {names[2]: {"positive": "AD", "negative": "CN"}},
        "methods": [{"method": "none-svm", "name": names[3]}],
    }
    edit_config(config, {"cohorts": {names[0]: cohort}})
    inputs = set(tmp_path.rglob("*"))
    assert f"Cohort {names[0]}" in neurofuse("run", config)
    (results,) = (config.parent / "results").glob("[!.]*/")
    assert all(path.is_relative_to(results.parent) for path in set(tmp_path.rglob("*")) - inputs)
    first = read_records(results / "metrics.tsv")[0]
    assert (first["modalities"], first["task"], first["method"]) == names[1:]
    assert {r["participant_id"] for r in read_records(results / "participants.tsv")} == {
        r[0] for r in rows
    }
    assert "\n'=1+1\t" in (results / "participants.tsv").read_text()
    assert len(list(results.glob("timeseries/*/*.tsv"))) == 24


def test_an_effect_of_age_alone_falls_to_chance_once_declared_and_a_true_one_survives(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(300) % 2
    ids, age = [f"p{n:03}" for n in range(300)], rng.normal(65 + 10 * labels, 7)
    rows = zip(ids, labels, age, rng.choice(["F", "M"], 300), strict=True)
    write_tsv(tmp_path / "p.tsv", ["participant_id", "dx", "age", "sex"], rows)
    modalities = {}
    for name, effect in ("aging", 0), ("disease", 0.8):
        x = rng.normal(size=(300, 20)) + age[:, None] / 10 + effect * np.outer(labels, [1, 0] * 10)
        header = ["participant_id", *(f"{name}{n}" for n in range(20))]
        write_tsv(tmp_path / f"{name}.tsv", header, ([i, *r] for i, r in zip(ids, x, strict=True)))
        modalities[name] = {"kind": "table", "path": f"{name}.tsv"}
    plain = {
        "participants": {"path": "p.tsv", "label": "dx"},
        "modalities": modalities,
        "tasks": {"t": {"positive": 1, "negative": 0}},
    }
    cohorts = {"plain": plain, "adjusted": plain | {"confounds": ["age", "sex"]}}
    study = {"methods": {"method": "none-svm", "subsets": "each"}, "cohorts": cohorts}
    (config := tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    neurofuse("run", config, "evaluate")
    before, after = (aucs(tmp_path / "results" / name) for name in cohorts)
    assert before["none-svm@aging"] > 0.75
    assert after["none-svm@aging"] == pytest.approx(0.5, abs=0.08)
    assert after["none-svm@disease"] > 0.75
    edit_text(tmp_path / "p.tsv", str(age[3]), "")
    assert "the confound 'age' is empty for p003" in neurofuse("check", config, status=1)


def test_a_level_that_one_pooled_cohort_lacks_is_zero_there(tmp_path):
    cohorts = {"both": {"pool": ["a", "b"]}}
    for name, levels in ("a", ["e3", "e4"]), ("b", ["e2", None]):
        rows = zip("xy", levels, [1, 2], strict=True)
        write_tsv(tmp_path / f"{name}.tsv", ["participant_id", "apoe", "tau"], rows)
        table = {"kind": "table", "path": f"{name}.tsv", "categorical": "apoe"}
        cohorts[name] = {"participants": {"path": f"{name}.tsv"}, "modalities": {"m": table}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"cohorts": cohorts}))
    neurofuse("run", tmp_path / "study.yaml", "evaluate")
    rows = read_records(tmp_path / "results" / "both" / "features" / "m.tsv")
    assert [row["apoe=e2"] for row in rows] == ["0.0", "0.0", "1.0", ""]
