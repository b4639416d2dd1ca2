import numpy as np
import pytest
from scipy.ndimage import affine_transform

from neurofuse.errors import UnusableScan
from neurofuse.io.images import open_image
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.motion import Realigner
from neurofuse.preprocess.rigid import framewise_displacement, rigid_matrix
from neurofuse.preprocess.template import template
from neurofuse.preprocess.volume import Volume, transformed, volumes_of
from tests.head_scans import (
    BRAIN,
    EPI,
    apart_mm,
    movement,
    noisy,
    painted_tissues,
    scanned,
    scanner_grid,
)

HEAD, GRID = painted_tissues(template(), EPI), scanner_grid(BRAIN.mean(axis=1), 3)
REFERENCE = scanned(HEAD, GRID)


@pytest.mark.parametrize("moved", [movement(0.2, 0, -0.1, 0, 0.1, 0), movement(6, -9, 5, 8, -5, 7)])
@pytest.mark.parametrize(
    ("gain", "offset"), [(1, 0), (1e-5, 0), (30, 500), (np.linspace(0.8, 1.2, 60), 0)]
)
def test_motion_is_found_whatever_the_intensity_scale(moved, gain, offset):
    values = noisy(scanned(HEAD, GRID, moved).values, 0.02) * gain + offset
    found = Realigner(REFERENCE).fit(Volume(values, GRID.affine))
    assert apart_mm(transformed(found, BRAIN), transformed(moved, BRAIN)) < 0.05


def test_a_slab_on_another_grid():
    moved = movement(2, 1, -3, 2, 0, 1)
    whole = scanned(HEAD, scanner_grid(BRAIN.mean(axis=1), 4), moved)
    found = Realigner(REFERENCE).fit(Volume(whole.values[..., :26], whole.affine))
    assert apart_mm(transformed(found, BRAIN), transformed(moved, BRAIN)) < 0.15


@pytest.mark.parametrize("share", [0, 1])
def test_a_volume_without_a_head_stays_at_the_start(share):
    start = movement(1, 0, 0, 0, 0, 0)
    volume = Volume(noisy(np.ones(GRID.shape), share), GRID.affine)
    np.testing.assert_array_equal(Realigner(REFERENCE).fit(volume, start), start)


def test_an_empty_reference_is_refused():
    with pytest.raises(UnusableScan, match="empty"):
        Realigner(Volume(np.zeros(GRID.shape), GRID.affine))


def test_parameters_turn_about_the_head_and_not_the_origin():
    realigner = Realigner(Volume(REFERENCE.values, movement(90, 90, 0, 0, 0, 0) @ GRID.affine))
    given = np.array([[0, 0, 0, 0, 0, 0], [1, -2, 0, 0.01, 0, 0]])
    found = realigner.parameters([rigid_matrix(row, realigner.centre) for row in given])
    np.testing.assert_allclose(found, given, atol=1e-12)
    np.testing.assert_allclose(realigner.centre - BRAIN.mean(axis=1), [90, 90, 0], atol=10)
    np.testing.assert_allclose(framewise_displacement(found), [np.nan, 3.5])


def test_interpolation_is_scipys():
    positions = np.random.default_rng(0).uniform(-130, 130, (3, 5000))
    np.testing.assert_allclose(sample(REFERENCE, positions), REFERENCE.at(positions), atol=1e-3)


def test_a_mask_keeps_its_size_and_its_edge_values():
    values = np.full((6, 6, 6), np.nan)
    values[2:4, 2:4, 2:4] = 7
    positions = np.random.default_rng(0).uniform(0, 5, (3, 5000))
    expected = np.where((np.abs(positions - 2.5) < 1).all(axis=0), 7, np.nan)
    np.testing.assert_allclose(sample(Volume(values, np.eye(4)), positions), expected)


@pytest.mark.slow
def test_motion_added_to_a_real_run_is_recovered(real_data):
    run = list(volumes_of(open_image(real_data / "studyforrest" / "bold.nii.gz")))
    realigner, rng = Realigner(run[20]), np.random.default_rng(0)
    head = transformed(run[0].affine, np.argwhere(run[0].values > run[0].values.mean()).T)
    for volume in run[::10]:
        added = movement(*rng.uniform(-3, 3, 6))
        back = np.linalg.inv(added @ volume.affine) @ volume.affine
        moved = Volume(affine_transform(volume.values, back, mode="nearest"), volume.affine)
        expected = transformed(added @ realigner.fit(volume), head)
        assert apart_mm(transformed(realigner.fit(moved), head), expected) < 0.1
