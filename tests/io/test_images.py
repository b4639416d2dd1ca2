import errno
import gzip
import tracemalloc

import nibabel as nib
import numpy as np
import pytest
from isal import igzip

from neurofuse.errors import UnusableScan
from neurofuse.io.images import open_image, partner_path
from tests.phantoms import edit_header, save

VOXELS = np.random.default_rng(0).integers(1, 100, (14, 15, 16)).astype(np.float32)
AFFINE = np.array([[0, -2, 0, 10], [3, 0, 0, -20], [0, 0, 4, 30], [0, 0, 0, 1.0]])


def read(path):
    image = open_image(path)
    return image.grid.box(image.volume())


@pytest.fixture
def scan(tmp_path):
    return save(tmp_path / "scan.nii", VOXELS, AFFINE)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize(
    ("form", "name"),
    [
        (nib.Nifti1Image, "a.nii"),
        (nib.Nifti1Image, "a.nii.gz"),
        (nib.Nifti2Image, "a.nii.gz"),
        (nib.Nifti1Pair, "a.img"),
        (nib.Nifti1Pair, "a.HDR"),
        (nib.Nifti2Pair, "a.hdr.gz"),
    ],
)
def test_every_form_of_nifti_reads_alike(tmp_path, form, name, dtype, order):
    header = form.header_class(endianness=order)
    header.set_data_dtype(dtype)
    image = form(VOXELS.astype(dtype), AFFINE, header)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"moves the voxels"))
    image.to_filename(tmp_path / name)
    assert np.array_equal(read(tmp_path / name), VOXELS)
    assert np.array_equal(open_image(tmp_path / name).grid.affine, AFFINE)


def test_a_pair_may_compress_one_half_but_needs_both(tmp_path):
    nib.Nifti1Pair(VOXELS, AFFINE).to_filename(tmp_path / "a.img")
    (tmp_path / "a.img.gz").write_bytes(gzip.compress((tmp_path / "a.img").read_bytes()))
    (tmp_path / "a.img").unlink()
    assert partner_path(tmp_path / "a.hdr") == tmp_path / "a.img.gz"
    assert np.array_equal(read(tmp_path / "a.hdr"), VOXELS)
    (tmp_path / "a.hdr").unlink()
    with pytest.raises(UnusableScan, match="half of a pair"):
        open_image(tmp_path / "a.img.gz")


def test_content_decides_whether_a_file_is_compressed(scan):
    assert np.array_equal(read(scan.rename(scan.with_suffix(".nii.gz"))), VOXELS)


@pytest.mark.parametrize(
    ("slope", "intercept", "expected"), [(0.5, 10, 60), (0, 10, 100), (np.nan, np.nan, 100)]
)
def test_scaling(tmp_path, slope, intercept, expected):
    path = save(tmp_path / "a.nii", np.full((2, 2, 2), 100, np.int16), AFFINE)
    assert (read(edit_header(path, scl_slope=slope, scl_inter=intercept)) == expected).all()


def test_a_zero_background_survives_packing_into_integers(tmp_path):
    voxels = np.where(VOXELS > 50, VOXELS - 61.3, 0)
    nib.Nifti1Image(voxels, AFFINE, dtype="i2").to_filename(tmp_path / "a.nii")
    assert nib.load(tmp_path / "a.nii").get_fdata().all()
    assert np.array_equal(read(tmp_path / "a.nii") == 0, voxels == 0)


@pytest.mark.parametrize(("unit", "mm"), [(0, 1), (1, 1000), (2, 1), (3, 0.001)])
def test_lengths_become_millimetres(scan, unit, mm):
    affine = open_image(edit_header(scan, xyzt_units=unit + 8)).grid.affine
    assert affine[:3] == pytest.approx(AFFINE[:3] * mm)


@pytest.mark.parametrize(
    ("step", "unit", "tr"),
    [(0.72, 8, 0.72), (2000, 16, 2), (2e6, 24, 2), (2, 0, 2), (1, 0, None), (0, 8, None)],
)
def test_tr_is_in_seconds_or_unknown(tmp_path, step, unit, tr):
    path = save(tmp_path / "a.nii", np.ones((2, 2, 2, 3)), AFFINE)
    edit_header(path, xyzt_units=unit + 2, pixdim=[1, 1, 1, 1, step, 0, 0, 0])
    assert open_image(path).tr == tr


