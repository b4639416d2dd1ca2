"""Sites, confounds, given splits and permutations, through the command."""

import numpy as np
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from neurofuse.io.artifacts import grouped, read_records, write_tsv
from tests.folders import aucs, edit_config, neurofuse

N = 90


def cohort(path="x.tsv", where=None, **keys):
    people = {"path": "people.tsv", "label": "dx", "site": "hospital", "where": where or {}}
    own = {"participants": people, "modalities": {"x": {"kind": "table", "path": path}}}
    return (
        own | ({"tasks": {"t": {"positive": "AD", "negative": "CN"}}} if not where else {}) | keys
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, rng, site = (
        tmp_path_factory.mktemp("designs"),
        np.random.default_rng(0),
        np.arange(N) % 3,
    )
    ill = np.arange(N) // 3 < np.array([5, 15, 25])[site]
    ids, by_site = [f"p{n:02}" for n in range(N)], rng.normal(size=(3, 12))[site]
    rows = zip(ids, np.where(ill, "AD", "CN"), np.array(list("abc"))[site], strict=True)
    write_tsv(folder / "people.tsv", ["participant_id", "dx", "hospital"], rows)
    names = [f"f{n}" for n in range(12)]
    for name, effect in ("x", 1.2), ("sites", 0):
        values = rng.normal(size=(N, 12)) + by_site + effect * ill[:, None] * (np.arange(12) < 4)
        rows = [[id_, *row] for id_, row in zip(ids, values, strict=True)]
        write_tsv(folder / f"{name}.tsv", ["participant_id", *names], rows)
        backwards = ([row[0], *row[:0:-1]] for row in rows)
        write_tsv(folder / f"{name}_backwards.tsv", ["participant_id", *names[::-1]], backwards)
    tested = ((id_, "test" if n in (0, 3, 81, 84, 87) else "train") for n, id_ in enumerate(ids))
    write_tsv(folder / "own.tsv", ["participant_id", "fold"], tested)
    cohorts = {
        "own": cohort(validation={"design": {"splits": "own.tsv"}, "permutations": 19}),
        "plain": cohort("sites.tsv", validation={"permutations": 19}),
        "combat": cohort("sites.tsv", harmonize="combat", confounds="x.missing_share"),
        "by_site": cohort(
            harmonize="combat", validation={"design": "leave_one_site_out", "permutations": 19}
        ),
        "ours": cohort(where={"hospital": ["a", "c"]}),
        "theirs": cohort("x_backwards.tsv", where={"hospital": "b"}),
        "external": {
            "pool": ["ours", "theirs"],
            "validation": {"design": {"test_on": "theirs"}},
            "tasks": cohort()["tasks"],
        },
    }
    validation = {"folds": 5, "repeats": 2, "inner_folds": 3}
    config = {"methods": "none-svm", "validation": validation, "cohorts": cohorts}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    neurofuse("run", folder / "study.yaml", "evaluate")
    return folder / "results"


def permutation_test(folder):
    rows = read_records(folder / "permutations.tsv", ["observed", "null_mean", "p"])
    return grouped(rows, "metric")["auc"][0]


def test_a_site_effect_passes_for_disease_until_it_is_harmonised(results):
    assert aucs(results / "plain")["none-svm"] > 0.7
    assert aucs(results / "plain")["none-svm@covariates"] > 0.7
    assert aucs(results / "combat")["none-svm"] == pytest.approx(0.5, abs=0.12)


def test_permuting_within_sites_sees_through_a_site_effect(results):
    test = permutation_test(results / "plain")
    assert test["observed"] == aucs(results / "plain")["none-svm"]
    assert test["null_mean"] > 0.65
    assert test["p"] > 0.1
    assert len(read_records(results / "plain/permutation_null.tsv")) == 19


def test_a_true_effect_carries_over_to_sites_that_were_left_out(results):
    task = results / "by_site/tasks/t"
    site_of = {row["participant_id"]: row["site"] for row in read_records(task / "people.tsv")}
    folds = {(r["fold"], site_of[r["participant_id"]]) for r in read_records(task / "splits.tsv")}
    assert folds == {("1", "a"), ("2", "b"), ("3", "c")}
    test = permutation_test(results / "by_site")
    assert test["observed"] == pytest.approx(aucs(results / "by_site")["none-svm"])
    assert test["observed"] > 0.85
    assert test["p"] == 0.05


def test_permutations_leave_a_small_test_set_its_classes(results):
    assert len(read_records(results / "own/tasks/t/none-svm/predictions.tsv")) == 5
    null = read_records(results / "own/permutation_null.tsv", ["auc"])
    assert {round(6 * row["auc"], 9) for row in null} <= set(range(7))
    assert len({row["auc"] for row in null}) > 2


def test_another_cohort_is_scored_by_feature_name(results):
    rows = read_records(results / "external/tasks/t/none-svm/predictions.tsv", ["score"])
    assert [row["participant_id"] for row in rows] == [f"theirs:p{n:02}" for n in range(1, N, 3)]
    expected = roc_auc_score([row["label"] == "AD" for row in rows], [row["score"] for row in rows])
    assert aucs(results / "external")["none-svm"] == pytest.approx(expected)
    assert expected > 0.8


def test_an_unknown_quality_figure_is_named_with_the_nearest(config):
    edit_config(config, {"confounds": "csf.missing"})
    assert "Did you mean 'missing_share'?" in neurofuse("run", config, "splits", status=1)
