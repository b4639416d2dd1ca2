from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from neurofuse.evaluation.calibration import calibration_rows
from neurofuse.evaluation.comparisons import paired_difference
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.scored import FALSE_POSITIVE_RATES
from neurofuse.evaluation.subgroups import levels_of, subgroup_rows
from tests.studies import cross_validate, fold_metrics, method_of, simulate

CLASSES = ["CN", "AD"]


def folds_of(counts, seed=0, shift=1.0):
    """Each fold has its own offset, and scores that tie."""
    rng, folds = np.random.default_rng(seed), {}
    for fold, own in enumerate(counts):
        labels = np.repeat([0, 1], own)
        folds[1, fold] = labels, rng.normal(shift * labels + rng.normal()).round(1)[None]
    return folds


def summary(performance):
    return {row["metric"]: row for row in performance.summary()}


def test_auc_is_found_within_folds_whose_scores_are_not_comparable():
    labels = np.array([0, 1])
    folds = {(1, 1): (labels, np.array([[-2.0, -1]])), (1, 2): (labels, np.array([[1.0, 2]]))}
    rows = summary(Performance(CLASSES, folds))
    assert (rows["auc"]["value"], rows["auc"]["sd"], rows["auc"]["basis"]) == (1, 0, "folds")
    assert rows["sensitivity"]["value"] == 0.5
    assert rows["sensitivity"]["sd"] == pytest.approx(np.sqrt(0.5))


@pytest.mark.parametrize("sizes", [(31, 27), (20, 16, 17)])
def test_like_folds_count_equally_and_the_curve_and_confusion_matrix_agree(sizes):
    performance, _ = cross_validate(method_of("none-svm"), simulate(0, sizes, shift=0.5), repeats=2)
    plain = [fold_metrics(*fold, performance.classes) for fold in performance.folds.values()]
    assert list(performance.per_fold) == list(plain[0])
    for metric, values in performance.per_fold.items():
        np.testing.assert_allclose(values, [fold[metric] for fold in plain])
    areas = np.trapezoid(list(performance.figures.roc().values()), FALSE_POSITIVE_RATES)
    assert areas.mean() == pytest.approx(performance.per_fold["auc"].mean(), abs=0.005)
    np.testing.assert_array_equal(performance.confusion().sum(axis=1), sizes)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(any), max_size=4))
def test_any_folds_give_the_figures_that_their_basis_names(further):
    counts = [(4, 4), *further]
    folds = folds_of(counts)
    performance = Performance(CLASSES, folds)
    rows, (labels, scores) = summary(performance), map(np.hstack, zip(*folds.values(), strict=True))
    assert (performance.basis == "pooled") == (np.min(counts) == 0)
    if performance.basis == "pooled":
        expected = roc_auc_score(labels, scores[0])
    else:
        weights = [1 if performance.basis == "folds" else a * b / (a + b) for a, b in counts]
        expected = np.average([roc_auc_score(y, s[0]) for y, s in folds.values()], weights=weights)
    assert rows["auc"]["value"] == pytest.approx(expected)
    if performance.basis != "folds":
        assert rows["sensitivity"]["value"] == pytest.approx(np.mean(scores[0, labels == 1] > 0))
    for metric, row in rows.items():
        assert 0 <= row["ci_low"] <= row["value"] <= row["ci_high"] <= 1
        assert row["value"] == performance.per_fold[metric].mean()


@pytest.mark.parametrize("right", [0, 1600, 2000])
def test_one_test_set_gives_the_wilson_interval(right):
    labels = np.arange(2000) % 2
    scores = np.where(np.arange(2000) < right, 1.0, -1) * (2 * labels - 1)
    found = Performance(CLASSES, {(1, 1): (labels, scores[None])}).estimates["accuracy"]
    expected = stats.binomtest(right, 2000).proportion_ci(method="wilson")
    assert found.interval() == pytest.approx(expected, abs=1e-4)


def test_one_test_set_is_compared_as_by_the_jackknife():
    folds = [folds_of([(60, 40)], seed, shift) for seed, shift in ((0, 1.5), (1, 0.7))]
    (labels, first), (_, second) = (own[1, 0] for own in folds)
    left = [
        roc_auc_score(labels[rows], first[0, rows]) - roc_auc_score(labels[rows], second[0, rows])
        for rows in ~np.eye(100, dtype=bool)
    ]
    found = paired_difference(*(Performance(CLASSES, own).estimates["auc"] for own in folds))
    error = np.sqrt(99 * np.var(left))
    assert found["ci_high"] - found["difference"] == pytest.approx(1.985 * error, rel=0.015)
    assert found["p"] == pytest.approx(2 * stats.t.sf(found["difference"] / error, 95), rel=0.2)


