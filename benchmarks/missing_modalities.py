"""Does keeping people who lack a modality help? AUC on the complete people, whom both rules test.

Both rules are trained within the same folds, and one modality is missing for 40% at random.
"""

from dataclasses import replace

import numpy as np

from neurofuse.metrics import auc
from neurofuse.search.nested import fit_model
from neurofuse.splits import Split, divide
from tests.studies import chains_of, method_of, simulate, splits_of


def both_aucs(seed, method, widths, planted, shift):
    data = simulate(seed, (75, 75), widths, planted, shift)
    everyone = np.arange(150)
    absent = np.random.default_rng([seed, 1]).permutation(150) < 60
    data = replace(
        data, blocks={**data.blocks, "m1": data.blocks["m1"].rows_or_gaps(everyone, absent)}
    )
    figures = []
    for kept in splits_of(data, inner_folds=5):
        train, test = (rows[~absent[rows]] for rows in (kept.train, kept.test))
        dropped = Split(
            train, test, kept.seed, inner=divide(data.labels, data.persons, train, 5, 0)
        )
        models = (fit_model(method_of(method), chains_of(data), data, s) for s in (dropped, kept))
        figures.append(
            [auc(data.targets[0, test], m.score(data.rows(test).blocks)[0]) for m in models]
        )
    return np.mean(figures, axis=0)


def main():
    print("| Method | Features | drop | keep | Studies where keep did as well |")
    for method in "none-mksvm", "group_lasso-mksvm":
        for widths, planted, shift in ((60, 60), 60, 0.22), ((90, 90), 8, 0.5), ((90, 3), 3, 0.6):
            drop, keep = np.array(
                [both_aucs(s, method, widths, planted, shift) for s in range(20)]
            ).T
            figures = f"{drop.mean():.3f} | {keep.mean():.3f} | {np.sum(keep >= drop)} of 20"
            print(f"| `{method}` | {widths[0]} + {widths[1]} | {figures} |")


if __name__ == "__main__":
    main()
