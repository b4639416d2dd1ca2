"""Growing 1,000 trees and their proximities, beside scikit-learn's forest."""

import numpy as np

from benchmarks.harness import best_time, ours, peer, report

TREES, FEATURES, FEATURES_PER_SPLIT = 1000, 90, 9


def with_neurofuse(x, y):
    from neurofuse.solvers.forest import grow_forest, proximity

    return best_time(lambda: proximity(grow_forest(x, y, TREES, FEATURES_PER_SPLIT, seed=0), x))


def with_scikit_learn(x, y):
    from sklearn.ensemble import RandomForestClassifier

    def work():
        forest = RandomForestClassifier(TREES, max_features=FEATURES_PER_SPLIT, random_state=0)
        # Comparing short integers is faster than a sparse product of leaf indicators.
        ends = np.ascontiguousarray(forest.fit(x, y).apply(x).T, dtype=np.uint16)
        shared = np.zeros((len(x), len(x)), np.uint16)
        for tree in ends:
            shared += tree == tree[:, None]
        return shared / TREES

    return best_time(work, repeats=2)


def main():
    rng = np.random.default_rng(0)
    for people in (80, 1000):
        y = np.resize([1.0, -1.0], people)
        x = rng.normal(size=(people, FEATURES))
        x[:, :8] += 0.4 * y[:, None]
        our_seconds, our_shares = ours(with_neurofuse, x, y)
        peer_seconds, peer_shares = peer(with_scikit_learn, x, y)
        pairs = np.triu_indices(people, 1)
        correlation = np.corrcoef(our_shares[pairs], peer_shares[pairs])[0, 1]
        assert correlation > 0.97, correlation
        work = f"Forest proximity, {people:,} people"
        report(work, "scikit-learn", our_seconds, peer_seconds, f"r = {correlation:.3f}")


if __name__ == "__main__":
    main()
