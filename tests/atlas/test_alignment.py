from functools import cache

import nibabel as nib
import numpy as np
import pytest
from nilearn import datasets
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from neurofuse.atlas.alignment import probes_for
from neurofuse.errors import UnusableScan
from neurofuse.io.grids import Grid
from tests.phantoms import AAL90, painted, region, user_atlas

STYLES = ["grey matter", "smoothed", "masked", "with scalp", "noisy background"]


def judge(voxels, affine, atlas=AAL90, space="mni"):
    probes = probes_for(atlas, space, Grid.of(voxels.shape, affine))
    return probes.judge(voxels.ravel(order="F")[probes.voxels])


@cache
def brains():
    """Scans made from ICBM 2009, which is not the brain that AAL was drawn on."""
    grey, white = datasets.load_mni152_gm_template(), datasets.load_mni152_wm_template()
    grey, white = grey.slicer[::3, ::3, ::3], white.slicer[::3, ::3, ::3]
    uptake = grey.get_fdata() + 0.4 * white.get_fdata()
    inside = gaussian_filter(uptake, 1) > 0.2
    head = gaussian_filter(inside * 1.0, 3) > 0.05
    noise = np.random.default_rng(0).normal(size=uptake.shape)
    styles = [
        grey.get_fdata(),
        gaussian_filter(grey.get_fdata(), 1.7),
        uptake * inside,
        gaussian_filter(np.where(inside, uptake, 0.3 * head), 1) + 0.01 * np.abs(noise),
        uptake + noise * np.where(inside, 0.2, 0.8),
    ]
    return dict(zip(STYLES, styles, strict=True)), grey.affine


def moved(affine, shift=(0, 0, 0), degrees=(0, 0, 0), scale=1):
    turn = scale * Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    centre = np.array([0, -18, 10])
    return nib.affines.from_matvec(turn, centre + shift - turn @ centre) @ affine


@pytest.mark.parametrize("style", STYLES)
def test_good_scans_pass_whole_or_in_part(style):
    voxels, affine = brains()[0][style], brains()[1]
    x, y, z = np.indices(voxels.shape)
    assert not judge(voxels, affine).flags
    assert not judge(voxels, moved(affine, (2, -2, 1))).flags
    assert not judge(voxels[:, :, :32], affine).flags
    assert not judge(voxels[:, :, 25:], moved(affine, (0, 0, 75))).flags
    assert not judge(voxels[20:], moved(affine, (60, 0, 0))).flags
    assert not judge(voxels * (np.abs(z - 0.3 * y - 17) < 14), affine).flags
    assert not judge(np.where(x > 15, voxels, np.nan), affine).flags


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "motion",
    [
        {"shift": (12, 0, 0)},
        {"shift": (0, -15, 0)},
        {"shift": (0, 0, 15)},
        {"shift": (20, 30, -25)},
        {"shift": (98, 134, 72)},
        {"shift": (500, 0, 0)},
        {"degrees": (30, 0, 0)},
        {"degrees": (0, 0, 30)},
        {"degrees": (0, 0, 180)},
        {"degrees": (90, 0, 0)},
    ],
    ids=str,
)
def test_displaced_scans_are_excluded(style, motion):
    with pytest.raises(UnusableScan, match="misaligned"):
        judge(brains()[0][style], moved(brains()[1], **motion))


def test_a_centred_brain_of_native_size_is_excluded():
    with pytest.raises(UnusableScan, match="does not reach the edge"):
        judge(brains()[0]["grey matter"], moved(brains()[1], scale=0.83))


@pytest.mark.parametrize("level", [0, np.nan, 1])
def test_a_scan_of_nothing_or_of_noise_is_excluded(level):
    voxels, affine = painted(1)
    with pytest.raises(UnusableScan, match="empty"):
        judge(level * np.random.default_rng(0).rayleigh(size=voxels.shape), affine)


def test_a_uniform_image_is_flagged_as_unchecked():
    assert "not checked" in judge(*painted(2, background=2)).flags[0]


def test_a_small_atlas_changes_no_verdict(tmp_path):
    atlas = user_atlas(tmp_path, region("Thalamus_L") * 1.0, painted(1)[1], [(1, "thalamus")])
    voxels, affine = brains()[0]["with scalp"], brains()[1]
    assert judge(voxels, affine, atlas) == judge(voxels, affine)
    with pytest.raises(UnusableScan, match="misaligned"):
        judge(voxels, moved(affine, (15, 0, 0)), atlas)


def test_an_atlas_on_another_template_is_its_own_yardstick(tmp_path):
    elsewhere = {"shift": (100, 130, -90), "scale": 0.7}
    labels, affine = painted(1)
    atlas = user_atlas(tmp_path, labels, moved(affine, **elsewhere), [(1, "brain")])
    voxels, affine = brains()[0]["grey matter"], moved(brains()[1], **elsewhere)
    assert not judge(voxels, affine, atlas, "MNIInfant").flags
    with pytest.raises(UnusableScan, match="misaligned"):
        judge(voxels, moved(affine, (12, 0, 0)), atlas, "MNIInfant")


@pytest.mark.slow
def test_no_raw_scan_passes_in_silence(real_data):
    patterns = ["ixi/*.nii.gz", "ds000240/*/*/*.nii.gz", "studyforrest/*.nii.gz"]
    images = [nib.load(path) for pattern in patterns for path in real_data.glob(pattern)]
    kept = []
    for image in images:
        first = image.dataobj[..., 0] if image.ndim == 4 else np.asarray(image.dataobj)
        try:
            kept.append(judge(first, image.affine))
        except UnusableScan:
            continue
    assert len(images) == 44
    assert len(kept) <= 4
    assert all(alignment.flags for alignment in kept)
