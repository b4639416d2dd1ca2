"""Which inner criterion gives the best outer figures? This chose `validation.criterion`'s default.

The real cohorts are used when NEUROFUSE_TEST_DATA is set.
"""

import os
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

from neurofuse.io.tables import read_table
from neurofuse.metrics import CRITERIA
from tests.studies import cross_validate, dataset_of, method_of, simulate

DRAWS = 20


def subsample(matrices, labels, size):
    def draw(seed):
        rows = np.sort(np.random.default_rng(seed).permutation(len(labels))[:size])
        return dataset_of({m: x[rows] for m, x in matrices.items()}, labels[rows], None, False)

    return draw


def cohorts():
    yield "simulated, 50 + 50", lambda s: simulate(s, (50, 50), (90, 90), 8, 0.5)
    yield "simulated, 90 + 30", lambda s: simulate(s, (90, 30), (90, 90, 3), 3, 0.7)
    x, y = load_breast_cancer(return_X_y=True)
    yield "breast cancer, 80", subsample({k: x[:, k : k + 10] for k in (0, 10, 20)}, y, 80)
    if folder := os.environ.get("NEUROFUSE_TEST_DATA"):
        csf = read_table(Path(folder, "csf/alzheimer_csf.csv"), "participant_id")
        matrices = {
            "assays": csf.numbers(csf.names[1:125]),
            "core": csf.numbers(csf.names[126:129]),
        }
        yield (
            "CSF, 150",
            subsample(matrices, (np.array(csf.text("diagnosis")) == "Impaired") * 1, 150),
        )
        people = read_table(Path(folder, "abide/Phenotypic_V1_0b_preprocessed1.csv"), "FILE_ID")
        matrices = {}
        for key, name in (
            ("Measure:volume", "aseg_table"),
            ("lh.aparc.thickness", "lh.aparc_table_thickness"),
        ):
            table = read_table(Path(folder, f"abide/freesurfer/{name}.tsv"), key)
            matrices[name] = table.numbers(table.names[1:])[np.argsort(table.text(key))]
        for title, column in ("ABIDE autism, 300", "DX_GROUP"), ("ABIDE sex, 300", "SEX"):
            value = dict(zip(people.text("FILE_ID"), people.text(column), strict=True))
            labels = np.array([value[id_] == "2" for id_ in sorted(table.text(key))]) * 1
            yield title, subsample(matrices, labels, 300)


def main():
    print("AUC / balanced accuracy of group_lasso-mksvm, by criterion")
    print("| Cohort |", " | ".join(CRITERIA), "|")
    rows = {}
    for title, draw in cohorts():
        rows[title] = []
        for criterion in CRITERIA:
            method = method_of("group_lasso-mksvm", criterion)
            runs = [
                cross_validate(method, draw(s), inner_folds=5)[0].per_fold for s in range(DRAWS)
            ]
            rows[title].append(
                [np.mean([r[k] for r in runs]) for k in ("auc", "balanced_accuracy")]
            )
    for title, figures in {**rows, "mean": np.mean(list(rows.values()), axis=0)}.items():
        print(f"| {title} |", " | ".join(f"{a:.3f} / {b:.3f}" for a, b in figures), "|")


if __name__ == "__main__":
    main()
