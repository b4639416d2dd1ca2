from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.coregistration import coregister
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.template import template
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions
from tests.head_scans import (
    AMYLOID,
    BRAIN,
    EPI,
    FDG,
    apart_mm,
    movement,
    noisy,
    painted_tissues,
    scanned,
    scanner_grid,
)

FAR = movement(60, -45, 70, 18, -10, 12)
GRID = scanner_grid(transformed(FAR, BRAIN).mean(axis=1))


def scan(contrast, moved=FAR):
    return noisy(scanned(painted_tissues(template(), contrast), GRID, moved).values, 0.04)


def error_mm(placement, moved=FAR):
    return apart_mm(placement.to_scan(BRAIN), transformed(moved, BRAIN))


@pytest.mark.parametrize("contrast", [FDG, EPI, AMYLOID])
def test_any_contrast_is_placed_from_far_away_through_the_t1(contrast):
    lying = movement(-20, 10, 5, -4, 3, 0)
    head, brain = (Volume(v.values, lying @ v.affine) for v in (template().head, template().brain))
    anatomy = replace(template(), head=head, brain=brain, placement=Placement(lying))
    shaded = scan(contrast) * np.linspace(0.7, 1.3, GRID.shape[1])[:, None]
    placement, quality, flags = coregister(Volume(shaded, GRID.affine), anatomy)
    assert error_mm(placement) < 0.5
    assert (quality["route"], flags) == ("t1", ())


def test_without_a_t1_the_size_is_fitted_too():
    smaller = FAR @ np.diag([0.95, 0.86, 0.9, 1])
    placement, quality, _ = coregister(Volume(scan(FDG, smaller), GRID.affine), None)
    assert error_mm(placement, smaller) < 1
    assert quality["route"] == "template"
    assert quality["size_over_template"] == pytest.approx(0.903, abs=0.015)


@pytest.mark.parametrize("missing", [0, np.nan])
def test_a_masked_and_padded_slab(missing):
    values = scan(FDG)
    values[gaussian_filter(values, 1) < 0.7] = values[..., :21] = missing
    placement, quality, _ = coregister(Volume(values, GRID.affine), template())
    assert error_mm(placement) < 1
    assert 0.4 < quality["brain_in_view"] < 0.7
    assert "without a T1" in coregister(Volume(values, GRID.affine), None)[2][0]


def oval():
    offsets = transformed(np.linalg.inv(FAR), voxel_positions(GRID)).T - BRAIN.mean(axis=1)
    return noisy((np.linalg.norm(offsets / [68, 85, 62], axis=-1).T < 1).astype(float), 0.02)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: np.zeros(GRID.shape), "empty"),
        (lambda: np.full(GRID.shape, np.nan), "empty"),
        (lambda: noisy(np.ones(GRID.shape), 1), "explains only"),
        (oval, "tissues"),
        (lambda: scan(FDG)[::-1, ::-1], "header's orientation"),
    ],
)
def test_what_is_no_upright_head_is_refused(make, reason):
    with pytest.raises(UnusableScan, match=reason):
        coregister(Volume(make(), GRID.affine), template())
