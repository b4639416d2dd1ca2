"""What every registered classifier promises."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Fit
from neurofuse.io.artifacts import read_tree, write_tree
from neurofuse.metrics import auc
from tests.classification.problems import problem

CASES = [
    pytest.param((name, {}), id=name, marks=[pytest.mark.slow] * (name == "hdnn"))
    for name in CLASSIFIERS
]
CASES += [pytest.param((name, {"kernel": "rbf"}), id=f"{name}-rbf") for name in ("svm", "mksvm")]


@pytest.fixture(params=CASES)
def classifier(request):
    name, settings = request.param
    if name == "hdnn":
        pytest.importorskip("torch")
    return CLASSIFIERS[name](**settings)


def fitted(classifier, examples):
    points = classifier.candidates(list(examples.x))
    return classifier.fit(examples, points[len(points) // 2])


def test_scores_are_positive_for_the_positive_class_and_seldom_tied(classifier):
    examples, _ = problem(0, widths=(6, 3), shift=2)
    fresh, _ = problem(1, widths=(6, 3), shift=2)
    scores = classifier.score(fitted(classifier, examples), fresh.x)
    assert auc(fresh.y, scores) > 0.9
    assert np.mean(np.sign(scores) == fresh.y) > 0.8
    assert len(set(scores)) > 30


def test_a_stored_state_scores_each_row_alone_as_it_scored_them_together(classifier, tmp_path):
    examples, test = problem()
    together = classifier.score(fitted(classifier, examples), test)
    write_tree(tmp_path / "state.npz", fitted(classifier, examples).state)
    stored = Fit(read_tree(tmp_path / "state.npz"))
    alone = [classifier.score(stored, {m: x[[i]] for m, x in test.items()}) for i in range(20)]
    np.testing.assert_allclose(np.concatenate(alone), together, atol=1e-12)


def test_the_grid_scores_as_its_points_do(classifier):
    examples, test = problem()
    points = classifier.candidates(list(test))[:9]
    expected = [classifier.score(classifier.fit(examples, point), test) for point in points]
    np.testing.assert_allclose(classifier.score_grid(examples, points, test), expected, atol=0.02)


def test_with_nothing_to_learn_only_an_unbalanced_classifier_favours_the_larger_class(classifier):
    examples = replace(problem()[0], x={"m": np.zeros((50, 1))}, features={})
    unweighted = classifier.model_copy(update={"class_weight": "none"})
    balanced, plain = (c.score(fitted(c, examples), examples.x) for c in (classifier, unweighted))
    assert np.abs(balanced).max() < 0.1
    assert plain.max() < -0.2


def test_one_feature_in_all_is_enough(classifier):
    examples, _ = problem(shift=3)
    x = {"m0": np.zeros((50, 0)), "m1": examples.x["m1"][:, :1]}
    scores = classifier.score(fitted(classifier, replace(examples, x=x, features={})), x)
    assert auc(examples.y, scores) > 0.9


def test_planning_imports_no_numerical_library_but_numpy():
    code = (
        "import sys; from neurofuse.classification import CLASSIFIERS; dict(CLASSIFIERS);"
        "print(sorted({'numba', 'scipy', 'sklearn', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_hdnn_without_pytorch_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match=r'needs PyTorch. Run `pip install "\.\[hdnn\]"`'):
        CLASSIFIERS["hdnn"]()
