"""`neurofuse predict` and `FrozenModel.predict`, with the stored model."""

import shutil

import numpy as np
import pandas as pd
import pytest

from neurofuse.cli.predict import predict_study
from neurofuse.errors import UserError
from neurofuse.frozen import load
from neurofuse.io.artifacts import read_records
from tests.folders import edit_config, edit_text
from tests.frozen.clinic import FILES


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def predict(stored, out="out.tsv", work=None):
    predict_study(stored / "model", stored / "people/new.yaml", stored / out, [], work, "1")
    return read(stored / out)


def only(stored, *modalities):
    edit_config(
        stored / "people/new.yaml", {"clinic.modalities": {m: FILES[m] for m in modalities}}
    )


def keep_rows(path, *ids):
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *(row for row in rows if row.startswith(ids))]) + "\n")


def test_one_person_alone_and_in_python_gets_the_score_of_the_batch(stored):
    for name in "people.tsv", "csf.tsv", "snps.raw":
        keep_rows(stored / "people" / name, "new-01")
    alone, batch = predict(stored, work=stored / "work"), read(stored / "scores.tsv")
    figures = [name for name in batch if name.startswith(("score", "probability"))]
    np.testing.assert_allclose(alone[figures], batch.loc[["new-01"], figures], atol=1e-6)
    assert alone.drivers.item() == batch.drivers["new-01"]

    features = stored / "work/cohorts/clinic/features"
    snps = pd.read_csv(stored / "people/snps.raw", sep=" ", index_col="IID")
    tables = {name: read(features / f"{name}.tsv").iloc[:, ::-1] for name in ("gm", "fdg", "csf")}
    tables["snp"] = snps.rename(columns=lambda name: name.partition("_")[0])
    for csf in tables["csf"], read(stored / "people/csf.tsv"):
        people = read(stored / "people/people.tsv")
        scores = load(stored / "model").predict(tables | {"csf": csf}, people)
        np.testing.assert_allclose(scores[figures], alone[figures], atol=1e-12)


def test_nobody_vanishes_when_scans_fail(stored):
    only(stored, "gm")
    for id_ in "new-00", "new-02":
        (stored / f"people/gm/mwp1{id_}.nii.gz").write_text("no image")
    edit_config(stored / "people/new.yaml", {"clinic.participants.exclude": ["new-02"]})
    scores = predict(stored)
    assert scores.score.notna().tolist() == [False, True, False]
    assert "gm: " in scores.reason["new-00"] and "excluded" in scores.reason["new-02"]
    assert "scored without csf" in scores["flags"]["new-01"]


def test_the_only_person_gets_a_row_if_they_cannot_be_scored(stored):
    only(stored, "csf")
    keep_rows(stored / "people/people.tsv", "new-00")
    table = read(stored / "people/people.tsv").assign(age=np.nan)
    table.to_csv(stored / "people/people.tsv", sep="\t")
    with pytest.raises(UserError, match="nobody could be scored"):
        predict(stored)
    assert "'age' is empty" in read(stored / "out.tsv").reason.item()


def test_a_gap_in_a_table_is_imputed_alone_as_in_a_batch(stored):
    only(stored, "csf")
    table = read(stored / "people/csf.tsv")
    table.loc["new-01", ["tau", "note"]] = np.nan
    table.to_csv(stored / "people/csf.tsv", sep="\t")
    batch = predict(stored).loc["new-01"]
    keep_rows(stored / "people/people.tsv", "new-01")
    assert predict(stored).score.item() == pytest.approx(batch.score, abs=1e-12)
    assert "stands in for 1 of 4 features (tau)" in batch["flags"]


def test_python_and_the_command_agree_on_an_empty_category(stored):
    only(stored, "csf")
    table = read(stored / "people/csf.tsv")
    table.loc["new-01", "apoe"] = None
    table.to_csv(stored / "people/csf.tsv", sep="\t")
    scores = load(stored / "model").predict({"csf": table}, read(stored / "people/people.tsv"))
    np.testing.assert_allclose(scores.score, predict(stored).score, atol=1e-12)


