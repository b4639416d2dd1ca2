import numpy as np
import pytest
from nilearn import signal

from neurofuse.errors import UnusableScan
from neurofuse.features.networks.cleaning import clean

DEFAULTS = {"tr": 2, "detrend": True, "high_pass_hz": 0.01, "low_pass_hz": 0.08}


@pytest.fixture
def confounds():
    return np.random.default_rng(0).normal(size=(150, 4)).cumsum(axis=0) * [1e-3, 1, 1, 50]


@pytest.fixture
def series(confounds):
    rng = np.random.default_rng(1)
    return 900 + rng.normal(size=(150, 6)) + confounds @ rng.uniform(0, 0.1, (4, 6))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tr", [0.72, 3])
@pytest.mark.parametrize("detrend", [True, False])
@pytest.mark.parametrize("regress", [True, False])
@pytest.mark.parametrize(("high", "low"), [(0.01, 0.08), (None, 0.1), (0.01, None), (None, None)])
def test_matches_nilearn(series, confounds, tr, detrend, regress, high, low):
    confounds = confounds if regress else None
    expected = signal.clean(
        series.copy(),
        detrend=detrend,
        standardize=None,
        confounds=confounds,
        high_pass=high,
        low_pass=low,
        t_r=tr,
    )
    found, _ = clean(series, tr, detrend, high, low, confounds)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_regression_brings_back_no_filtered_frequency():
    time = 2.0 * np.arange(400)
    slow, fast = np.sin(2 * np.pi * 0.04 * time), np.sin(2 * np.pi * 0.2 * time)
    other = np.sin(2 * np.pi * 0.025 * time)
    found, _ = clean((slow + other)[:, None], **DEFAULTS, confounds=(slow + fast)[:, None])
    np.testing.assert_allclose(found[100:300, 0], other[100:300], atol=0.05)


def test_redundant_confounds_remove_nothing_more(series, confounds):
    redundant = [np.zeros(150), np.full(150, 0.3), np.arange(150), confounds[:, 1:3].sum(axis=1)]
    expected, freedom = clean(series, **DEFAULTS, confounds=confounds)
    found = clean(series, **DEFAULTS, confounds=np.column_stack([confounds, *redundant]))
    np.testing.assert_allclose(found[0], expected, atol=1e-9)
    assert found[1] == freedom == pytest.approx(2 * 0.07 * 300 - 4)


def test_rounding_error_is_never_passed_on_as_signal(series, confounds):
    dead = [np.full(150, 812.3), 5 + 0.1 * np.arange(150), confounds[:, 1], np.full(150, np.nan)]
    found, _ = clean(np.column_stack([series, *dead]), **DEFAULTS, confounds=confounds)
    assert np.isnan(found[:, 6:]).all()
    np.testing.assert_allclose(found[:, :6], clean(series, **DEFAULTS, confounds=confounds)[0])


def test_refuses_confounds_that_fill_the_band(series):
    many = np.random.default_rng(2).normal(size=(150, 45))
    with pytest.raises(UnusableScan, match=r"about 42 degrees.* take 45"):
        clean(series, **DEFAULTS, confounds=many)


def test_refuses_a_series_too_short_to_filter(series):
    with pytest.raises(UnusableScan, match="33 volumes, where over 33"):
        clean(series[:33], **DEFAULTS)
