"""How often do the 95% intervals hold the truth? Simulated studies of `lasso-svm`.

The truth is the mean figure of a study's fold models on 4,000 new people.
"""

import numpy as np

from neurofuse.metrics import fold_metrics
from tests.studies import cross_validate, method_of, simulate

STUDIES = 200


def coverage(sizes, shift):
    new = simulate(10**6, (2000, 2000), (30, 30), 4, shift)
    held = {}
    for seed in range(STUDIES):
        study = simulate(seed, sizes, (30, 30), 4, shift)
        performance, models = cross_validate(method_of("lasso-svm"), study, folds=10, repeats=2)
        truths = [fold_metrics(new.labels, m.score(new.blocks), new.classes) for m in models[::4]]
        for row in performance.summary(sizes):
            truth = np.mean([figures[row["metric"]] for figures in truths])
            held.setdefault(row["metric"], []).append(row["ci_low"] <= truth <= row["ci_high"])
    del held["accuracy"]  # It depends on the classes' shares, which differ in the new people.
    return {metric: np.mean(values) for metric, values in held.items()}


def main():
    for sizes, shift in ((50, 50), 0), ((50, 50), 0.6), ((75, 25), 0.6), ((30, 30), 1.2):
        figures = ", ".join(f"{m} {share:.0%}" for m, share in coverage(sizes, shift).items())
        print(f"{sizes[0]} + {sizes[1]} people, shift {shift}: {figures}")


if __name__ == "__main__":
    main()
