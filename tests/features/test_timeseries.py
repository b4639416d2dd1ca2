from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.io import loadmat

from neurofuse.atlas import Atlas, load_atlas
from neurofuse.errors import UnusableScan
from neurofuse.features.networks.dynamic import dynamic_betweenness, sliding_windows
from neurofuse.features.timeseries import TimeSeries

AAL90, AAL116 = (load_atlas(name, Path()) for name in ("aal90", "aal116"))
SIGNALS = np.random.default_rng(0).normal(size=(60, 116)) * 20 + 500
SHUFFLED = np.random.default_rng(1).permutation(116)


def kind(**keys):
    return TimeSeries(**{"kind": "timeseries", "path": "{subject}.tsv", "tr": 2} | keys)


def extract(path, atlas=AAL90, **keys):
    table = kind(**keys)
    files = {"path": path} | {role: p for role, p in table.companions(path).items() if p.exists()}
    return table.derive(table.extract(files, atlas), files, atlas)


@pytest.fixture
def saved(tmp_path):
    def saved(values, header=None, index=False):
        frame = pd.DataFrame(values, columns=header)
        frame.to_csv(tmp_path / "a.tsv", sep="\t", header=header is not None, index=index)
        return tmp_path / "a.tsv"

    return saved


@pytest.mark.parametrize("weighted", [False, True])
def test_networks_come_from_the_atlas_columns_unfiltered(saved, weighted):
    found = extract(saved(SIGNALS), weighted=weighted)
    windows = sliding_windows(SIGNALS[:, :90], 50, 2)
    expected = dynamic_betweenness(windows, np.arange(1, 11) / 20, weighted)
    np.testing.assert_allclose(found.values, expected)
    np.testing.assert_array_equal(found.series, SIGNALS[:, :90])
    assert (found.quality["windows"], found.quality["tr"], found.flags) == (6, 2, ())


@pytest.mark.parametrize("signals", [SIGNALS, SIGNALS.round()], ids=["floats", "integers"])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "labels",
    [
        AAL116.names,
        [name.upper() for name in AAL116.names],
        AAL116.codes,
        AAL116.aliases,
        [f"{code:.6e}" for code in AAL116.aliases],
        [f"#{code}" for code in AAL116.aliases],
        [f"Mean_{code}" for code in AAL116.codes],
    ],
)
def test_columns_match_by_label_in_any_order(saved, labels, index, signals):
    found = extract(saved(signals[:, SHUFFLED], np.array(labels)[SHUFFLED], index))
    np.testing.assert_array_equal(found.series, signals[:, :90])
    assert not found.flags


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(("n_columns", "first"), [(90, 0), (116, 0), (91, 1)])
def test_columns_numbered_from_zero_are_not_shifted(saved, n_columns, first, index):
    found = extract(saved(SIGNALS[:, :n_columns], range(n_columns), index))
    np.testing.assert_array_equal(found.series, SIGNALS[:, first : first + 90])


@pytest.mark.parametrize(
    "signals",
    [
        SIGNALS.round(),
        (SIGNALS - 450).round(),
        np.vstack([SIGNALS[0].round(), SIGNALS]),
        np.vstack([np.zeros(116), SIGNALS]),
        np.vstack([SIGNALS[0] * 2, SIGNALS]).round(),
    ],
)
def test_a_first_volume_of_whole_numbers_is_data(saved, signals):
    np.testing.assert_array_equal(extract(saved(signals)).series, signals[:, :90])


def test_absent_and_constant_regions_are_missing(saved):
    frame = pd.DataFrame(SIGNALS, columns=AAL116.names).assign(note="text")
    without = extract(saved(frame.iloc[:, 3:], frame.columns[3:]))
    frame.iloc[:, 1:3] = [7.7, np.nan]
    found = extract(saved(frame.iloc[:, 1:], frame.columns[1:]))
    assert np.flatnonzero(np.isnan(found.values)).tolist() == [0, 1, 2]
    np.testing.assert_array_equal(found.values, without.values)
    assert found.quality["network_regions"] == 87
    assert "Precentral_L, Precentral_R, Frontal_Sup_L" in found.flags[0]


