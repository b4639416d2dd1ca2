from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neuroCombat import neuroCombat

from neurofuse.data import Block
from neurofuse.transforms.combat import ComBat


def hospitals(seed=0, sizes=(12, 20, 31), width=25):
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    age = rng.normal(60, 8, (len(site), 1)) + 5 * site[:, None]
    shifts, scales = rng.normal(size=(2, len(sizes), width))
    noise = rng.normal(size=(len(site), width)) * np.exp(scales / 3)[site]
    values = 50 + noise + shifts[site] + age * rng.normal(0, 0.1, width)
    return Block(values, np.arange(width).astype(str), nuisance=age, sites=site.astype(str))


def harmonised(block, rows=None):
    return ComBat().apply(ComBat().fit(block), rows or block).values


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("keeps_age", [False, True])
def test_training_rows_match_the_published_implementation(keeps_age):
    block = hospitals()
    table = pd.DataFrame({"site": block.sites, "age": block.nuisance[:, 0]})
    kept = ["age"] if keeps_age else []
    expected = neuroCombat(block.values.T, table[["site", *kept]], "site", continuous_cols=kept)
    ours = harmonised(block if keeps_age else replace(block, nuisance=None))
    np.testing.assert_allclose(ours, expected["data"].T, atol=1e-4)
    assert np.abs(ours - block.values).max() > 1


def test_a_new_site_is_left_alone_and_no_row_depends_on_another():
    block = hospitals()
    new = replace(block.rows(np.arange(3)), sites=np.array(["0", "elsewhere", "2"]))
    together = harmonised(block, new)
    np.testing.assert_array_equal(together[1], new.values[1])
    for row in range(3):
        np.testing.assert_allclose(harmonised(block, new.rows([row]))[0], together[row])


@given(st.integers(0, 1000), st.lists(st.integers(1, 8), min_size=1, max_size=4), st.integers(1, 6))
def test_gaps_constants_and_tiny_sites_stay_what_they_are(seed, sizes, width):
    block = hospitals(seed, sizes, width + 1)
    block.values[:, 0] = 7
    gaps = np.random.default_rng(seed).random(block.values.shape) < 0.2
    block.values[gaps] = np.nan
    with np.errstate(all="raise"):
        values = harmonised(block)
    np.testing.assert_array_equal(~np.isfinite(values), gaps)
    np.testing.assert_allclose(values[~gaps[:, 0], 0], 7)


def test_a_feature_s_unit_does_not_matter():
    block, units = hospitals(), np.logspace(-6, 6, 25)
    rescaled = harmonised(replace(block, values=block.values * units))
    np.testing.assert_allclose(rescaled / units, harmonised(block))
