import numpy as np
import pytest
from scipy.ndimage import generate_binary_structure, minimum_filter

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.t1 import preprocess_t1
from neurofuse.preprocess.template import GRID, brain_depth, template
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions
from tests.phantoms import AAL116
from tests.preprocess import heads

COLIN = template()
POSITIONS = voxel_positions(COLIN.head.grid)


def test_a_known_head_is_placed_and_measured():
    result = heads.plain_result()
    inside = voxel_positions(GRID)[:, brain_depth() > 0]
    errors = result.placement.to_scan(inside) - transformed(heads.TO_SCAN, inside)
    assert np.linalg.norm(errors, axis=0).mean() < 0.7
    regions = AAL116.regions.on(COLIN.grey.grid)
    density = regions.sums(COLIN.grey.values.ravel("F")[regions.voxels]) / regions.sizes
    truth = density * AAL116.regions.volumes_ml * heads.SHRINK**3
    assert np.median(np.abs(heads.regional_ml(result) / truth - 1)) < 0.08
    assert result.quality["gm_ml"] == pytest.approx(result.images["path"].values.sum() * 0.008)
    assert result.flags == ()

    anatomy = result.anatomy
    overlap = (anatomy.brain.values & COLIN.brain.values).sum()
    assert 2 * overlap / (anatomy.brain.values.sum() + COLIN.brain.values.sum()) > 0.93
    total = anatomy.grey.values + anatomy.white.values + anatomy.csf.values
    np.testing.assert_allclose(total[brain_depth() > 0], 1, atol=1e-5)


def test_the_order_of_storage_changes_nothing():
    result = preprocess_t1(heads.reoriented(heads.scanned(COLIN.head.values)))
    assert heads.median_change(result, heads.plain_result()) < 1e-3


def test_a_far_turned_and_biased_head_is_found_from_another_start():
    scan = heads.biased(heads.scanned(COLIN.head.values))
    result = preprocess_t1(heads.moved(scan, shift=(40, 0, 0), degrees=(0, 0, 75)))
    assert result.quality["registration_starts"] > 1
    assert result.flags == ()
    assert result.quality["bias_ratio"] > 1.7
    assert heads.median_change(result, heads.plain_result()) < 0.02


def test_a_head_that_needed_many_starts_is_flagged():
    result = preprocess_t1(heads.moved(heads.scanned(COLIN.head.values), degrees=(0, 0, -80)))
    assert ["starts" in flag for flag in result.flags] == [True]


def test_atrophy_survives_registration():
    """The left hippocampus shrinks, and fluid eats into the right frontal cortex."""
    head, affine = COLIN.head.values, COLIN.head.affine
    offsets = POSITIONS - np.reshape([-25, -21, -11], (3, 1, 1, 1))
    source = POSITIONS + 0.12 * offsets * np.exp(-((np.linalg.norm(offsets, axis=0) / 32) ** 4))
    darkest = minimum_filter(head, footprint=generate_binary_structure(3, 1))
    surface = (POSITIONS[0] > 0) & (POSITIONS[1] > 5) & (COLIN.csf.values > 0.1)
    thinned = np.where(surface, (head + darkest) / 2, head)
    result = preprocess_t1(heads.scanned(Volume(thinned, affine).at(source, 3, 0)))

    def true_grey(values, positions):
        grey = np.interp(values, [31, 85, 114], [0, 1, 0]) * COLIN.brain.values
        regions = AAL116.regions.at(positions.reshape(3, -1))
        return np.bincount(regions, Volume(grey, affine).at(positions).ravel())[1:]

    true_loss = 1 - true_grey(thinned, source) / true_grey(head, POSITIONS)
    loss = 1 - heads.regional_ml(result) / heads.regional_ml(heads.plain_result())
    for shrunk, spared in [("Hippocampus_L", "Hippocampus_R"), ("Frontal_Mid_R", "Frontal_Mid_L")]:
        region = AAL116.names.index(shrunk)
        assert true_loss[region] > 0.03
        assert loss[region] == pytest.approx(true_loss[region], abs=0.02)
        assert abs(loss[AAL116.names.index(spared)]) < 0.015


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda scan: Volume(np.zeros_like(scan.values), scan.affine), "empty"),
        (lambda scan: Volume(np.full_like(scan.values, np.nan), scan.affine), "empty"),
        (lambda scan: Volume(np.random.default_rng(0).random((90,) * 3), scan.affine), "empty"),
        (lambda scan: heads.halved(scan, 0, 1), "part of the head is missing"),
        (lambda scan: Volume(scan.values[..., :60], scan.affine), "holds .* of the brain"),
        (heads.t2_like, "not T1-weighted"),
        (lambda scan: heads.moved(scan, degrees=(0, 0, 180)), "could not be registered"),
    ],
    ids=["zeros", "nan", "noise", "half", "no crown", "t2", "back to front"],
)
def test_what_is_no_whole_t1_is_excluded(spoil, reason):
    with pytest.raises(UnusableScan, match=reason):
        preprocess_t1(spoil(heads.scanned(COLIN.head.values)))


@pytest.mark.parametrize("filling", ["offset", "noise", "fade"])
def test_a_missing_crown_need_not_be_zero(filling):
    height = heads.crown_mm(heads.plain_result()) - 35
    with pytest.raises(UnusableScan, match="part of the head is missing"):
        preprocess_t1(heads.topless(heads.scanned(COLIN.head.values), height, filling))
