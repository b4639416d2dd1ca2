import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn import signal
from pydantic import ValidationError

from neurofuse.atlas import load_atlas
from neurofuse.errors import UnusableScan
from neurofuse.features.bold import Bold
from neurofuse.features.networks.confounds import DEFAULT_COLUMNS
from neurofuse.features.networks.dynamic import dynamic_betweenness, sliding_windows

ATLAS = load_atlas("aal90", Path())
SIGNALS = np.random.default_rng(0).normal(1000, 10, (80, 116)).astype(np.float32).astype(float)


def kind(**keys):
    return Bold(kind="bold", path="{subject}.nii", **keys)


def write_run(path, signals, tr=2, unit="sec"):
    """A 4 mm image in which each AAL region holds its column of the signals."""
    labels = nib.load(ATLAS.image).slicer[::4, ::4, ::4]
    by_code = np.vstack([np.zeros(len(signals)), signals.T]).astype(np.float32)
    image = nib.Nifti1Image(by_code[np.asarray(labels.dataobj)], labels.affine)
    image.header.set_xyzt_units("mm", unit)
    image.header["pixdim"][4] = tr
    image.to_filename(path)
    return {"path": path}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    return kind().extract(write_run(tmp_path_factory.mktemp("bold") / "a.nii", SIGNALS), ATLAS)


@pytest.fixture
def derive(measured, tmp_path):
    def derive(header_tr=2, sidecar_tr=None, series=measured.series, files=(), **keys):
        files = dict(files)
        if sidecar_tr is not None:
            files["sidecar"] = tmp_path / "a.json"
            files["sidecar"].write_text(json.dumps({"RepetitionTime": sidecar_tr}))
        quality = {"header_tr": header_tr} if header_tr else {}
        return kind(**keys).derive(replace(measured, quality=quality, series=series), files, ATLAS)

    return derive


def test_measure_gives_raw_regional_means(measured):
    np.testing.assert_allclose(measured.series, SIGNALS[:, :90], rtol=1e-6)
    assert (measured.quality["volumes"], measured.quality["header_tr"]) == (80, 2)


def test_measure_ignores_every_derive_key_and_converts_milliseconds(measured, tmp_path):
    keys = {"tr": 1, "window_s": 30, "step_s": 9, "densities": 0.2, "weighted": True}
    keys |= {"drop_volumes": 0, "detrend": False, "high_pass_hz": None, "low_pass_hz": 0.1}
    keys |= {"confounds": "{subject}.tsv", "confound_columns": "csf"}
    keys |= {"censor_fd_mm": 0.3, "max_mean_fd_mm": 1}
    assert {*keys, "sidecar"} == Bold.derive_keys
    again = kind(**keys).extract(write_run(tmp_path / "a.nii", SIGNALS, 2000, "msec"), ATLAS)
    np.testing.assert_array_equal(again.series, measured.series)
    assert again.quality == measured.quality


@pytest.mark.filterwarnings("ignore")
def test_defaults_match_nilearn_then_betweenness(measured, derive, tmp_path):
    confounds = pd.DataFrame(np.random.default_rng(1).random((80, 8)), columns=DEFAULT_COLUMNS)
    table = confounds.assign(global_signal=SIGNALS.mean(axis=1), framewise_displacement=0.4)
    table.to_csv(tmp_path / "c.tsv", sep="\t", index=False)
    found = derive(confounds="{subject}.tsv", files={"confounds": tmp_path / "c.tsv"})
    band = {"high_pass": 0.01, "low_pass": 0.08, "t_r": 2, "standardize": None}
    cleaned = signal.clean(measured.series[10:], confounds=confounds.to_numpy()[10:], **band)
    np.testing.assert_allclose(found.series, cleaned, atol=1e-8)
    windows, densities = sliding_windows(cleaned, 50, 2), np.arange(1, 11) / 20
    np.testing.assert_allclose(found.values, dynamic_betweenness(windows, densities, False))
    expected = {"tr": 2, "volumes_used": 70, "windows": 11, "confounds": 8, "mean_fd_mm": 0.4}
    assert {key: found.quality[key] for key in expected} == pytest.approx(expected)
    assert found.quality["regional_tsnr"] == pytest.approx(100, rel=0.05)
    assert found.flags == ("high motion: mean framewise displacement is 0.40 mm",)


@pytest.fixture
def moving(derive, tmp_path):
    def moving(jerks, size=0.9, **keys):
        table = pd.DataFrame(np.random.default_rng(1).random((80, 8)), columns=DEFAULT_COLUMNS)
        table["framewise_displacement"] = np.where(np.isin(range(80), jerks), size, 0.1)
        table.to_csv(tmp_path / "c.tsv", sep="\t", index=False)
        return derive(confounds="{subject}.tsv", files={"confounds": tmp_path / "c.tsv"}, **keys)

    return moving


def test_censored_volumes_have_no_effect(measured, moving):
    jerks, spiked = [10, 30, 31, 79], measured.series.copy()
    spiked[jerks] *= 5
    calm, found = (moving(jerks, series=one, censor_fd_mm=0.5) for one in (measured.series, spiked))
    np.testing.assert_array_equal(found.values, calm.values)
    assert not np.allclose(moving(jerks, series=spiked).values, moving(jerks).values)
    assert np.flatnonzero(np.isnan(found.series[:, 0])).tolist() == [0, 20, 21, 69]
    assert (found.quality["volumes_censored"], found.quality["windows"]) == (4, 11)


