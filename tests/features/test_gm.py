import numpy as np
import pytest

from neurofuse.errors import UnusableScan, UserError
from tests.phantoms import AAL90, aal_image, kind, measure, painted, region, save

UNMODULATED = [
    *("wc1{subject}", "swc1{subject}", "s8wp1{subject}", "wrp1{subject}", "rc1{subject}"),
    *("c1{subject}", "{subject}_label-GM_probseg", "{subject}_modulated-off_probability"),
    *("{subject}_unmodulated", "{subject}_pve_1", "{subject}_struc_GM_to_template_GM"),
]
MODULATED = [
    *("mwc1{subject}", "smwp1{subject}", "m0wp1{subject}", "{subject}_modulated-on_probability"),
    *("{subject}_struc_GM_to_template_GM_mod", "{subject}_gm", "p12"),
]


@pytest.mark.parametrize("mm", [1.5, 4, 7])
def test_volumes_are_right_on_any_grid(tmp_path, mm):
    densities = np.linspace(0.3, 0.8, 116)
    extraction = measure("gm", save(tmp_path / "mwp1a.nii", *painted(densities, mm), "LAS"))
    true_ml = np.bincount(aal_image().dataobj.ravel())[1:91] / 1000
    assert extraction.values == pytest.approx(densities[:90] * true_ml)
    assert (extraction.unit, extraction.flags) == ("mL", ())


def test_zero_is_a_true_value(tmp_path):
    voxels, affine = painted(0.6)
    voxels[region("Precentral_L")] = 0
    values = measure("gm", save(tmp_path / "wc1a.nii", voxels, affine), measure="density").values
    assert values[:2] == pytest.approx([0, 0.6])


@pytest.mark.parametrize("name", UNMODULATED)
def test_an_unmodulated_name_gives_no_volume(name):
    with pytest.raises(UserError, match="measure: density"):
        kind("gm", f"vbm/{name}.nii").check({}, AAL90)
    kind("gm", f"vbm/{name}.nii", measure="density").check({}, AAL90)
    kind("gm", f"vbm/{name}.nii", modulated=True).check({}, AAL90)


@pytest.mark.parametrize("name", MODULATED)
def test_other_names_give_volumes_unless_the_config_objects(name):
    kind("gm", f"wc1/{name}.nii").check({}, AAL90)
    with pytest.raises(UserError, match="measure: density"):
        kind("gm", f"{name}.nii", modulated=False).check({}, AAL90)


def test_the_real_name_counts_when_the_pattern_hides_it(tmp_path):
    path = save(tmp_path / "wp1a.nii", *painted(0.5))
    with pytest.raises(UnusableScan, match="unmodulated"):
        kind("gm", "{subject}.nii").extract({"path": path}, AAL90)


def test_a_map_scaled_to_255_is_flagged(tmp_path):
    assert "implausible" in measure("gm", save(tmp_path / "a.nii", *painted(128))).flags[0]
