"""The nested selection and MK-SVM search, against a scikit-learn loop on the same folds and grid.

The peer is what a careful user would write: a lasso path per modality and training set, kernels
computed once per feature set, and scikit-learn's input checks switched off.
"""

import numpy as np

from benchmarks.harness import best_time, ours, peer, report

RATIOS, COSTS, BETAS = (0.4, 0.2, 0.1, 0.05), (0.1, 1, 10), np.linspace(0, 1, 11)


def our_search(people, folds):
    from tests.studies import cross_validate, method_of, simulate, splits_of

    data = simulate(0, (people // 2, people // 2), (90, 90), 8, 0.5)
    method = method_of("lasso-mksvm")
    cross_validate(method, simulate())
    seconds, (performance, _) = best_time(
        lambda: cross_validate(method, data, folds=folds, inner_folds=5), 1
    )
    splits = [[(s.train, s.test) for s in split.nested] for split in splits_of(data, folds, 1, 5)]
    inputs = [block.values for block in data.blocks.values()], data.targets[0], splits
    return seconds, np.concatenate([s[0] for _, s in performance.folds.values()]), inputs


def peer_search(modalities, y, splits):
    import sklearn
    from sklearn.linear_model import lasso_path
    from sklearn.svm import SVC

    def kernels_by_ratio(train, test):
        by_modality = []
        for x in modalities:
            x = (x - x[train].mean(axis=0)) / x[train].std(axis=0)
            alphas = np.array(RATIOS) * np.abs(y[train] @ x[train]).max() / len(train)
            kept = lasso_path(x[train], y[train], alphas=alphas, tol=1e-7, max_iter=10**4)[1].T != 0
            rows = x[np.r_[train, test]]
            by_modality.append([rows[:, k] @ rows[: len(train), k].T / k.sum() for k in kept])
        return list(zip(*by_modality, strict=True))

    def scores(kernel, train, cost):
        svc = SVC(kernel="precomputed", C=cost, class_weight="balanced")
        return svc.fit(kernel[: len(train)], y[train]).decision_function(kernel[len(train) :])

    def search(outer, *inner):
        merit = np.zeros((len(RATIOS), len(BETAS), len(COSTS)))
        for train, test in inner:
            for r, (first, second) in enumerate(kernels_by_ratio(train, test)):
                for b, beta in enumerate(BETAS):
                    kernel = beta * first + (1 - beta) * second
                    for c, cost in enumerate(COSTS):
                        s, positive = scores(kernel, train, cost), y[test] > 0
                        size = np.sqrt(np.mean(s[positive] ** 2) + np.mean(s[~positive] ** 2))
                        merit[r, b, c] += (s[positive].mean() - s[~positive].mean()) / size
        r, b, c = np.unravel_index(merit.argmax(), merit.shape)
        first, second = kernels_by_ratio(*outer)[r]
        return scores(BETAS[b] * first + (1 - BETAS[b]) * second, outer[0], COSTS[c])

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return best_time(lambda: np.concatenate([search(*nested) for nested in splits]), 1)


def main():
    for people, folds in (100, 10), (400, 5), (2000, 2):
        our_seconds, our_scores, inputs = ours(our_search, people, folds)
        peer_seconds, peer_scores = peer(peer_search, *inputs)
        difference = np.abs(our_scores - peer_scores).max()
        assert np.corrcoef(our_scores, peer_scores)[0, 1] > 0.999
        work = f"Nested lasso and MK-SVM search, {people:,} people, {folds} folds"
        report(work, "scikit-learn", our_seconds, peer_seconds, f"scores within {difference:.0e}")


if __name__ == "__main__":
    main()
