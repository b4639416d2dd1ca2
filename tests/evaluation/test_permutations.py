from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.evaluation.permutations import p_value, permuted_labels


def runs(labels, persons, sites):
    """Each person's site and labels."""
    return [(sites[persons == p][0], tuple(labels[persons == p])) for p in np.unique(persons)]


@given(st.integers(0, 1000), st.booleans())
def test_whole_persons_exchange_labels_within_their_site(seed, steady):
    rng = np.random.default_rng(seed)
    persons = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 4, 60)))
    sites = rng.choice(["a", "b", "c"], 60)[persons]
    labels = rng.integers(0, 2, 60)[persons] if steady else rng.integers(0, 2, len(persons))
    permuted = permuted_labels(labels, persons, sites.tolist(), seed)
    before, after = (
        Counter((site, frozenset(run) if steady else run) for site, run in runs(x, persons, sites))
        for x in (labels, permuted)
    )
    assert before == after
    assert (permuted != labels).any()


def test_every_arrangement_is_equally_likely():
    labels, persons = np.array([1, 1, 0, 0]), np.arange(4)
    seen = Counter(tuple(permuted_labels(labels, persons, [""] * 4, s)) for s in range(1200))
    assert len(seen) == 6
    assert all(160 < count < 240 for count in seen.values())


def test_the_observed_labels_count_once_and_ties_count_against():
    assert p_value(0.9, np.full(99, 0.5)) == 0.01
    assert p_value(0.1 + 0.2, np.array([0.3, 0.2, 0.4])) == 0.75
