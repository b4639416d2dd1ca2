import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.template import template
from tests.head_scans import (
    BRAIN,
    FDG,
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
from tests.phantoms import measure, save

HEAD = painted_tissues(template(), FDG, np.random.default_rng(0).uniform(0.8, 1.2, 116))
GRID = scanner_grid(BRAIN.mean(axis=1), 3)
LYING = movement(4, -3, 5, 10, 3, -4)


def test_moving_frames_in_the_window_give_the_true_suvrs(tmp_path):
    moves = [LYING, LYING, movement(5, 0, -4, 3, 0, 2) @ LYING, movement(0, 4, 0, -3, 2, 0) @ LYING]
    frames = np.stack([scanned(HEAD, GRID, moved).values for moved in moves], axis=-1)
    frames[..., 0] = 50
    timing = {"FrameTimesStart": [0, 1800, 2400, 3000], "FrameDuration": [1800, 600, 600, 600]}
    files = write_scan(tmp_path, noisy(frames, 0.002), GRID.affine, timing)
    keys = {"window_min": [30, 60], "sidecar": {"InjectionStart": "0"}}
    result = preprocessed("pet", files, template(), **keys)
    found = features("pet", stored_files(result, tmp_path), **keys)
    still = scanned(HEAD, HEAD.grid, fwhm_mm=6.6)  # Interpolating adds a little blur.
    truth = measure("pet", save(tmp_path / "truth.nii", still.values, still.affine))
    np.testing.assert_allclose(found.values, truth.values, rtol=0.025)
    assert (result.quality["frames_used"], result.quality["minutes_since_injection"]) == (3, 45)
    assert result.quality["frame_motion_mm"] > 10
    assert not found.flags
    assert "frames" not in found.quality


def test_a_masked_slab_keeps_its_values_to_the_edge(tmp_path):
    flow = scanned(HEAD, GRID, LYING).values * 15
    slab = np.where(flow > 14, flow, 0)[..., 20:]
    affine = GRID.affine.copy()
    affine[2, 3] += 20 * 3
    result = preprocessed("cbf", write_scan(tmp_path, slab, affine), template())
    placed = result.images["path"]
    assert np.nanmin(placed.values) > 14
    present_ml = np.isfinite(placed.values).sum() * placed.grid.voxel_ml
    assert present_ml == pytest.approx(np.count_nonzero(slab) * GRID.voxel_ml, rel=0.01)
    assert features("cbf", stored_files(result, tmp_path)).quality["regions_missing"] > 0


@pytest.mark.parametrize(
    ("name", "reason"), [("pet", "empty in frames 2"), ("cbf", "holds 2 volumes")]
)
def test_a_blank_frame_or_a_series_of_maps_is_refused(tmp_path, name, reason):
    frames = scanned(HEAD, GRID).values[..., None] * [1, 0]
    with pytest.raises(UnusableScan, match=reason):
        preprocessed(name, write_scan(tmp_path, frames, GRID.affine), None)