def test_a_users_atlas_may_be_part_of_the_table(saved):
    atlas = Atlas(Path(), ("a", "b", "c"), (2, 5, 7))
    found = extract(saved(SIGNALS, range(1, 117)), atlas)
    np.testing.assert_array_equal(found.series, SIGNALS[:, [1, 4, 6]])
    assert "codes that the atlas lacks" in found.flags[0]


def test_a_table_that_fits_either_way_is_flagged(saved):
    assert "transposed" in extract(saved(np.vstack([SIGNALS, SIGNALS[:30] + 1]))).flags[0]


@pytest.mark.parametrize(
    ("values", "header", "reason"),
    [
        (SIGNALS.T, None, "transposed"),
        (SIGNALS.T, range(60), "transposed"),
        (SIGNALS.T, range(1, 61), "transposed"),
        (np.column_stack([AAL116.names, SIGNALS.T]), None, "transposed"),
        (np.column_stack([AAL116.aliases, SIGNALS.T]), None, "transposed"),
        (np.corrcoef(SIGNALS.T), None, "correlation matrix"),
        (np.corrcoef(SIGNALS.T), AAL116.aliases, "correlation matrix"),
        (np.corrcoef(SIGNALS.T) + np.diag([np.inf] * 116), None, "correlation matrix"),
        (np.column_stack([AAL116.names, np.eye(116)]), ["", *AAL116.names], "correlation matrix"),
        (SIGNALS[:, :100], None, "100 columns and no header, but the atlas has 90"),
        (SIGNALS, range(10001, 10117), "names no region"),
        (np.hstack([SIGNALS, SIGNALS[:, :4]]), range(1, 121), "120 columns that are numbered"),
        (SIGNALS[:, :68], range(1, 69), "68 columns that are numbered"),
        (SIGNALS, range(50, 166), "atlas lacks: 117, 118"),
        (SIGNALS, [2001, *AAL116.aliases[:-1]], "several columns for 2001"),
        (np.insert(SIGNALS, 4, np.nan, axis=0), None, "no values for volume 5"),
        (SIGNALS[:49], None, "49 volumes, where a window_s of 100 needs 50"),
        (np.zeros((60, 90)), None, "only 0 of 90 regions"),
    ],
)
def test_unusable_tables_are_refused_by_name(saved, values, header, reason):
    with pytest.raises(UnusableScan, match=reason):
        extract(saved(values, header))


def test_tr_comes_from_a_sidecar_or_is_asked_for(saved):
    path = saved(SIGNALS)
    with pytest.raises(UnusableScan, match="Set tr"):
        extract(path, tr=None)
    path.with_suffix(".json").write_text('{"RepetitionTime": 2.5}')
    assert extract(path, tr=None).quality["window_volumes"] == 40


@pytest.mark.parametrize(
    ("tr", "window", "step"), [(2, 50, 2), (1.9999, 50, 2), (3, 34, 1), (1.6, 63, 3), (10, 10, 1)]
)
def test_seconds_become_volumes(saved, tr, window, step):
    quality = extract(saved(np.vstack([SIGNALS, SIGNALS[:10]])), tr=tr).quality
    assert (quality["window_volumes"], quality["step_volumes"]) == (window, step)
    assert quality["windows"] == (70 - window) // step + 1


@pytest.mark.parametrize(
    "keys",
    [{"densities": bad} for bad in ([], 0, [0.1, 5], -0.1)]
    + [{"tr": 2000}, {"window_s": 4}, {"step_s": 0}, {"low_pass_hz": 0.1}],
)
def test_settings_that_would_fail_every_scan(keys):
    with pytest.raises(ValidationError, match=next(iter(keys))):
        kind(**keys)


def test_densities_are_put_in_order():
    assert kind(densities=[0.3, 0.1, 0.3]).densities == (0.1, 0.3)


@pytest.mark.slow
def test_abide_tables(real_data):
    folder = real_data / "abide"
    tables = {path: np.loadtxt(path) for path in folder.glob("rois_aal/*.1D")}
    tables |= {path: loadmat(path)["ROISignals"] for path in folder.glob("dparsf/*.mat")}
    assert len(tables) == 102
    for path, signals in tables.items():
        found = extract(path)
        np.testing.assert_array_equal(found.series, signals[:, :90])
        np.testing.assert_array_equal(np.isnan(found.values), np.ptp(signals[:, :90], axis=0) == 0)
        assert 10 < np.nanmean(found.values) < 100
