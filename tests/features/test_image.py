import tracemalloc

import nibabel as nib
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nilearn.image import smooth_img
from nilearn.maskers import NiftiLabelsMasker
from scipy.spatial.transform import Rotation

from neurofuse.errors import UnusableScan, UserError
from tests.phantoms import (
    AAL90,
    AAL116,
    aal_image,
    aal_labels,
    kind,
    measure,
    orientations,
    painted,
    region,
    save,
    user_atlas,
)

LEVELS = 40 + np.random.default_rng(0).permutation(116) / 4
HIPPOCAMPUS = AAL90.names.index("Hippocampus_L")


def noisy(mm):
    voxels, affine = painted(LEVELS, mm, background=1)
    return voxels * np.random.default_rng(1).uniform(0.8, 1.2, voxels.shape), affine


def series(path):
    return kind("cbf").regional_series(path, AAL90)


def nilearn_means(image):
    return NiftiLabelsMasker(aal_image(), standardize=None, reports=False).fit_transform(image)


@settings(max_examples=20)
@given(orientations, st.sampled_from([3, 4, 4.5]))
def test_regional_values_in_any_orientation(tmp_path_factory, axes, mm):
    path = save(tmp_path_factory.mktemp("scan") / "a.nii", *painted(LEVELS, mm), axes)
    extraction = measure("cbf", path, AAL116)
    assert extraction.values == pytest.approx(LEVELS, rel=1e-12)
    assert not extraction.flags


@settings(max_examples=6)
@given(orientations, st.sampled_from([2.5, 3.5]))
@example("LAS", 1.5)
@example("LAS", 2)
def test_storage_order_changes_no_bit_even_at_ties(tmp_path_factory, axes, mm):
    folder = tmp_path_factory.mktemp("scans")
    upright, turned = (measure("pet", save(folder / "a.nii", *noisy(mm), a)) for a in ("RAS", axes))
    assert np.array_equal(upright.values, turned.values)
    assert upright.quality == turned.quality


def test_the_atlas_storage_order_does_not_move_ties(tmp_path):
    labels, affine = aal_labels(4)
    rows = list(zip(AAL116.codes, AAL116.names, strict=True))
    mirrored = nib.load(save(tmp_path / "las.nii", labels, affine, "LPI"))
    atlases = [
        user_atlas(tmp_path, labels, affine, rows),
        user_atlas(tmp_path, mirrored.get_fdata(), mirrored.affine, rows),
    ]
    path = save(tmp_path / "a.nii", *noisy(2))
    assert np.array_equal(*(measure("cbf", path, atlas).values for atlas in atlases))


@pytest.mark.parametrize("degrees", [0, 3])
def test_means_match_nilearn(tmp_path, degrees):
    voxels, affine = noisy(3)
    turn = nib.affines.from_matvec(Rotation.from_euler("z", degrees, degrees=True).as_matrix())
    path = save(tmp_path / "a.nii.gz", voxels, turn @ affine, "LAS")
    # On an oblique grid a few centres lie within the nudge of a tie.
    tolerance = 1e-2 if degrees else 1e-10
    assert measure("cbf", path, AAL116).values == pytest.approx(nilearn_means(path), rel=tolerance)


def test_smoothing_matches_nilearn_away_from_gaps_and_edges(tmp_path):
    voxels, affine = noisy(3)
    path = save(tmp_path / "a.nii", voxels[:, :, ::2], affine @ np.diag([1, 1, 2, 1]), "SLA")
    expected = nilearn_means(smooth_img(path, 8))[:90]
    assert measure("cbf", path, smooth_mm=8).values == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("smooth_mm", [None, 8])
@pytest.mark.parametrize("missing", [np.nan, 0, np.inf])
def test_missing_voxels_stay_out_of_means(tmp_path, missing, smooth_mm):
    voxels, affine = painted(2, background=missing)
    inside = np.flatnonzero(region("Hippocampus_L"))
    voxels.flat[inside[::4]] = missing
    extraction = measure("cbf", save(tmp_path / "a.nii", voxels, affine), smooth_mm=smooth_mm)
    assert extraction.values == pytest.approx(np.full(90, 2))
    assert extraction.quality["lowest_coverage"] == pytest.approx(0.75, abs=0.01)


