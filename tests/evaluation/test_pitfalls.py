from dataclasses import replace

import numpy as np

from neurofuse.evaluation.pitfalls import pitfalls
from tests.studies import dataset_of, simulate


def test_a_clean_study_has_none():
    assert not list(pitfalls(simulate(sizes=(600, 600))))


def test_look_alikes_are_named_unless_they_are_one_person():
    data = simulate()
    data.blocks["m1"].values[9] = data.blocks["m1"].values[2] + 0.05
    ((modality, warning),) = pitfalls(data)
    assert (modality, "p0002 and p0009" in warning) == ("m1", True)
    assert not list(pitfalls(replace(data, persons=np.where(data.persons == 9, 2, data.persons))))


def test_exact_copies_are_named_in_narrow_tables_and_in_genotypes():
    narrow, calls = np.split(np.random.default_rng(0).uniform(0, 3, (30, 312)), [12], axis=1)
    narrow[4], calls[7] = narrow[1], calls[3]
    found = dict(pitfalls(dataset_of({"a": narrow, "b": calls.astype(np.int8)}, np.arange(30) % 2)))
    assert "p0001 and p0004" in found["a"]
    assert "p0003 and p0007" in found["b"]


def test_gaps_that_follow_the_label_are_reported():
    data = simulate()
    data.blocks["m0"].values[data.labels == 1, :2] = np.nan
    ((_, warning),) = pitfalls(data)
    assert "0.0 in class0, 2.0 in class1" in warning


def test_gaps_in_a_covariate_are_counted():
    ages = np.where(np.arange(10) < 6, np.nan, 70)[:, None]
    ((_, text),) = pitfalls(dataset_of({"covariates": ages}, np.arange(10) % 2))
    assert text.startswith("Of 10, 6 lack r0.")
