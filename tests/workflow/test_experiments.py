"""One small study with every kind of experiment, three classes and genotypes."""

import numpy as np
import pytest
import yaml

from neurofuse.demo.modalities import write_csf, write_genotypes, write_participants
from neurofuse.io.artifacts import grouped, read_records
from tests.folders import neurofuse

CONFIG = """
validation: {folds: 3, repeats: 2, inner_folds: 2}
demographics: [age, sex]
top: 5
methods:
  - ttest-svm
  - method: euclid-mksvm
    subsets: all
    surfaces: [[lambda_ratio, beta_csf], sigma]
    optimistic: true
    similarity: true
cohorts:
  c:
    participants: {path: participants.tsv, label: diagnosis}
    modalities:
      csf: {kind: table, path: csf.csv}
      snp: {kind: genotypes, path: genotypes.bed, gene_table: snp_genes.tsv, keep: 40,
            genes: [GENE001, GENE002, GENE003, GENE004, GENE005, GENE006]}
    tasks:
      stages: {classes: [CN, [EMCI, LMCI], AD]}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("experiments"), np.random.default_rng(0)
    subjects, stage = [f"s{n:02}" for n in range(72)], np.arange(72) % 4
    severity = np.array([0.0, 3, 3, 6])[stage]
    write_participants(folder, subjects, np.array(["CN", "EMCI", "LMCI", "AD"])[stage], rng)
    write_csf(folder, subjects, severity, rng)
    write_genotypes(folder, subjects, severity / 2, rng)
    (folder / "study.yaml").write_text(CONFIG)
    output = neurofuse("run", folder / "study.yaml")
    return folder / "results" / "c", output


def test_every_experiment_is_written_and_agrees_with_the_metrics(study):
    results, output = study
    numbers = ["value", "difference", "nested", "optimistic", "count", "mean"]

    def table(name):
        return read_records(results / f"{name}.tsv", numbers)

    value = {(row["method"], row["metric"]): row["value"] for row in table("metrics")}
    assert value["euclid-mksvm", "sensitivity_EMCI+LMCI"] > 0.5
    for row in table("gains") + table("comparisons"):
        expected = value[row["method"], row["metric"]] - value[row["other"], row["metric"]]
        assert row["difference"] == pytest.approx(expected)
    assert {(row["added"], row["other"]) for row in table("gains")} == {
        ("csf", "euclid-mksvm@snp"),
        ("snp", "euclid-mksvm@csf"),
        ("csf", "ttest-svm@snp"),
        ("snp", "ttest-svm@csf"),
    }

    assert len(table("optimistic")) == 9
    assert all(row["nested"] == value[row["method"], row["metric"]] for row in table("optimistic"))
    assert "optimistic" not in (results / "metrics.tsv").read_text()
    assert "nested" in next(line for line in output.splitlines() if "optimistic" in line)

    cells = grouped((row for row in table("surfaces") if row["metric"] == "auc"), "x", "y")
    assert {axes: len(rows) for axes, rows in cells.items()} == {
        ("lambda_ratio", "beta_csf"): 44,
        ("sigma", ""): 2,
    }
    confusion = grouped(table("confusion"), "method", "class")["ttest-svm", "EMCI+LMCI"]
    assert sum(row["count"] for row in confusion) == 36

    best_genes = [row for row in table("top_genes") if (row["class"], row["rank"]) == ("AD", "1")]
    assert [row["gene"] for row in best_genes] == ["GENE001"] * 4
    tops = grouped(table("top_features"), "method", "class", "modality")
    for row in (row for row in table("overlap") if row["of"] == "features"):
        own = (tops[row[side], row["class"], row["modality"]] for side in ("method", "other"))
        assert int(row["shared"]) == len(
            set.intersection(*({r["feature"] for r in o} for o in own))
        )

    people = read_records(results.parents[1] / "participants.tsv", ["age"])
    age = grouped(table("demographics"), "variable", "class")["age", "AD"][0]
    assert age["mean"] == pytest.approx(
        np.mean([p["age"] for p in people if p["diagnosis"] == "AD"])
    )

    method = "tasks/stages/euclid-mksvm"
    graph = grouped(table(f"{method}/similarity"), "graph", "positive")["csf", "AD"]
    matrix = np.array([[float(row[other["participant_id"]]) for other in graph] for row in graph])
    np.testing.assert_allclose(matrix, matrix.T)
    assert matrix[:18, :18].mean() > 2 * matrix[:18, -18:].mean()
    traces = grouped(
        read_records(results / method / "convergence.tsv", ["objective"]), "repeat", "fold", "class"
    )
    assert len(traces) == 18
    assert all(trace[-1]["objective"] <= trace[0]["objective"] for trace in traces.values())

    with np.load(results / "features" / "snp.npz") as stored:
        assert (stored["values"].dtype, stored["values"].shape) == (np.int8, (72, 48))
    assert "each fold keeps the 40" in output
    resolved = yaml.safe_load((results / "config.yaml").read_text())
    assert resolved["cohorts"]["c"]["methods"][0]["grids"]["ttest"] == {"p": [0.05]}
