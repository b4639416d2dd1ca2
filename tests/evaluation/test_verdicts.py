import numpy as np
import pytest

from neurofuse.evaluation.contrasts import comparisons
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.verdicts import Corrections, baseline_verdicts, fit_verdicts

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