def test_copied_visits_and_repeats_do_not_narrow_an_interval():
    folds = {(1, k): folds_of([(10, 10)])[1, 0] for k in range(3)}
    visits = {key: (y.repeat(4), s.repeat(4, axis=1)) for key, (y, s) in folds.items()}
    twice, thrice = ({(r, k): folds[1, k] for r, k in product(range(n), range(3))} for n in (2, 3))
    once = Performance(CLASSES, folds).estimates["auc"].interval()
    joined = Performance(CLASSES, visits, np.arange(60).repeat(4)).estimates["auc"].interval()
    assert joined == pytest.approx(once)
    assert np.ptp(Performance(CLASSES, visits).estimates["auc"].interval()) < 0.7 * np.ptp(once)
    repeated = (Performance(CLASSES, own).estimates["auc"].interval() for own in (twice, thrice))
    assert next(repeated) == pytest.approx(next(repeated))


def test_a_pooled_auc_under_chance_is_no_evidence():
    labels = np.arange(40) % 2

    def left_out(scores):
        folds = {(1, k): (labels[[k]], scores[None, [k]]) for k in range(40)}
        return Performance(CLASSES, folds).estimates

    # A model that knows nothing scores the mean of the others' labels.
    biased = left_out((0.5 - labels) / 39)
    assert all(own.value == 0 and own.interval()[1] > 0.5 for own in biased.values())
    noise = left_out(np.random.default_rng(0).normal(size=40))
    compared = paired_difference(noise["auc"], biased["auc"])
    assert compared["difference"] > 0.35
    assert compared["p"] > 0.05


def test_sites_that_differ_set_the_error_by_their_own_spread():
    folds = {(1, k): folds_of([(200, 200)], k, shift=k / 8)[1, 0] for k in range(12)}
    auc = Performance(CLASSES, folds).estimates["auc"]
    assert np.ptp(auc.interval()) / 2 == pytest.approx(1.96 * stats.sem(auc.by_unit), rel=0.02)


def test_two_controls_say_little_however_many_the_patients():
    labels = np.repeat([0, 1], [2, 200])
    folds = {(1, 1): (labels, np.r_[20, 30, np.arange(200.0)][None])}
    assert Performance(CLASSES, folds).estimates["auc"].interval()[0] < 0.2


def test_brier_and_calibration_follow_from_the_probabilities():
    folds = folds_of([(30, 20)])
    labels, scores = folds[1, 0]
    probabilities = np.clip(scores.T / 3 + 0.5, 0, 1)
    performance = Performance(CLASSES, folds, probabilities=probabilities)
    assert performance.estimates["brier"].value == pytest.approx(
        brier_score_loss(labels, probabilities[:, 0])
    )
    rows = list(calibration_rows(performance.scored))
    assert sum(row["count"] * row["observed"] for row in rows) == pytest.approx(20)
    assert sum(row["count"] * row["predicted"] for row in rows) == pytest.approx(
        probabilities.sum()
    )
    assert all(row["bin_low"] <= row["predicted"] <= row["bin_high"] for row in rows)


def test_a_measurement_is_cut_in_thirds_that_keep_ties_and_gaps():
    levels = levels_of(np.array([1, 2, 3, 4, 5, 6.5, np.nan]))
    assert list(levels) == ["1 to 2", "3 to 4", "5 to 6.5", "(missing)"]
    tied = levels_of(np.array([0.0] * 7 + [1, 2]))
    assert {level: rows.sum() for level, rows in tied.items()} == {"0": 7, "1 to 2": 2}


def test_a_subgroup_is_judged_within_folds_where_it_can_be():
    labels = np.array([0, 1, 0, 1])
    folds = {(1, k): (labels, labels[None] + 10.0 * k) for k in range(2)}
    groups = np.array(["both", "both", "apart", "one", "both", "both", "", "apart"])
    rows = list(subgroup_rows(Performance(CLASSES, folds).scored, levels_of(groups)))
    aucs = {r["level"]: (r["value"], r["basis"], r["n"]) for r in rows if r["metric"] == "auc"}
    assert aucs == {"both": (1, "weighted_folds", 4), "apart": (1, "pooled", 2)}
    assert [r["metric"] for r in rows if r["level"] == "one"] == ["accuracy", "sensitivity"]