def test_a_region_mostly_outside_the_field_of_view_is_missing(tmp_path):
    voxels, affine = painted(LEVELS, 2)
    top = int(np.quantile(np.nonzero(region("Precuneus_L", 2))[2], 0.4))
    path, precuneus = save(tmp_path / "a.nii", voxels[..., :top], affine), 66
    extraction = measure("cbf", path)
    assert np.isnan(extraction.values[precuneus])
    assert extraction.values[HIPPOCAMPUS] == LEVELS[HIPPOCAMPUS]
    assert "too little coverage" in extraction.flags[0]
    assert measure("cbf", path, min_coverage=0.3).values[precuneus] == LEVELS[precuneus]


def test_a_region_that_a_coarse_grid_misses_keeps_its_column(tmp_path):
    values = measure("cbf", save(tmp_path / "a.nii", *painted(LEVELS, 12)), AAL116).values
    sampled = np.isin(AAL116.codes, aal_labels(12)[0])
    assert not sampled.all()
    assert np.array_equal(values, np.where(sampled, LEVELS, np.nan), equal_nan=True)


def test_a_misaligned_scan_is_not_averaged(tmp_path):
    voxels, affine = painted(LEVELS)
    with pytest.raises(UnusableScan, match="misaligned"):
        measure("cbf", save(tmp_path / "a.nii", np.roll(voxels, 4, axis=0), affine))
    with pytest.raises(UnusableScan, match="misaligned"):
        series(save(tmp_path / "a.nii", np.roll(voxels, 4, axis=0)[..., None] * [1, 2], affine))


def test_a_series_matches_nilearn_and_each_smoothed_volume(tmp_path):
    voxels, affine = noisy(4)
    voxels = voxels[..., None] + np.random.default_rng(2).uniform(size=(*voxels.shape, 3))
    path = save(tmp_path / "a.nii.gz", voxels, affine, "LAS")
    assert series(path).means == pytest.approx(nilearn_means(path)[:, :90], rel=1e-10)
    last = measure("cbf", save(tmp_path / "b.nii", voxels[..., 2], affine), smooth_mm=6)
    smoothed = kind("cbf", smooth_mm=6).regional_series(path, AAL90)
    assert smoothed.means[2] == pytest.approx(last.values)


def test_a_series_averages_the_same_voxels_throughout(tmp_path):
    voxels, affine = painted(LEVELS)
    course = np.array([1.0, 0, -1, 2])
    voxels = voxels[..., None] * course
    background, fleeting, *_ = map(tuple, np.argwhere(region("Hippocampus_L")))
    voxels[background], voxels[fleeting] = 0, [900, 900, np.nan, 900]
    means = series(save(tmp_path / "a.nii", voxels, affine)).means
    assert means == pytest.approx(np.outer(course, LEVELS[:90]))


def test_a_series_never_sits_whole_in_memory(tmp_path):
    voxels, affine = painted(LEVELS)
    voxels = np.repeat(voxels[..., None].astype(np.float32), 80, axis=3)
    series(path := save(tmp_path / "a.nii.gz", voxels, affine))
    tracemalloc.start()
    series(path)
    assert tracemalloc.get_traced_memory()[1] < voxels.nbytes / 8
    tracemalloc.stop()


def test_one_volume_is_no_series(tmp_path):
    with pytest.raises(UnusableScan, match="time series is needed"):
        series(save(tmp_path / "a.nii", *painted(LEVELS)))


def test_spaces():
    with pytest.raises(UserError, match="kind: t1w"):
        kind("gm", space="native").check({}, AAL90)
    kind("pet", space="MNI152NLin2009cAsym").check({}, AAL90)
    with pytest.raises(UserError, match="no adult MNI template"):
        kind("pet", space="MNIInfant").check({}, AAL90)


def test_companions(tmp_path):
    assert kind("gm").companions(tmp_path / "a.hdr") == {
        "partner": tmp_path / "a.img",
        "sidecar": tmp_path / "a.json",
    }
