"""`auto` against a tuned linear SVM, logistic regression and random forest, on the same folds.

    NEUROFUSE_TEST_DATA=folder python -m benchmarks.auto [--cache folder] [cohort ...]

The peers come from scikit-learn, and see all modalities side by side. Without the data folder,
its cohorts are left out.
"""

import argparse
import csv
import os
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.harness import best_time
from neurofuse.io.artifacts import read_json, write_json
from neurofuse.search.nested import fit_model
from tests.studies import chains_of, dataset_of, method_of, simulate, splits_of

DATA = os.environ.get("NEUROFUSE_TEST_DATA")
MARKERS = ["tau", "p_tau", "Ab_42"]
UCLA_AND_LEUVEN = ["UCLA_1", "UCLA_2", "LEUVEN_1", "LEUVEN_2"]


def columns_of(*path):
    file = Path(DATA, *path)
    with file.open() as lines:
        rows = csv.reader(lines, delimiter="," if file.suffix == ".csv" else "\t")
        return {name: np.array(cells) for name, *cells in zip(*rows, strict=True)}


def numbers(table, names):
    cells = np.column_stack([table[name] for name in names])
    return np.where(np.isin(cells, ["", "-9999"]), "nan", cells).astype(float)


def csf(*groups, label="impaired"):
    table = columns_of("csf", "alzheimer_csf.csv")
    others = {"participant_id", "age", "male", "Genotype", "diagnosis", *MARKERS}
    named = {"markers": MARKERS, "assays": [name for name in table if name not in others]}
    named["all"] = named["markers"] + named["assays"]
    labels = {
        "impaired": table["diagnosis"] == "Impaired",
        "male": table["male"].astype(float) == 1,
        "apoe4": np.char.find(table["Genotype"], "4") >= 0,
    }
    return {group: numbers(table, named[group]) for group in groups}, labels[label]


def abide(label, sites=None, people=None, quality=False):
    """FreeSurfer's five tables, or else the scans' quality figures."""
    phenotypes, tables = columns_of("abide", "Phenotypic_V1_0b_preprocessed1.csv"), {}
    for path in sorted(Path(DATA, "abide", "freesurfer").glob("*.tsv")):
        key, *names = table = columns_of(path)
        tables[path.stem] = dict(zip(table[key], numbers(table, names), strict=True))
    ids = phenotypes["FILE_ID"]
    usable = np.array([all(id_ in table for table in tables.values()) for id_ in ids])
    rows = np.flatnonzero(usable & np.isin(phenotypes["SITE_ID"], sites or phenotypes["SITE_ID"]))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:people])
    matrices = {name: np.array([own[id_] for id_ in ids[rows]]) for name, own in tables.items()}
    if quality:
        matrices = {
            scan: numbers(phenotypes, [c for c in phenotypes if c.startswith(scan)])[rows]
            for scan in ("anat_", "func_")
        }
    labels = {
        "autism": phenotypes["DX_GROUP"] == "1",
        "sex": phenotypes["SEX"] == "2",
        "adult": phenotypes["AGE_AT_SCAN"].astype(float) >= 18,
        "iq": numbers(phenotypes, ["FIQ"])[:, 0] > 110,
        "motion": numbers(phenotypes, ["func_mean_fd"])[:, 0] > 0.1,
        "eyes": phenotypes["EYE_STATUS_AT_SCAN"] == "2",
    }
    return matrices, labels[label][rows]


def ixi(column, positive):
    table = columns_of("ixi", "participants.tsv")
    volumes = numbers(table, [name for name in table if name.endswith("_ml")])
    return {"volumes": volumes}, table[column] == positive


def bundled(name, label=None, rows=None):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return {name: x[:rows]}, (label(y) if label else y)[:rows]


def simulated(widths, planted, shift, seed):
    """100 people. The first modality's first columns carry all the signal."""
    rng, labels = np.random.default_rng(seed), np.arange(100) % 2
    matrices = {f"m{m}": rng.normal(size=(100, width)) for m, width in enumerate(widths)}
    matrices["m0"][labels == 1, :planted] += shift
    return matrices, labels


