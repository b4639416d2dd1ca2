# ruff: noqa: E501
import numpy as np
import pytest
import SimpleITK as sitk

from neurofuse.atlas import AtlasFiles, load_atlas
from neurofuse.atlas.label_tables import read_labels
from tests.phantoms import AAL90, measure, painted, save

FSL = "<atlas><header><type>{}</type></header><data>{}</data></atlas>"
TABLES = {
    "templateflow.tsv": 'index\tname\tcolor\n0\t"Unknown"\t#000000\n12\tRight\t#ffffff\n11\tLeft one\t#aaaaaa\n',
    "spm.txt": "FAG\tLeft one\t11\r\nFAD\tRight\t12\r\n",
    "mricron.txt": "1\tLeft one\t11\n2\tRight\t12\n\n",
    "described.txt": "11\tLeft one\ta long description\n12\tRight\tand another one\n",
    "lut.txt": "#No. Label R G B A\n" + "".join(f"{n}\t{ {11: 'Left one', 12: 'Right'}.get(n, f'x{n}') }\t1\t2\t3\t0\n" for n in range(20)),
    "spm.xml": FSL.format("Label", "<label><index>11</index><name>Left one</name></label><label><index>12</index><name>Right</name></label>"),
    "fsl_label.xml": FSL.format("Label", '<label index="11">Left one</label><label index="12">Right</label>'),
    "fsl_maxprob.xml": FSL.format("Probabalistic", '<label index="10">Left one</label><label index="11">Right</label>'),
}  # fmt: skip


@pytest.mark.parametrize("name", TABLES)
def test_label_tables_as_their_makers_ship_them(tmp_path, name):
    (tmp_path / name).write_text(TABLES[name])
    assert read_labels(tmp_path / name, {11, 12}) == [(11, "Left one"), (12, "Right")]


@pytest.mark.parametrize("reference", ["none", "cerebellum"])
def test_a_transform_carries_the_atlas_and_its_reference_to_the_scans(tmp_path, reference):
    voxels, affine = painted(np.arange(116) + 50.0, 2)
    expected = measure("pet", save(tmp_path / "a.nii", voxels, affine), reference=reference).values
    affine = affine.copy()
    affine[:3, 3] += [14, -6, 4]
    # From the scans' points to the atlas's, in ITK's left, back and up.
    sitk.WriteTransform(sitk.TranslationTransform(3, [14, -6, -4]), tmp_path / "to_scans.txt")
    atlas = load_atlas(AtlasFiles(name="aal90", transform="to_scans.txt"), tmp_path)
    moved = measure("pet", save(tmp_path / "b.nii", voxels, affine), atlas, reference=reference)
    np.testing.assert_allclose(moved.values, expected)


@pytest.mark.slow
@pytest.mark.parametrize("labels", ["AAL.xml", "ROI_MNI_V4.txt"])
def test_aal_as_spm_ships_it(real_data, labels):
    atlas = load_atlas(
        AtlasFiles(image="AAL.nii.gz", labels=labels), real_data / "atlases/aal116_spm12"
    )
    assert (atlas.names[:90], atlas.codes[:90]) == (AAL90.names, AAL90.aliases)


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, 400])
def test_schaefer_as_it_ships(real_data, size):
    stem = f"Schaefer2018_{size}Parcels_7Networks_order"
    files = AtlasFiles(image=f"{stem}_FSLMNI152_2mm.nii.gz", labels=f"{stem}.txt")
    atlas = load_atlas(files, real_data / "atlases" / "schaefer")
    assert (atlas.codes, atlas.names[0]) == (tuple(range(1, size + 1)), "7Networks_LH_Vis_1")
