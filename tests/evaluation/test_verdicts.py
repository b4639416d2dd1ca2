import numpy as np
import pytest

from neurofuse.evaluation.contrasts import comparisons
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.verdicts import (
    Corrections,
    baseline_verdicts,
    design_verdicts,
    fit_verdicts,
    partial_verdicts,
)

USED = {"m": ["gm", "pet"], "m@gm": ["gm"], "m@pet": ["pet"], "none-svm@covariates": ["covariates"]}


def verdicts(shifts, removed=()):
    """By topic, for analyses whose scores part the classes by these shifts."""
    rng, labels = np.random.default_rng(1), np.arange(40) % 2
    of = {
        name: Performance("ab", {(1, k): (labels, rng.normal([shift * labels])) for k in range(5)})
        for name, shift in zip(USED, shifts, strict=True)
    }
    rows = baseline_verdicts(USED, of, comparisons(USED, of), Corrections(("age", "sex"), removed))
    return {row["topic"]: row["warning"] for row in rows}


@pytest.mark.parametrize(
    ("removed", "words"),
    [((), "Match the groups"), (("age",), "only reflect sex"), (("age", "sex"), "were removed")],
)
def test_covariates_that_match_the_images_are_named(removed, words):
    text = verdicts([1, 0, 0, 2], removed)["covariates"]
    assert text.startswith("Covariates alone (age, sex) do as well as the images, or better")
    assert words in text


def test_nothing_is_said_of_covariates_at_chance_or_of_baselines_that_are_beaten():
    assert "covariates" not in verdicts([0, 0, 0, 0])
    assert not verdicts([3, 1, 1, 1])


def test_fusion_is_set_against_the_best_modality_which_was_picked_afterwards():
    text = verdicts([1.5, 0.5, 2, 0])["fusion"]
    assert "adds nothing" in text
    assert "for pet alone" in text
    assert "picked from 2 after the test" in text


def test_only_a_grid_edge_that_keeps_being_chosen_is_noted():
    fits = [{"C": "10.0", "k": "3", "sigma": "1.0"}] * 9 + [{"C": "1.0", "k": "1", "sigma": "1.0"}]
    (note,) = fit_verdicts(fits, {"C": [0.1, 1, 10], "k": [1, 3, 5], "sigma": [0.1, 1]})
    assert note["level"] == "note"
    assert note["warning"] == "C was its grid's highest, 10, in 9 of 10 fits."


def test_a_modality_that_half_lack_is_also_judged_among_those_who_have_it():
    labels, having = np.arange(40) % 2, np.arange(40) < 20
    scores = {"m@csf": (labels - 0.5) * having, "m": np.zeros(40)}
    of = {name: Performance("ab", {(1, 1): (labels, own[None])}) for name, own in scores.items()}
    (row,) = partial_verdicts("m", of, {"csf": having, "gm": np.ones(40, bool)})
    assert of["m@csf"].estimates["auc"].value == pytest.approx(0.875)
    assert "the 20 who have it, its AUC is 1.00, and fusion's is 0.50" in row["warning"]


def test_a_site_of_one_person_pools_the_scores_and_the_figure_within_sites_is_given():
    labels = np.arange(20) % 2
    folds = {(1, site): (labels, labels[None] + 5.0 * site) for site in (1, 2)}
    performance = Performance("ab", folds | {(1, 3): (labels[:1], np.zeros((1, 1)))})
    (row,) = design_verdicts(performance, [], Corrections())
    assert performance.estimates["auc"].value < 0.8
    assert row["warning"].endswith("the first method's AUC is 1.00.")


def test_an_operating_point_moves_decisions_and_not_the_pooled_auc():
    thresholds = {(1, row): row % 3 * 5.0 for row in range(12)}
    folds = {
        (1, k): (np.array([k % 2]), np.array([[k % 2 - 0.5 - x]]))
        for (_, k), x in thresholds.items()
    }
    estimates = Performance("ab", folds, thresholds=thresholds).estimates
    assert (estimates["auc"].value, estimates["sensitivity"].value) == pytest.approx((1, 1 / 3))
