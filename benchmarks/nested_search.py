"""The nested selection and MK-SVM search, against a scikit-learn loop on the same folds and grid.

The peer is what a careful user would write: a lasso path per modality and training set, kernels
computed once per feature set, and scikit-learn's input checks switched off.
"""

import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import best_time, command_cost, ours, peer, report

RATIOS, COSTS, BETA_STEPS = (0.4, 0.2, 0.1, 0.05), (0.1, 1, 10), 10


def searched_scores(modalities, y, splits):
    """The peer. Each of `splits` holds training and test rows, then those of its inner folds."""
    import sklearn
    from sklearn.linear_model import lasso_path
    from sklearn.svm import SVC

    lattice = product(range(BETA_STEPS + 1), repeat=len(modalities))
    even = [1 / len(modalities)] * len(modalities)
    mixes = np.unique(
        [even, *(np.divide(m, BETA_STEPS) for m in lattice if sum(m) == BETA_STEPS)], axis=0
    )

    def kernels_by_ratio(train, test):
        by_modality = []
        for x in modalities:
            x = (x - x[train].mean(axis=0)) / x[train].std(axis=0)
            alphas = np.array(RATIOS) * np.abs(y[train] @ x[train]).max() / len(train)
            kept = lasso_path(x[train], y[train], alphas=alphas, tol=1e-7, max_iter=10**4)[1].T != 0
            rows = x[np.r_[train, test]]
            by_modality.append([rows[:, k] @ rows[: len(train), k].T / k.sum() for k in kept])
        return [np.array(kernels) for kernels in zip(*by_modality, strict=True)]

    def scores(kernel, train, cost):
        svc = SVC(kernel="precomputed", C=cost, class_weight="balanced")
        return svc.fit(kernel[: len(train)], y[train]).decision_function(kernel[len(train) :])

    def search(outer, *inner):
        merit = np.zeros((len(RATIOS), len(mixes), len(COSTS)))
        for train, test in inner:
            for r, kernels in enumerate(kernels_by_ratio(train, test)):
                for b, mix in enumerate(mixes):
                    kernel = np.tensordot(mix, kernels, 1)
                    for c, cost in enumerate(COSTS):
                        s, positive = scores(kernel, train, cost), y[test] > 0
                        size = np.sqrt(np.mean(s[positive] ** 2) + np.mean(s[~positive] ** 2))
                        merit[r, b, c] += (s[positive].mean() - s[~positive].mean()) / size
        r, b, c = np.unravel_index(merit.argmax(), merit.shape)
        return scores(np.tensordot(mixes[b], kernels_by_ratio(*outer)[r], 1), outer[0], COSTS[c])

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return [search(*nested) for nested in splits]


def plain_splits(splits):
    return [[(each.train, each.test) for each in split.nested] for split in splits]


def task_of_run(results):
    """The TaskData of a run's one task, and its scores in the order of the peer's."""
    from neurofuse.stages.predictions import read_predictions
    from neurofuse.stages.task import TaskData

    (dataset,) = results.glob("*/work/tasks/*/dataset.npz")
    (predictions,) = results.glob("*/tasks/*/lasso-mksvm/predictions.tsv")
    scores = [float(row["score"]) for row in read_predictions(predictions)]
    return TaskData.read(dataset), np.array(scores)


def agreement(our_scores, peer_scores):
    """Both solve each SVM to a tolerance of 0.001, which the scores inherit several times over."""
    difference = np.abs(our_scores - np.concatenate(peer_scores)).max()
    assert difference < 0.01, difference
    return f"scores within {difference:.3f}"


def with_neurofuse(people, folds):
    from tests.studies import cross_validate, method_of, simulate, splits_of

    data = simulate(0, (people // 2, people // 2), (90, 90), 8, 0.5)
    method = method_of("lasso-mksvm")
    cross_validate(method, simulate())
    seconds, (performance, _) = best_time(
        lambda: cross_validate(method, data, folds=folds, inner_folds=5), 1
    )
    modalities = [block.values for block in data.blocks.values()]
    inputs = modalities, data.targets[0], plain_splits(splits_of(data, folds, 1, 5))
    return seconds, np.concatenate([s[0] for _, s in performance.folds.values()]), inputs


def with_scikit_learn(*inputs):
    import sklearn.linear_model
    import sklearn.svm  # noqa: F401

    return best_time(lambda: searched_scores(*inputs), 1)


def as_a_script(*inputs):
    """With the time that Python and scikit-learn take to start."""
    scores = searched_scores(*inputs)
    return time.process_time(), scores


def through_the_command(people):
    """With the default 10 folds and 5 repeats. The command also tries each modality alone."""
    from benchmarks.synthetic import Study

    with tempfile.TemporaryDirectory() as folder:
        study = Study(Path(folder, "study"), people)
        study.configure(study.write_tables(), methods=["lasso-mksvm"])
        our_seconds = command_cost(["run", study.config, "classify", "--cores", 1]).seconds
        task, our_scores = task_of_run(study.results)
    modalities = [task.dataset.blocks[name].values for name in ("fdg", "gm")]
    seconds, scores = peer(
        as_a_script, modalities, task.dataset.targets[0], plain_splits(task.splits)
    )
    work = f"Nested search through the command, {people} people, {len(task.splits)} folds"
    report(work, "scikit-learn", our_seconds, seconds, agreement(our_scores, scores))


def main():
    for people, folds in (100, 10), (400, 5), (2000, 2):
        our_seconds, our_scores, inputs = ours(with_neurofuse, people, folds)
        seconds, scores = peer(with_scikit_learn, *inputs)
        work = f"Nested search, {people:,} people, {folds} folds"
        report(work, "scikit-learn", our_seconds, seconds, agreement(our_scores, scores))
    through_the_command(100)


if __name__ == "__main__":
    main()