def test_censored_windows_keep_their_span_or_are_skipped(moving):
    found = moving(range(10, 26), censor_fd_mm=0.5)
    spans = [found.series[start : start + 50] for start in range(4, 21, 2)]
    windows = [span[~np.isnan(span[:, 0])].T for span in spans]
    expected = dynamic_betweenness(windows, np.arange(1, 11) / 20, False)
    np.testing.assert_allclose(found.values, expected)


def test_the_regression_is_fitted_to_the_kept_volumes(measured, moving):
    found = moving([20, 50], censor_fd_mm=0.5, detrend=False, high_pass_hz=None, low_pass_hz=None)
    kept = np.setdiff1d(range(10, 80), [20, 50])
    confounds = np.random.default_rng(1).random((80, 8))[kept]
    confounds -= confounds.mean(axis=0)
    fitted = confounds @ np.linalg.lstsq(confounds, measured.series[kept])[0]
    np.testing.assert_allclose(found.series[kept - 10], measured.series[kept] - fitted)


@pytest.mark.parametrize(
    ("jerks", "keys", "reason"),
    [
        (range(80), {}, "0.90 mm, over the max_mean_fd_mm of 0.5"),
        (range(80), {"max_mean_fd_mm": None, "censor_fd_mm": 0.5}, "100% of the volumes"),
        (range(0, 80, 3), {"censor_fd_mm": 0.5}, "no window keeps 75%"),
        (range(80), {"size": np.nan, "censor_fd_mm": 0.5}, "needs confounds with"),
    ],
)
def test_too_much_motion_excludes(moving, jerks, keys, reason):
    with pytest.raises(UnusableScan, match=reason):
        moving(jerks, **keys)


def test_confounds_can_serve_for_motion_alone(derive, moving):
    found = moving([], confound_columns="none")
    np.testing.assert_allclose(found.series, derive().series)
    assert found.quality["mean_fd_mm"] == pytest.approx(0.1)


def test_all_cleaning_can_be_switched_off(measured, derive):
    found = derive(drop_volumes=0, detrend=False, high_pass_hz=None, low_pass_hz=None)
    np.testing.assert_array_equal(found.series, measured.series)


@pytest.mark.parametrize("value", [812.3, np.nan])
def test_a_constant_or_uncovered_region_is_missing(measured, derive, value):
    series = measured.series.copy()
    series[:, 0] = value
    others = sliding_windows(derive().series[:, 1:], 50, 2)
    expected = dynamic_betweenness(others, np.arange(1, 11) / 20, False)
    np.testing.assert_allclose(derive(series=series).values, [np.nan, *expected])


def test_a_blank_volume_is_flagged(measured, derive):
    series = measured.series.copy()
    series[[2, 40]] = 0
    assert derive(series=series).flags == ("blank volumes: 41",)


@pytest.mark.parametrize(
    ("sources", "tr", "overruled"),
    [
        ({}, 2, []),
        ({"sidecar_tr": 2.0001}, 2.0001, []),
        ({"header_tr": 1, "sidecar_tr": 2}, 2, ["header says 1"]),
        ({"header_tr": 2000, "sidecar_tr": "2"}, 2, ["header says 2000"]),
        ({"tr": 3, "sidecar_tr": 2500}, 3, ["sidecar says 2500", "header says 2"]),
        ({"header_tr": None, "tr": 3}, 3, []),
    ],
)
def test_tr_is_the_key_then_the_sidecar_then_the_header(derive, sources, tr, overruled):
    found = derive(**sources)
    assert found.quality["tr"] == tr
    assert [flag.split("but the ")[1] for flag in found.flags] == overruled


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"header_tr": None}, "not recorded. Set tr"),
        ({"header_tr": 2000}, "header gives a repetition time of 2000"),
        ({"sidecar_tr": 0}, "sidecar gives a repetition time of 0"),
        ({"sidecar_tr": [2, 3]}, r"repetition time of \[2, 3\]"),
        ({"header_tr": 8}, "below 0.0625 Hz"),
        ({"header_tr": 1}, "80 volumes, less 10 dropped, where a window_s of 100 needs 100"),
        ({"drop_volumes": 99}, "80 volumes, less 99 dropped"),
        ({"series": np.full((80, 90), 5.0)}, "only 0 of 90 regions"),
    ],
)
def test_unusable_scans_say_why(derive, case, reason):
    with pytest.raises(UnusableScan, match=reason):
        derive(**case)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"high_pass_hz": 0.08, "low_pass_hz": 0.01}, "must be below low_pass_hz"),
        ({"confound_columns": ["csf"]}, "needs confounds"),
        ({"censor_fd_mm": 0.5}, "needs confounds"),
        ({"drop_volumes": -1}, "drop_volumes"),
    ],
)
def test_settings_that_would_fail_every_scan(keys, reason):
    with pytest.raises(ValidationError, match=reason):
        kind(**keys)


def test_a_band_above_the_nyquist_frequency_fails_the_check():
    with pytest.raises(UnusableScan, match="Nyquist"):
        kind(tr=3, low_pass_hz=0.2).check({}, ATLAS)


def test_confounds_are_a_required_file_only_when_named():
    assert kind().patterns() == {"path": "{subject}.nii"}
    assert kind(confounds="rp_{subject}.txt").patterns()["confounds"] == "rp_{subject}.txt"


def test_importing_the_kinds_loads_nothing_heavy():
    code = "import sys, neurofuse.features.bold, neurofuse.features.timeseries; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "nibabel", "nilearn", "pandas"} & set(loaded)
