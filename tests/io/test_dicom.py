import json
from subprocess import CompletedProcess

import dcm2niix
import nibabel as nib
import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.io.dicom import convert_dicom
from tests.dicoms import SECRETS, write_series

VOXELS = np.random.default_rng(0).integers(0, 1000, (10, 12, 6))
AFFINE = np.array([[2, 0, 0, -9], [0, 2.5, 0, -14], [0, 0, 3, 5], [0, 0, 0, 1]])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / f"{SECRETS[0]} %n 'é\" [1] $x"


@pytest.fixture
def convert(folder, tmp_path):
    return lambda series=None: convert_dicom(folder, series, tmp_path / "scratch %d é")


@pytest.fixture
def mixed(folder):
    for number, description in {2: "T1_MPRAGE (sag)", 3: "pcasl", 4: "pcasl_M0"}.items():
        write_series(folder, VOXELS + number, AFFINE, description, number)


def upright(files):
    return nib.as_closest_canonical(nib.load(files["path"]))


def refusal(convert, series=None):
    with pytest.raises(UnusableScan) as caught:
        convert(series)
    assert not [secret for secret in SECRETS if secret.lower() in str(caught.value).lower()]
    return str(caught.value)


@pytest.mark.parametrize("voxels", [VOXELS, np.stack([VOXELS, VOXELS + 1, VOXELS * 2], axis=-1)])
def test_voxels_keep_their_values_and_places(folder, convert, voxels):
    write_series(folder.joinpath(*"abcdefghijkl"), voxels, AFFINE, RescaleSlope=0.5)
    (folder / "notes.txt").write_text("not an image")
    (folder / "a" / "loop").symlink_to(folder)
    before = sorted(folder.rglob("*"))
    image = upright(convert())
    assert image.get_fdata() == pytest.approx(voxels / 2)
    assert image.affine == pytest.approx(AFFINE)
    assert sorted(folder.rglob("*")) == before


def test_nothing_left_in_scratch_identifies_the_patient(folder, convert, tmp_path):
    write_series(folder, VOXELS, AFFINE, ImageComments=SECRETS[1])
    files = convert()
    assert {p for p in tmp_path.glob("scratch*/**/*") if not p.is_dir()} == set(files.values())
    assert json.loads(files["sidecar"].read_text())["RepetitionTime"] == 2
    for path in files.values():
        assert not [s for s in SECRETS if s in str(path) or s.encode() in path.read_bytes()]


def test_choosing_by_description_or_number(mixed, convert):
    choices = {"t1_mprage (SAG)": 2, "*mprage*": 2, "PCASL": 3, "*m0": 4, "3": 3}
    converted = {series: convert(series) for series in choices}
    for series, number in choices.items():
        assert upright(converted[series]).get_fdata() == pytest.approx(VOXELS + number)


def test_no_match_or_several_lists_the_choices(mixed, convert):
    everything = "2 'T1_MPRAGE (sag)', 3 'pcasl', 4 'pcasl_M0'"
    assert f"holds 3 series: {everything}" in refusal(convert)
    assert f"matches 'flair' among: {everything}" in refusal(convert, "flair")
    assert "match 'pcasl*': 3 'pcasl', 4 'pcasl_M0'" in refusal(convert, "pcasl*")


def test_a_patient_named_in_a_description_is_not_repeated(folder, convert):
    write_series(folder, VOXELS, AFFINE, "t1 Surnametoken IDTOKEN7 17.02.1931")
    assert "1 't1 * * *'" in refusal(convert, "flair")


@pytest.mark.parametrize("volumes", [1, 3])
def test_a_missing_slice_costs_only_its_own_series(mixed, folder, convert, volumes):
    write_series(folder, np.stack([VOXELS] * volumes, axis=-1), AFFINE, "gap", 5)[3].unlink()
    assert "missing or unevenly spaced slices" in refusal(convert, "gap")
    assert [upright(convert(n)).shape for n in "234"] == [VOXELS.shape] * 3


def test_a_truncated_file(folder, convert):
    last = write_series(folder, VOXELS, AFFINE)[-1]
    last.write_bytes(last.read_bytes()[:-100])
    assert "truncated" in refusal(convert)


def test_echoes_are_never_chosen_among_by_chance(folder, convert):
    write_series(folder / "a", VOXELS, AFFINE, EchoNumbers=1)
    write_series(folder / "b", VOXELS, AFFINE, EchoNumbers=2, EchoTime=9)
    assert "2 different images" in refusal(convert)


def test_a_folder_without_dicom(folder, convert):
    folder.mkdir()
    assert "no DICOM images" in refusal(convert)


def test_the_users_defaults_are_ignored(folder, convert, tmp_path, monkeypatch):
    (tmp_path / ".dcm2nii.ini").write_text("isGZ=1\nisBIDS=0\nisMaximize16BitRange=1\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    write_series(folder, VOXELS, AFFINE)
    assert upright(convert()).get_fdata().max() == VOXELS.max()


@pytest.mark.parametrize(("code", "said"), [(-9, b""), (1, b"Unable to write x (disk full?)")])
def test_a_killed_converter_or_a_full_disk_passes(mixed, convert, monkeypatch, code, said):
    monkeypatch.setattr(dcm2niix, "main", lambda *_, **__: CompletedProcess([], code, b"", said))
    with pytest.raises(OSError, match="dcm2niix"):
        convert("3")


@pytest.mark.slow
def test_a_siemens_mosaic(real_data, tmp_path):
    files = convert_dicom(real_data / "dicom", "*_M0", tmp_path)
    assert upright(files).shape == (72, 72, 20)
    assert len(json.loads(files["sidecar"].read_text())["SliceTiming"]) == 20