def test_a_category_counts_once_among_the_gaps(stored):
    table, people = (read(stored / "people" / name) for name in ("csf.tsv", "people.tsv"))
    table.loc[["new-00", "new-01"], "apoe"] = None
    table.loc[["new-01", "new-02"], "tau"] = np.nan
    table.loc["new-02", "abeta"] = np.nan
    scores = load(stored / "model").predict({"csf": table}, people)
    assert scores.score.notna().tolist() == [True, False, False]
    assert "stands in for 2 of 4 features (apoe=e3, apoe=e4)" in scores["flags"]["new-00"]
    assert "csf: lacks 2 of 4 features (tau, abeta)" in scores.reason["new-02"]


def test_genotypes_are_turned_to_the_counted_allele_and_another_strand_is_refused(stored):
    only(stored, "snp")
    before, path = predict(stored), stored / "people/snps.raw"
    table = pd.read_csv(path, sep=" ")
    table["rs1_G(/A)"] = 2 - table.pop("rs1_A(/G)")
    table.to_csv(path, sep=" ", index=False)
    pd.testing.assert_frame_equal(predict(stored), before)
    edit_text(path, "rs1_G(/A)", "rs1_C(/T)")
    with pytest.raises(UserError, match="alleles differ"):
        predict(stored)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("people.tsv", "\tF\t", "\tFemale\t", "'sex' is 'Female' for new-00.*one of: F, M"),
        ("people.tsv", "\tage\t", "\tyears\t", "needs the confound 'age'"),
        ("csf.tsv", "\te4", "\tE4/E4", "'apoe' is 'E4/E4' for new-.*one of: e3, e4"),
    ],
)
def test_what_the_model_never_saw_is_refused(stored, name, old, new, message):
    only(stored, "csf")
    edit_text(stored / "people" / name, old, new)
    with pytest.raises(UserError, match=message):
        predict(stored)


def test_a_new_site_and_a_wrong_unit_are_flagged(stored):
    only(stored, "csf")
    edit_text(stored / "people/people.tsv", "South", "East")
    table = read(stored / "people/csf.tsv").astype({"tau": float})
    table.loc["new-02", "tau"] /= 1000
    table.to_csv(stored / "people/csf.tsv", sep="\t")
    scores = predict(stored)
    assert scores["flags"].str.contains("'East' is new.*uncorrected").tolist() == [0, 1, 0]
    assert scores.unlike_training.tolist() == [False, False, True]
    assert "unlike the training data: tau (-" in scores["flags"]["new-02"]


def test_another_unit_of_map_is_refused(stored):
    only(stored, "gm")
    for path in (stored / "people/gm").iterdir():
        path.rename(path.with_name(path.name.replace("mwp1", "m0wp1")))
    edit_text(stored / "people/new.yaml", "mwp1", "m0wp1")
    with pytest.raises(UserError, match="trained on mL, but these features are in mL, head size"):
        predict(stored)


def test_several_cohorts_get_a_column(stored):
    cohort = {"participants": {"path": "people.tsv"}, "modalities": {"csf": FILES["csf"]}}
    edit_config(stored / "people/new.yaml", {"cohorts": {"a": cohort, "b": cohort}})
    predict(stored)
    assert [row["cohort"] for row in read_records(stored / "out.tsv")] == list("aaabbb")


@pytest.mark.parametrize("out", ["people/csf.tsv", "people/new.yaml", "model/out.tsv", "people"])
def test_nothing_but_a_table_of_scores_is_overwritten(stored, out):
    with pytest.raises(UserError, match="--out"):
        predict(stored, out)


def test_a_work_folder_must_be_its_own(stored):
    with pytest.raises(UserError, match="--work"):
        predict(stored, work=stored / "people")


def test_scores_that_serve_as_an_input_are_kept(stored):
    shutil.copy(stored / "scores.tsv", stored / "people/earlier.tsv")
    edit_config(stored / "people/new.yaml", {"clinic.participants.path": "earlier.tsv"})
    only(stored, "csf")
    with pytest.raises(UserError, match="one of the inputs"):
        predict(stored, "people/earlier.tsv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="tau"), "no column 'tau'"),
        (lambda table: table.assign(tau="high"), "'tau' holds high"),
        (lambda table: pd.concat([table, table]), "twice"),
        (lambda table: table.to_numpy(), "must be a pandas DataFrame"),
    ],
)
def test_python_refuses_a_faulty_table(stored, change, message):
    table, people = (read(stored / "people" / name) for name in ("csf.tsv", "people.tsv"))
    with pytest.raises(UserError, match=message):
        load(stored / "model").predict({"csf": change(table)}, people)
