"""With three ordered classes, the accuracy of the largest score and of the largest probability."""

import numpy as np

from neurofuse.search.nested import fit_model
from tests.studies import chains_of, dataset_of, method_of, splits_of


def accuracies(seed):
    """100 people in each class. Four of each modality's 20 features move 0.8 SD with each step."""
    rng, labels = np.random.default_rng(seed), np.arange(300) % 3
    shifts = 0.8 * np.outer(labels, np.arange(20) < 4)
    data = dataset_of({m: rng.normal(shifts) for m in ("gm", "fdg")}, labels)
    for split in splits_of(data):
        model = fit_model(method_of("group_lasso-mksvm"), chains_of(data), data, split)
        test = data.rows(split.test)
        scores = model.score(test.blocks)
        yield [
            np.mean(x.argmax(axis=0) == test.labels) for x in (scores, model.probability(scores))
        ]


if __name__ == "__main__":
    by_score, by_probability = np.mean([list(accuracies(seed)) for seed in range(10)], axis=(0, 1))
    print(f"Largest score: {by_score:.2f}. Largest probability: {by_probability:.2f}.")
