import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.bold import MOST_VOLUMES
from neurofuse.preprocess.template import template
from tests.head_scans import (
    BRAIN,
    EPI,
    features,
    movement,
    noisy,
    painted_tissues,
    preprocessed,
    scanned,
    scanner_grid,
    stored_files,
    write_scan,
)
from tests.phantoms import kind

GRID, N_VOLUMES, JERK = scanner_grid(BRAIN.mean(axis=1)), 60, 40
SLICE_TIMES = np.arange(GRID.shape[2]) % 2
WINDOWS = {"window_s": 40, "high_pass_hz": None, "low_pass_hz": None}


def pulse(seconds):
    return 1 + 0.004 * np.sin(0.6 * seconds)


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    """A head that starts bright, pulses as a whole, and jerks 2 mm to the right."""
    head = painted_tissues(template(), EPI)
    before, after = (scanned(head, GRID, movement(x, 0, 0, 8, 0, 0)).values for x in (0, 2))
    volumes = [
        (before if n < JERK else after) * pulse(2 * n + SLICE_TIMES) for n in range(N_VOLUMES)
    ]
    run = np.stack(volumes, axis=-1)
    run[..., :2] *= [1.5, 1.1]
    sidecar = {"RepetitionTime": 2, "SliceTiming": SLICE_TIMES.tolist()}
    return write_scan(tmp_path_factory.mktemp("raw"), noisy(run, 0.0003), GRID.affine, sidecar)


@pytest.fixture(scope="module")
def result(raw):
    return preprocessed("bold", raw, template())


@pytest.fixture(scope="module")
def files(result, tmp_path_factory):
    return stored_files(result, tmp_path_factory.mktemp("run"))


def test_motion_is_recorded_and_undone(result):
    expected = np.append(np.nan, 2.0 * (np.arange(1, N_VOLUMES) == JERK))
    np.testing.assert_allclose(result.confounds["framewise_displacement"], expected, atol=0.1)
    assert result.confounds["trans_x"][-1] - result.confounds["trans_x"][5] == pytest.approx(
        2, 0.03
    )
    held = result.images["path"]
    run = np.full((held.grid.size, N_VOLUMES), np.nan)
    run[held.voxels] = held.values.T
    run = run.reshape((*held.grid.shape, -1), order="F")
    before, after = run[..., 10:30].mean(axis=-1), run[..., 45:].mean(axis=-1)
    assert np.nanmean(np.abs(after - before)) < 0.3 * np.nanmean(np.abs(np.diff(before, axis=0)))


def test_slices_are_retimed_and_unsteady_volumes_do_not_ring(result):
    signal = result.confounds["white_matter"][2:30] / pulse(2 * np.arange(2, 30) + 0.5)
    assert np.ptp(signal[2:]) < 2e-4 * signal.mean()
    assert np.ptp(signal) < 1e-3 * signal.mean()
    assert (result.quality["slice_timing"], result.quality["unsteady_volumes"]) == ("corrected", 2)
    assert result.reference.values.max() < 1050


def test_the_tissue_signals_are_of_those_tissues(result):
    assert result.confounds["white_matter"][20] == pytest.approx(EPI[1], rel=0.02)
    assert result.confounds["csf"][20] == pytest.approx(EPI[2], rel=0.06)


def test_the_stored_run_gives_features(files):
    found = features("bold", files, **WINDOWS)
    assert np.isfinite(found.values).all()
    assert [found.quality[key] for key in ("tr", "confounds", "volumes_used")] == [2, 8, 50]
    assert found.quality["lowest_coverage"] > 0.99
    assert not found.flags


def test_derive_keys_work_on_a_native_run(files):
    keys = {"drop_volumes": 1, "censor_fd_mm": 0.5, "confound_columns": "rot_*"}
    found = features("bold", files, **WINDOWS, **keys)
    assert (found.quality["confounds"], found.quality["volumes_censored"]) == (12, 1)
    assert found.flags == ("the first 2 volumes are not steady: raise drop_volumes",)


@pytest.mark.parametrize(
    ("keys", "state"),
    [({"slice_timing": False}, "off"), ({"sidecar": {"SliceTiming": None}}, "not recorded")],
)
def test_slice_timing_is_skipped_and_the_tr_key_wins(raw, keys, state):
    result = preprocessed("bold", raw, template(), tr=2.5, **keys)
    assert (result.quality["slice_timing"], result.sidecar["RepetitionTime"]) == (state, 2.5)
    assert result.flags == ("TR conflict: used 2.5 s from the tr key, but the sidecar says 2",)


@pytest.mark.parametrize(
    ("n_volumes", "reason"), [(1, "one volume"), (MOST_VOLUMES + 1, "past the limit"), (9, "empty")]
)
def test_unusable_runs(tmp_path, n_volumes, reason):
    files = write_scan(tmp_path, np.zeros((5, 5, 5, n_volumes)), np.eye(4))
    with pytest.raises(UnusableScan, match=reason):
        preprocessed("bold", files, None, tr=2)


def test_a_native_run_takes_no_confounds_file():
    with pytest.raises(ValueError, match="omit confounds"):
        kind("bold", space="native", confounds="{subject}.tsv")
