import numpy as np
import pytest
from pydantic import ValidationError
from scipy.ndimage import binary_dilation

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.template import template
from tests.phantoms import AAL90, kind, painted, save
from tests.preprocess import heads


def test_a_stripped_brain_goes_from_its_file_to_regional_volumes(tmp_path):
    scan = heads.scanned(template().head.values * binary_dilation(template().brain.values))
    t1w = kind("t1w")
    done = t1w.preprocess({"path": save(tmp_path / "t1.nii", scan.values, scan.affine)}, {}, None)
    files = {r: save(tmp_path / f"{r}.nii", v.values, v.affine) for r, v in done.images.items()}
    volumes, density = (k.extract(files, AAL90) for k in (t1w, kind("t1w", measure="density")))
    assert (volumes.unit, density.unit) == ("mL", "density")
    growth = volumes.values / (density.values * AAL90.regions.volumes_ml)
    assert np.median(growth) == pytest.approx(heads.SHRINK**3, rel=0.04)
    assert done.quality["stripped"] == 1
    assert done.quality[t1w.nuisance()] > done.quality["gm_ml"] + done.quality["wm_ml"]


def test_the_stored_maps_name_says_nothing_about_modulation(tmp_path):
    path = save(tmp_path / "sub-1_label-GM_probseg.nii", *painted(0.5))
    volumes = kind("t1w").extract({"path": path}, AAL90).values
    np.testing.assert_allclose(volumes, 0.5 * AAL90.regions.volumes_ml)


def test_only_volumes_are_adjusted_for_head_size():
    assert kind("t1w").nuisance() == "icv_ml"
    assert kind("t1w", measure="density").nuisance() is None
    assert kind("t1w", adjust_head_size=False).nuisance() is None


@pytest.mark.parametrize("keys", [{"space": "mni"}, {"modulated": True}, {"head_size": "icv"}])
def test_the_keys_of_ready_made_maps_are_refused(keys):
    with pytest.raises(ValidationError):
        kind("t1w", **keys)


def test_a_series_is_no_t1(tmp_path):
    path = save(tmp_path / "bold.nii", np.ones((8, 8, 8, 3)), np.eye(4))
    with pytest.raises(UnusableScan, match="3 volumes"):
        kind("t1w").preprocess({"path": path}, {}, None)
