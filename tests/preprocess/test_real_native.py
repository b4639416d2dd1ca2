"""Native PET, perfusion and BOLD on real heads."""

from functools import cache

import numpy as np
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.io.dicom import convert_dicom
from neurofuse.io.images import open_image
from neurofuse.preprocess.coregistration import coregister
from neurofuse.preprocess.volume import Volume, volumes_of
from tests.head_scans import (
    BRAIN,
    apart_mm,
    features,
    preprocessed,
    scanned,
    simulated_pet,
    stored_files,
    write_scan,
)
from tests.phantoms import measure, save

pytestmark = pytest.mark.slow


@cache
def anatomy_of(path):
    return preprocessed("t1w", {"path": path}, None).anatomy


@pytest.mark.parametrize(("with_t1", "sharp", "blurred"), [(True, 0.93, 0.98), (False, 0.82, 0.9)])
def test_a_simulated_pet_gives_its_true_suvrs(real_data, tmp_path, with_t1, sharp, blurred):
    anatomy = anatomy_of(real_data / "ds000240" / "sub-01" / "anat" / "sub-01_T1w.nii.gz")
    truth, scan = simulated_pet(anatomy, seed=0)
    files = write_scan(tmp_path, scan.values, scan.affine)
    result = preprocessed("pet", files, anatomy if with_t1 else None)
    found = features("pet", stored_files(result, tmp_path))
    for uptake, least in ((truth, sharp), (scanned(truth, truth.grid), blurred)):
        expected = measure("pet", save(tmp_path / "truth.nii", uptake.values, uptake.affine))
        assert np.corrcoef(found.values, expected.values)[0, 1] > least


def test_real_m0_and_perfusion_land_in_one_place(real_data):
    subject = real_data / "ds000240" / "sub-01"
    anatomy = anatomy_of(subject / "anat" / "sub-01_T1w.nii.gz")
    volumes = list(volumes_of(open_image(subject / "perf" / "sub-01_asl.nii.gz")))
    context = np.array((subject / "perf" / "sub-01_aslcontext.tsv").read_text().split()[1:])
    series = np.array([volume.values for volume in volumes])
    m0, control, label = (series[context == n].mean(0) for n in ("m0scan", "control", "label"))
    (one, _, flags), (other, _, more) = (
        coregister(Volume(values, volumes[0].affine), anatomy) for values in (m0, control - label)
    )
    assert apart_mm(one.to_scan(BRAIN), other.to_scan(BRAIN)) < 2
    assert not flags + more


def test_a_real_run_gives_like_signals_with_and_without_its_t1(real_data, tmp_path):
    folder = real_data / "studyforrest"
    files = {"path": folder / "bold.nii.gz", "sidecar": folder / "bold.json"}
    series = []
    for anatomy in (anatomy_of(folder / "T1w.nii.gz"), None):
        result = preprocessed("bold", files, anatomy)
        found = features("bold", stored_files(result, tmp_path))
        assert np.isfinite(found.values).all()
        assert found.quality["mean_fd_mm"] < 0.2
        assert any("RepetitionTimeExcitation says 2" in flag for flag in result.flags)
        series.append(found.series.T)
    assert np.median([np.corrcoef(pair)[0, 1] for pair in zip(*series, strict=True)]) > 0.8


def test_an_m0_of_little_contrast_is_flagged_and_is_excluded_only_if_turned(real_data, tmp_path):
    (m0,) = volumes_of(open_image(convert_dicom(real_data / "dicom", None, tmp_path)["path"]))
    assert ["weak tissue match" in flag for flag in coregister(m0, None)[2]] == [True]
    for axes in (0, 1), (0, 2), (1, 2):
        with pytest.raises(UnusableScan, match="header's orientation"):
            coregister(Volume(np.flip(m0.values, axes), m0.affine), None)
