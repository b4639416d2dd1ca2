import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.splits import Folds, class_size_problems, nested_splits


@given(st.integers(0, 999), st.integers(2, 6), st.integers(2, 5), st.integers(2, 3))
def test_folds_partition_people_and_hold_every_class(seed, outer, inner, n_classes):
    rng, folds = np.random.default_rng(seed), Folds(folds=outer, repeats=2, inner_folds=inner)
    sizes = folds.people_per_class + rng.integers(0, 2, n_classes) * rng.integers(20)
    person_labels = np.repeat(np.arange(n_classes), sizes)
    persons = rng.permutation(np.repeat(np.arange(sizes.sum()), rng.integers(1, 4, sizes.sum())))
    labels = person_labels[persons]
    assert not class_size_problems(labels, persons, "abc"[:n_classes], folds)
    splits = nested_splits(labels, persons, folds, seed)
    for split in splits:
        assert sorted(np.concatenate([each.test for each in split.inner])) == list(split.train)
        for each in split.nested:
            assert set(persons[each.train]).isdisjoint(persons[each.test])
            assert len(set(labels[each.test])) == len(set(labels[each.train])) == n_classes
        tested = np.bincount(person_labels[np.unique(persons[split.test])])
        assert (np.abs(tested - sizes / outer) < 1).all()
    assert sorted(np.concatenate([s.test for s in splits[:outer]])) == list(range(len(labels)))


@given(st.integers(0, 20), st.integers(5, 20), st.integers(0, 20))
def test_people_whose_label_changes_stay_on_one_side(controls, both, patients):
    labels = np.array([0, 0] * controls + [0, 1] * both + [1, 1] * patients)
    persons = np.arange(len(labels)) // 2
    for split in nested_splits(labels, persons, Folds(folds=5, repeats=1, inner_folds=4), 0):
        for each in split.nested:
            assert set(persons[each.train]).isdisjoint(persons[each.test])
            assert set(labels[each.test]) == {0, 1}


def test_repeats_and_seeds_differ_and_more_repeats_keep_the_first():
    labels, persons = np.arange(40) % 2, np.arange(40)

    def tests(repeats, seed):
        splits = nested_splits(labels, persons, Folds(folds=4, repeats=repeats), seed)
        return [split.test.tolist() for split in splits]

    assert tests(2, 0)[:4] == tests(1, 0) != tests(2, 0)[4:]
    assert tests(1, 0) != tests(1, 1)


def test_class_sizes_count_people_and_not_visits():
    labels, persons = np.repeat([0, 1], 20), np.r_[np.arange(20), 20 + np.arange(20) // 5]
    (problem,) = class_size_problems(labels, persons, ["CN", "AD"], Folds())
    assert "class 'AD' has 4 usable people, but 10 folds with 5 inner folds need 10" in problem
