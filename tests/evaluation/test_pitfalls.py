from dataclasses import replace

import numpy as np

from neurofuse.evaluation.pitfalls import pitfalls
from tests.studies import simulate


def test_a_clean_study_has_none():
    assert not list(pitfalls(simulate(sizes=(600, 600))))


def test_look_alikes_are_named_unless_they_are_one_person():
    data = simulate()
    data.blocks["m1"].values[9] = data.blocks["m1"].values[2] + 0.05
    ((modality, warning),) = pitfalls(data)
    assert (modality, "p0002 and p0009" in warning) == ("m1", True)
    assert not list(pitfalls(replace(data, persons=np.where(data.persons == 9, 2, data.persons))))


def test_gaps_that_follow_the_label_are_reported():
    data = simulate()
    data.blocks["m0"].values[data.labels == 1, :2] = np.nan
    ((_, warning),) = pitfalls(data)
    assert "0.0 in class0, 2.0 in class1" in warning