# Each with its number of repeats of five folds. Those with a star took no part in designing `auto`.
FROM_FOLDER = {
    "csf, one table": (partial(csf, "all"), 2),
    "csf, markers and assays": (partial(csf, "markers", "assays"), 2),
    "abide, autism": (partial(abide, "autism"), 1),
    "abide, autism at NYU": (partial(abide, "autism", ["NYU"]), 2),
    "abide, sex": (partial(abide, "sex", people=300), 2),
    "abide, adult": (partial(abide, "adult", people=150), 2),
    "abide, eyes shut, from scan quality": (partial(abide, "eyes", people=200, quality=True), 2),
    "ixi, old": (partial(ixi, "group", "old"), 4),
    "abide, IQ above 110": (partial(abide, "iq", people=400), 2),
    "abide, autism at UM and USM": (partial(abide, "autism", ["UM_1", "UM_2", "USM"]), 2),
    "abide, eyes shut": (partial(abide, "eyes", people=120), 2),
    "abide, autism from scan quality": (partial(abide, "autism", people=500, quality=True), 2),
    "abide, adult from scan quality": (partial(abide, "adult", people=300, quality=True), 2),
    "csf, markers": (partial(csf, "markers"), 2),
    "csf, assays": (partial(csf, "assays"), 2),
    "ixi, sex": (partial(ixi, "sex", "F"), 4),
    "abide, autism at UCLA and Leuven*": (partial(abide, "autism", UCLA_AND_LEUVEN), 2),
    "abide, sex at NYU*": (partial(abide, "sex", ["NYU"]), 2),
    "abide, head motion*": (partial(abide, "motion", people=300), 2),
    "abide, sex from scan quality*": (partial(abide, "sex", people=400, quality=True), 2),
    "csf, sex*": (partial(csf, "markers", "assays", label="male"), 2),
    "csf, APOE4*": (partial(csf, "markers", "assays", label="apoe4"), 2),
}
BUNDLED = {
    "breast cancer": (partial(bundled, "breast_cancer"), 1),
    "diabetes, progression": (partial(bundled, "diabetes", lambda y: y > 140), 2),
    "digits, odd": (partial(bundled, "digits", lambda y: y % 2, 200), 2),
    "digits, eight": (partial(bundled, "digits", lambda y: y == 8, 300), 2),
    "wine, three classes": (partial(bundled, "wine"), 2),
    "digits, above four*": (partial(bundled, "digits", lambda y: y > 4, 100), 2),
    "iris, three classes*": (partial(bundled, "iris"), 2),
}
SIMULATED = {
    f"{name}, draw {seed + 1}": (partial(simulated, *shape, seed), 1)
    for name, shape in {
        "one of five modalities": ([90] * 5, 30, 0.45),
        "3 columns beside 2,000": ([3, 2000], 3, 0.8),
    }.items()
    for seed in range(3)
}
COHORTS = (FROM_FOLDER if DATA else {}) | BUNDLED | SIMULATED


def study(name):
    load, repeats = COHORTS[name]
    matrices, labels = load()
    data = dataset_of(matrices, labels.astype(int), shared_names=False)
    return data, splits_of(data, 5, repeats, 5)


def auc(labels, scores):
    """From scores by row, and by class if there are more than two."""
    if scores.ndim == 1:
        return roc_auc_score(labels, scores)
    return np.mean([roc_auc_score(labels == k, own) for k, own in enumerate(scores.T)])


def peer_aucs(data, split):
    x, y = np.hstack([block.values for block in data.blocks.values()]), data.labels

    def scaled(each):
        scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(x[each.train])
        return scaler.transform(x[each.train]), y[each.train], scaler.transform(x[each.test])

    def tested(model, k):
        train, labels, test = folds[k]
        return auc(y[split.nested[k].test], model.fit(train, labels).decision_function(test))

    def tuned(kind, costs):
        models = [kind(C=cost, class_weight="balanced", random_state=0) for cost in costs]
        return tested(max(models, key=lambda m: sum(tested(m, k) for k in range(1, 6))), 0)

    def votes(shares):
        return shares[:, 1] if shares.shape[1] == 2 else shares

    folds = [scaled(each) for each in split.nested]
    train, labels, test = folds[0]
    forests = [
        RandomForestClassifier(300, oob_score=True, random_state=0, **keys).fit(train, labels)
        for keys in ({}, {"min_samples_leaf": 5, "max_features": 0.15})
    ]
    forest = max(forests, key=lambda each: auc(labels, votes(each.oob_decision_function_)))
    return [
        tuned(LinearSVC, np.logspace(-4, 0, 5)),
        tuned(LogisticRegression, np.logspace(-3, 2, 6)),
        auc(y[split.test], votes(forest.predict_proba(test))),
    ]


def peers(name, cache=None):
    """The mean AUC of the SVM, the logistic regression and the forest."""
    if cache and (cache / name).exists():
        return read_json(cache / name)
    data, splits = study(name)
    with warnings.catch_warnings(action="ignore"):
        figures = np.mean([peer_aucs(data, split) for split in splits], axis=0)
    if cache:
        write_json(cache / name, figures)
    return figures


def auto_auc(data, splits):
    aucs = []
    for split in splits:
        model, test = (
            fit_model(method_of("auto"), chains_of(data), data, split),
            data.rows(split.test),
        )
        aucs.append(auc(test.labels, model.score(test.blocks).T.squeeze()))
    return np.mean(aucs)


def print_costs():
    print("| People | Columns | Seconds per fold |")
    for people, widths in (100, [90] * 5), (1000, [90] * 5), (5000, [90] * 2), (400, [90, 10_000]):
        data = simulate(0, (people // 2,) * 2, widths, 8, 0.3)
        seconds, _ = best_time(partial(auto_auc, data, splits_of(data, 10, 1, 5)[:1]), 1)
        print(f"| {people:,} | {widths} | {seconds:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("cohorts", nargs="*", default=list(COHORTS))
    parser.add_argument("--cache", type=Path, help="where the peers' figures are kept")
    arguments = parser.parse_args()
    auto_auc(*study("digits, odd"))  # Loads the compiled solvers.
    print("| Cohort | People | SVM | Logistic | Forest | `auto` | Lead | Seconds per fold |")
    for name in arguments.cohorts:
        (data, splits), rivals = study(name), peers(name, arguments.cache)
        seconds, ours = best_time(partial(auto_auc, data, splits), 1)
        aucs = " | ".join(f"{figure:.3f}" for figure in (*rivals, ours))
        lead, each = ours - max(rivals), seconds / len(splits)
        print(f"| {name} | {len(data.ids):,} | {aucs} | {lead:+.3f} | {each:.1f} |", flush=True)
    if arguments.cohorts == list(COHORTS):
        print_costs()


if __name__ == "__main__":
    main()
