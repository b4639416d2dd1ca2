from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from neurofuse.errors import UserError
from neurofuse.selection.dslpso import MAX_FEATURES, Dslpso, validation_splits
from neurofuse.solvers.swarm import evolve
from tests.studies import simulate, training_of


def problem_of(training, y):
    return np.hstack(training.designs), y, validation_splits(y, training.persons, 3, training.seed)


def test_the_cost_is_scikit_learns_balanced_error_plus_the_share_kept():
    training = training_of(simulate(sizes=(20, 40), shift=0.7))
    x, y, splits = problem_of(training, training.targets[0])
    masks = np.random.default_rng(0).random((6, 40)) > 0.6
    expected = []
    for mask in masks:
        kept, predicted = x[:, mask] / np.sqrt(mask.sum()), np.empty(len(y))
        for split in splits:
            svm = SVC(kernel="linear", class_weight="balanced", tol=1e-6)
            svm.fit(kept[split.train], y[split.train])
            predicted[split.test] = svm.predict(kept[split.test])
        expected.append(0.99 * (1 - balanced_accuracy_score(y, predicted)) + 0.01 * mask.mean())
    assert min(expected) > 0.02
    np.testing.assert_allclose(Dslpso().costs(x, y, splits, masks), expected)


@pytest.mark.parametrize("sizes", [(25, 35), (20, 20, 20)])
def test_the_swarm_is_among_the_best_of_an_exhaustive_search(sizes):
    training = training_of(simulate(sizes=sizes, widths=(5, 5), planted=2))
    masks = np.array(list(product([False, True], repeat=10)))
    for y, path in zip(training.targets, Dslpso().select(training), strict=True):
        costs, last = Dslpso().costs(*problem_of(training, y), masks), path[-1]
        (found,) = costs[(masks == last.multipliers).all(axis=1)]
        assert last.objective[-1] == pytest.approx(found)
        assert (costs < found - 1e-12).sum() <= 2
        assert [len(selection.objective) for selection in path] == [11, 21, 31]


@given(seed=st.integers(0, 10**6), width=st.integers(1, 250))
def test_the_best_cost_never_rises_and_belongs_to_the_best_subset(seed, width):
    prices = np.random.default_rng(seed).normal(size=width)
    history = list(islice(evolve(lambda masks: masks @ prices, width, seed), 12))
    costs = [generation.cost for generation in history]
    assert costs == sorted(costs, reverse=True)
    np.testing.assert_allclose(costs, [generation.best @ prices for generation in history])
    assert width < 30 or costs[-1] < costs[0]


@given(seed=st.integers(0, 10**6), rare=st.integers(2, 8), visits=st.integers(1, 3))
def test_folds_keep_visits_together_and_train_on_both_classes(seed, rare, visits):
    persons = np.repeat(np.arange(20), visits)
    y = np.where(persons < rare, 1.0, -1.0)
    splits = validation_splits(y, persons, 5, seed)
    assert len(splits) == min(5, rare)
    for split in splits:
        assert not set(persons[split.train]) & set(persons[split.test])
        assert set(y[split.train]) == set(y[split.test]) == {-1, 1}


@pytest.mark.parametrize(("sizes", "widths"), [((1, 9), (4,)), ((2, 2), (3, 3)), ((9, 9), (1,))])
def test_tiny_problems_keep_something_and_repeat_exactly(sizes, widths):
    training = training_of(simulate(sizes=sizes, widths=widths))
    (first,), (second,) = (Dslpso(generations=3).select(training)[0] for _ in range(2))
    assert first.multipliers.any()
    assert first.objective[-1] < 1
    np.testing.assert_array_equal(first.weights, second.weights)


def test_a_swarm_too_large_for_memory_is_refused():
    with pytest.raises(UserError, match="Filter them first"):
        Dslpso().select(training_of(simulate(sizes=(3, 3), widths=(MAX_FEATURES + 1,))))
