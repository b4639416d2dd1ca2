from functools import cache

import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.io.images import open_image
from neurofuse.preprocess.t1 import preprocess_t1
from neurofuse.preprocess.volume import Volume, volumes_of, voxel_positions
from tests.preprocess import heads

pytestmark = pytest.mark.slow


@cache
def scan_and_result(path):
    (scan,) = volumes_of(open_image(path))
    return scan, preprocess_t1(scan)


@pytest.fixture
def old_head(real_data):
    """Aged 69, and not among those that the method was tuned on."""
    return scan_and_result(real_data / "ixi" / "IXI335-HH-1906_T1.nii.gz")


@pytest.mark.parametrize(
    "disturb",
    [
        lambda scan: heads.moved(scan, degrees=(20, 0, 0)),
        lambda scan: heads.resampled(scan, degrees=(11.5, 11.5, 11.5)),
        lambda scan: heads.moved(scan, shift=(0, 40, 0)),
        heads.biased,
    ],
    ids=["turned", "turned and resampled", "shifted", "biased"],
)
def test_a_disturbance_changes_regional_volumes_little(old_head, disturb):
    scan, baseline = old_head
    change = heads.median_change(preprocess_t1(disturb(scan)), baseline)
    assert change < 0.03


def test_a_scan_repeats_exactly_however_it_is_stored(old_head):
    scan, baseline = old_head
    result = preprocess_t1(heads.reoriented(scan))
    np.testing.assert_array_equal(result.images["path"].values, baseline.images["path"].values)


def test_a_stripped_brain_is_measured_and_flagged(old_head):
    scan, baseline = old_head
    brain = baseline.anatomy.brain.at(voxel_positions(scan.grid), order=0, outside=0)
    result = preprocess_t1(Volume(scan.values * brain, scan.affine))
    assert heads.median_change(result, baseline) < 0.04
    assert ["no skull" in flag for flag in result.flags] == [True]


def test_what_lies_outside_the_field_of_view_is_missing_and_flagged(old_head):
    scan, baseline = old_head
    floor = baseline.placement.to_scan(np.array([[0.0], [-60], [-48]]))[2]
    result = preprocess_t1(
        Volume(scan.values * (voxel_positions(scan.grid)[2] > floor), scan.affine)
    )
    volumes = heads.regional_ml(result)
    assert np.isnan(volumes[90:]).any()
    assert np.median(np.abs(volumes[:90] / heads.regional_ml(baseline)[:90] - 1)) < 0.03
    assert any("missing" in flag for flag in result.flags)
    assert result.quality["icv_ml"] == pytest.approx(baseline.quality["icv_ml"], rel=0.005)


@pytest.mark.parametrize(
    "path", ["ds000240/sub-01/anat/sub-01_T1w.nii.gz", "studyforrest/T1w.nii.gz"]
)
def test_finer_scans_from_other_scanners(real_data, path):
    (scan,) = volumes_of(open_image(real_data / path))
    result = preprocess_t1(scan)
    assert result.flags == ()
    assert 0.38 < result.quality["gm_ml"] / result.quality["icv_ml"] < 0.5
    left, right = heads.regional_ml(result)[:90].reshape(-1, 2).T
    assert np.corrcoef(left, right)[0, 1] > 0.9
    assert result.anatomy.head.grid.voxel_mm == pytest.approx(2, abs=0.05)


def test_a_t2_like_head_is_excluded(old_head):
    with pytest.raises(UnusableScan, match="not T1-weighted"):
        preprocess_t1(heads.t2_like(old_head[0]))


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("axis", range(3))
def test_half_a_head_is_excluded(old_head, axis, side):
    with pytest.raises(UnusableScan, match="missing"):
        preprocess_t1(heads.halved(old_head[0], axis, side))


@pytest.mark.parametrize("filling", ["offset", "noise", "fade"])
def test_a_small_gap_that_is_not_zero_is_flagged(old_head, filling):
    scan, baseline = old_head
    result = preprocess_t1(heads.topless(scan, heads.crown_mm(baseline) - 15, filling))
    assert any("of the brain is missing" in flag for flag in result.flags)
