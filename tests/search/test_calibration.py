import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from neurofuse.search.calibration import calibrate, threshold_for
from neurofuse.search.method import load_method
from neurofuse.search.nested import fit_model
from tests.studies import chains_of, held_out_study, method_of


def test_two_classes_match_a_logistic_regression_on_platts_targets():
    labels = (np.arange(50) < 15).astype(int)
    scores = np.random.default_rng(0).normal(labels * 2) * 1e-3
    targets = np.where(labels, 16 / 17, 1 / 37)
    x = np.tile(scores, 2)[:, None] * 1e3
    peer = LogisticRegression(C=1e12, tol=1e-10)
    peer.fit(x, np.repeat([1, 0], 50), np.r_[targets, 1 - targets])
    ours = calibrate(labels, scores[None]).probability(scores[None])
    np.testing.assert_allclose(ours[0], peer.predict_proba(x[:50])[:, 1], atol=1e-5)


def test_several_classes_recover_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 20_000))
    truth = softmax(np.array([[1.5], [0], [3]]) * scores + np.array([[0], [1], [-1]]), axis=0)
    labels = (rng.random(20_000) > truth.cumsum(axis=0)).sum(axis=0)
    calibration = calibrate(labels, scores)
    np.testing.assert_allclose(calibration.slope, [1.5, 0, 3], atol=0.1)
    assert np.abs(calibration.probability(scores) - truth).mean() < 0.005


@pytest.mark.parametrize("slope", [-1, 0])
def test_scores_that_are_constant_or_point_the_wrong_way_give_the_prevalence(slope):
    labels = (np.arange(400) < 100).astype(int)
    calibration = calibrate(labels, slope * labels[None] + 1.0)
    assert calibration.probability(np.array([[0.5, 2]])) == pytest.approx(0.25, abs=0.005)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(2, 4), st.floats(-5, 50), st.sampled_from([1e-9, 1, 1e9]), st.integers(2, 20))
def test_probabilities_sum_to_one_and_never_fall_as_the_score_rises(classes, shift, unit, each):
    labels = np.arange(classes * each) % classes
    own = labels == np.arange(classes == 2, classes)[:, None]
    scores = np.random.default_rng(0).normal(own * shift) * unit
    calibration = calibrate(labels, scores)
    p = calibration.probability(scores)
    assert (calibration.slope >= 0).all()
    assert ((p >= 0) & (p <= 1)).all()
    if classes > 2:
        np.testing.assert_allclose(p.sum(axis=0), 1)
    else:
        assert (np.diff(p[0, scores[0].argsort()]) >= -1e-12).all()


def test_a_threshold_from_twenty_people_meets_its_aim_on_average():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    draws = rng.logistic(labels, size=(1000, 40))
    low = np.array([threshold_for({"sensitivity": 0.9}, labels, each) for each in draws])
    high = np.array([threshold_for({"specificity": 0.8}, labels, each) for each in draws])
    assert expit(1 - low).mean() == pytest.approx(0.9, abs=0.01)
    assert expit(high).mean() == pytest.approx(0.8, abs=0.01)


def scored(method, seed, shift):
    data, split = held_out_study(seed, (50, 30), (20, 20), shift)
    model, test = fit_model(method, chains_of(data), data, split), data.rows(split.test)
    scores = model.score(test.blocks)
    return test.labels, scores[0], model.probability(scores)[0]


@pytest.mark.parametrize(
    "method", [method_of("lasso-mksvm"), method_of("none-svm", svm={"C": 1e-3})]
)
def test_new_people_are_positive_as_often_as_their_probabilities_say(method):
    labels, _, p = np.hstack([scored(method, seed, 0.6) for seed in range(20)])
    for rows in np.array_split(p.argsort(), 5):
        assert labels[rows].mean() == pytest.approx(p[rows].mean(), abs=0.05)
    assert p.std() > 0.15


@pytest.mark.parametrize(("aim", "label"), [("sensitivity", 1), ("specificity", 0)])
def test_an_operating_point_holds_for_new_people_and_moves_no_probability(aim, label):
    method = load_method(method_of("lasso-mksvm", operating_point={aim: 0.9}).dump())
    runs = [scored(method, seed, 0.6) for seed in range(20)]
    labels, scores, _ = np.hstack(runs)
    assert np.mean((scores[labels == label] > 0) == label) == pytest.approx(0.9, abs=0.04)
    _, plain, p = scored(method_of("lasso-mksvm"), 0, 0.6)
    np.testing.assert_allclose(runs[0][2], p)
    assert np.ptp(runs[0][1] - plain) < 1e-9 < abs(runs[0][1] - plain).min()