def test_the_sform_wins_and_a_mirrored_qform_is_flagged(tmp_path):
    mirrored = np.diag([-1, 1, 1, 1]) @ AFFINE
    image = nib.Nifti1Image(VOXELS, AFFINE)
    image.header.set_qform(mirrored, 1)
    image.to_filename(path := tmp_path / "a.nii")
    assert open_image(path).grid.affine == pytest.approx(AFFINE)
    assert "left and right" in open_image(path).flags[0]
    only_qform = open_image(edit_header(path, sform_code=0))
    assert only_qform.grid.affine == pytest.approx(mirrored, abs=1e-5)
    assert not only_qform.flags


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"sform_code": 0, "qform_code": 0}, "left and right are unknown"),
        ({"magic": b""}, "Analyze"),
        ({"sizeof_hdr": 7}, "not a NIfTI"),
        ({"srow_x": 0}, "no size"),
        ({"srow_y": np.nan}, "no size"),
        ({"sform_code": 0, "qform_code": 1, "quatern_b": 5}, "qform"),
        ({"datatype": 999}, "data type"),
        ({"datatype": 128}, "RGB"),
        ({"vox_offset": np.nan}, "offset"),
        ({"vox_offset": 1e30}, "truncated"),
        ({"dim": [3, -4, 15, 16, 1, 1, 1, 1]}, "dimensions"),
        ({"dim": [2, 14, 15, 1, 1, 1, 1, 1]}, "neither a volume"),
        ({"dim": [5, 14, 15, 8, 1, 2, 1, 1]}, "neither a volume"),
        ({"dim": [4, 14, 15, 8, 2, 1, 1, 1]}, "holds 2 volumes"),
    ],
)
def test_a_faulty_header_is_named(scan, fields, reason):
    with pytest.raises(UnusableScan, match=reason):
        read(edit_header(scan, **fields))


@pytest.mark.parametrize(("length", "reason"), [(30000, "past the limit"), (500, "truncated")])
def test_an_absurd_size_is_refused_before_memory_is_spent(scan, length, reason):
    edit_header(scan, dim=[3, length, length, length, 1, 1, 1, 1])
    scan.write_bytes(gzip.compress(scan.read_bytes()))
    tracemalloc.start()
    with pytest.raises(UnusableScan, match=reason):
        read(scan)
    assert tracemalloc.get_traced_memory()[1] < 5e6
    tracemalloc.stop()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kept", [0, 1, 5, 100, 360, 2000, -9, -1])
def test_a_file_cut_anywhere_is_unusable(scan, pack, kept):
    scan.write_bytes(pack(scan.read_bytes())[:kept])
    with pytest.raises(UnusableScan, match=r"truncated|not a NIfTI"):
        read(scan)


@pytest.mark.parametrize("position", [2, 12, 60, 1500, -6, -2])
def test_a_changed_byte_in_a_gzip_file_is_noticed(scan, position):
    content = bytearray(gzip.compress(scan.read_bytes()))
    content[position] ^= 0x55
    scan.write_bytes(content)
    with pytest.raises(UnusableScan):
        read(scan)


@pytest.mark.parametrize("fault", [OSError(errno.EIO, "I/O error"), MemoryError()])
def test_a_passing_fault_is_no_exclusion(tmp_path, monkeypatch, fault):
    def fail(*_):
        raise fault

    image = open_image(save(tmp_path / "a.nii.gz", VOXELS, AFFINE))
    monkeypatch.setattr(igzip.IGzipFile, "read", fail)
    with pytest.raises(type(fault)):
        image.volume()


@pytest.mark.parametrize("name", ["gone.nii", "gone.img"])
def test_a_vanished_file_is_no_exclusion(tmp_path, name):
    with pytest.raises(FileNotFoundError):
        open_image(tmp_path / name)
