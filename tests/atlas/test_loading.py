import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest

from neurofuse.atlas import AtlasFiles, load_atlas
from neurofuse.errors import UnusableScan, UserError
from tests.phantoms import AAL90, AAL116, measure, painted, region, save, user_atlas

ROWS = [(9170, "vermis"), (0, "Background"), (2001, "left"), (2002, "right")]


def three_regions():
    codes = np.zeros(116)
    codes[[0, 1, 112]] = 2001, 2002, 9170
    return painted(codes)


def centre(atlas, number):
    return atlas.regions.grid.centres(np.flatnonzero(atlas.regions.numbers == number)).mean(axis=1)


def test_bundled_names_and_codes():
    assert AAL90.names == AAL116.names[:90]
    assert AAL116.codes == tuple(range(1, 117))
    assert (AAL90.names[36], AAL90.aliases[36]) == ("Hippocampus_L", 4101)
    assert np.array_equal(AAL90.regions.volumes_ml, AAL116.regions.volumes_ml[:90])


def test_left_is_left():
    regions = AAL116.regions
    x = regions.grid.centres(regions.voxels)[0]
    sides = np.sign(np.bincount(regions.numbers[regions.voxels], x)[1:109])
    assert sides.tolist() == [-1 if name.endswith("_L") else 1 for name in AAL116.names[:108]]


def test_reading_a_config_imports_nothing_heavy():
    script = (
        "import sys, neurofuse.features.gm, neurofuse.features.pet, neurofuse.features.cbf;"
        "from neurofuse.atlas import load_atlas; load_atlas('aal90', None);"
        "print(*{'nibabel', 'scipy', 'numba', 'isal', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


def test_an_unknown_atlas_gets_a_suggestion(tmp_path):
    with pytest.raises(UserError, match="Did you mean 'aal90'"):
        load_atlas("AAL-90", tmp_path)


@pytest.mark.parametrize("dtype", ["<i2", ">i2", "<f4", ">f8"])
def test_names_follow_codes_not_rows(tmp_path, dtype):
    voxels, affine = three_regions()
    atlas = user_atlas(tmp_path, voxels.astype(dtype), affine, ROWS)
    values = measure(
        "gm", save(tmp_path / "a.nii", voxels, affine), atlas, measure="density"
    ).values
    named = dict(zip(atlas.names, values, strict=True))
    assert named == {"left": 2001, "right": 2002, "vermis": 9170}


def test_a_mismatch_lists_both_sides(tmp_path):
    with pytest.raises(UserError) as caught:
        user_atlas(tmp_path, *three_regions(), [*ROWS[1:], (7, "ghost"), (8, "spectre")])
    unnamed, absent = caught.value.problems
    assert "9170" in unnamed
    assert "ghost (7), spectre (8)" in absent


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ((5, "left"), "duplicate name: left"),
        ((2001, "again"), "duplicate index: 2001"),
        ((2.5, "half"), "no whole number"),
        (("", "blank"), "no whole number"),
        ((5, ""), "'name' is empty"),
    ],
)
def test_a_faulty_label_table_is_refused(tmp_path, row, problem):
    with pytest.raises(UserError, match=problem):
        user_atlas(tmp_path, *three_regions(), [*ROWS, row])


def test_an_interpolated_atlas_is_refused(tmp_path):
    voxels, affine = three_regions()
    voxels[region("Insula_L")] = 1000.5
    with pytest.raises(UserError, match="nearest neighbour"):
        user_atlas(tmp_path, voxels, affine, ROWS)


def test_both_files_are_reported_at_once_and_exclude_nobody(tmp_path):
    (tmp_path / "a.nii").write_text("no image")
    with pytest.raises(UserError) as caught:
        load_atlas(AtlasFiles(image="a.nii", labels="gone.tsv"), tmp_path)
    assert len(caught.value.problems) == 2
    assert not isinstance(caught.value, UnusableScan)


@pytest.mark.slow
def test_the_bundled_aal_agrees_with_spms(real_data, tmp_path):
    folder = real_data / "atlases" / "aal116_spm12"
    rows = [line.split()[:0:-1] for line in (folder / "ROI_MNI_V4.txt").read_text().splitlines()]
    (tmp_path / "labels.tsv").write_text("\n".join(map("\t".join, [["index", "name"], *rows])))
    spm = load_atlas(AtlasFiles(image=str(folder / "AAL.nii.gz"), labels="labels.tsv"), tmp_path)
    assert nib.load(spm.image).header.endianness == ">"
    assert (spm.names, spm.codes) == (AAL116.names, AAL116.aliases)
    offsets = [centre(AAL116, number) - centre(spm, number) for number in range(1, 117)]
    assert np.abs(offsets).max() < 1.6


def test_an_atlas_is_read_again_only_once_its_files_change(tmp_path):
    voxels, rows = np.arange(8, dtype=np.uint8).reshape(2, 2, 2) % 3, [(1, "a"), (2, "b")]
    first = user_atlas(tmp_path, voxels, np.eye(4), rows)
    assert load_atlas(AtlasFiles(image="atlas.nii.gz", labels="labels.tsv"), tmp_path) is first
    assert user_atlas(tmp_path, voxels, np.eye(4), [(1, "b"), (2, "a")]).names == ("b", "a")
    changed = user_atlas(tmp_path, voxels[::-1], np.eye(4), rows)
    assert changed.regions.numbers.tolist() == voxels[::-1].ravel("F").tolist()
