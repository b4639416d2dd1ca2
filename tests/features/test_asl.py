import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from pydantic import ValidationError

from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.plausibility import judge_flow
from neurofuse.preprocess.template import template
from neurofuse.stages.scan_files import as_nifti
from tests.asl_scans import (
    AFFINE,
    GREY_FLOW,
    PCASL,
    opened,
    over_truth,
    preprocessed,
    quantified,
    series,
    true_flow,
    volume,
    write_scan,
)
from tests.dicoms import write_series
from tests.phantoms import AAL90, kind, save


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asl")
    images = preprocessed(write_scan(folder), template()).images
    return {role: save(folder / f"{role}.nii", i.values, i.affine) for role, i in images.items()}


def test_the_map_lies_on_the_template(stored):
    cbf, grey = (nib.load(stored[role]).get_fdata() for role in ("path", "grey"))
    brain = np.isfinite(cbf)
    assert 0.2 < brain.mean() < 0.5
    assert np.corrcoef(cbf[brain], grey[brain])[0, 1] > 0.6


def test_grey_matter_only(stored):
    whole, grey = (kind("asl", **keys).extract(stored, AAL90) for keys in ({}, {"min_grey": 0.7}))
    assert np.isfinite(whole.values).all()
    assert whole.quality["mean_cbf"] + 2 < grey.quality["grey_cbf"] < GREY_FLOW
    assert np.nanmean(grey.values > whole.values) > 0.9


def test_a_region_without_grey_matter_is_missing(stored, tmp_path):
    image = nib.load(stored["grey"])
    right_only = image.get_fdata() * (np.arange(image.shape[0]) > 45)[:, None, None]
    files = stored | {"grey": save(tmp_path / "grey.nii", right_only, image.affine)}
    found = kind("asl", min_grey=0.5).extract(files, AAL90)
    assert np.isnan(found.values[:2]).tolist() == [True, False]
    assert "too little grey matter, so n/a: Precentral_L" in found.flags[0]


@pytest.mark.parametrize(
    ("types", "voxels", "fields", "cause"),
    [
        ("m0scan control label", lambda t: series(t) * [10, 1, 1], {}, "tenfold too high"),
        ("m0scan control label", lambda t: series(t) * [0.1, 1, 1], {}, "tenfold too low"),
        ("m0scan control label", lambda t: series(t)[..., [0, 2, 1]], {}, "swapped"),
        ("m0scan control label", lambda t: series(t, per_flow=0), {}, "next to no signal"),
        ("m0scan deltam", lambda t: series(t) * [1, 32], {}, r"\): GE's factor of 32"),
        ("m0scan deltam", lambda _: series(["m0scan", "cbf"]), {}, "finished CBF map"),
        ("control label", lambda t: series(t, suppressed=True), {"M0Type": "Absent"}, "suppressed"),
    ],
)
def test_impossible_flow_is_refused_with_its_cause(tmp_path, types, voxels, fields, cause):
    scan = write_scan(tmp_path, types.split(), voxels(types.split()), **fields)
    with pytest.raises(UnusableScan, match=f"implausible whole-brain CBF.*{cause}"):
        preprocessed(scan, template())


def test_unusual_flow_is_only_flagged():
    assert [len(judge_flow(flow, "Included", False)) for flow in (15, 50, 120)] == [1, 0, 1]


def test_the_config_can_stand_in_for_every_companion(tmp_path):
    scan = save(tmp_path / "raw.nii", series(["m0scan", *["label", "control"] * 2]), AFFINE)
    sidecar = {
        "ArterialSpinLabelingType": "pcasl",
        "PostLabelingDelay": "1.8",
        "LabelingDuration": "1.8",
        "MagneticFieldStrength": "3",
        "MRAcquisitionType": "3D",
        "BackgroundSuppression": "False",
    }
    flow = quantified(scan, sidecar=sidecar, volume_order=["m0scan", "label", "control"], m0_tr=6)
    assert (over_truth(flow), flow.flags) == (pytest.approx(1, abs=0.015), ())


def test_a_dicom_folder_that_holds_the_series_and_its_m0(tmp_path):
    write_series(tmp_path, 20 * series(["label", "control"] * 2), AFFINE, "pcasl", 4)
    m0 = 20 * volume("m0scan") * (1 - np.exp(-3 / 1.607))
    write_series(tmp_path, m0, AFFINE, "pcasl_m0", 5, RepetitionTime=3000)
    keys = {"series": "pcasl", "m0": ".", "m0_series": "*m0", "sidecar": PCASL}
    modality = kind("asl", volume_order=["label", "control"], **keys)
    with as_nifti(modality, {"path": tmp_path, "m0": tmp_path}) as files:
        cbf = modality.quantify(files, {}).cbf
    upright = nib.as_closest_canonical(nib.Nifti1Image(cbf.values, cbf.affine)).get_fdata()
    inside = true_flow() > 30
    assert upright[inside].mean() == pytest.approx(true_flow()[inside].mean(), rel=0.04)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"space": "mni"}, "kind: cbf"),
        ({"m0_series": "m0"}, "needs `m0`"),
        ({"hematocrit_fallback": 0.4}, "needs `hematocrit`"),
        ({"hematocrit": "hct", "hematocrit_fallback": 4}, "implausible"),
        ({"hematocrit": "hct", "blood_t1": 1.7}, "Remove one"),
        ({"volume_order": ["tag", "control"]}, "label"),
    ],
)
def test_faulty_keys(keys, problem):
    with pytest.raises(ValidationError, match=problem):
        kind("asl", **keys)


def test_planning_imports_nothing_heavy():
    code = "import sys, neurofuse.features.asl; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "nibabel", "pandas"} & set(modules)


@pytest.mark.slow
def test_the_phantom(real_data):
    folder = real_data / "asl_phantom"
    labels = nib.load(folder / "ground_truth/002_ground_truth_seg_label.nii.gz").get_fdata()
    cbf = quantified(folder / "asl/001_asl.nii.gz").cbf.values
    assert np.isfinite(cbf[labels == 1]).mean() > 0.99
    assert np.nanmedian(cbf[labels == 1]) == pytest.approx(45.8, rel=0.05)


@pytest.mark.slow
def test_a_real_scan_and_its_m0_scaled_tenfold(real_data, tmp_path):
    scan = real_data / "ds000240/sub-01/perf/sub-01_asl.nii.gz"
    flow = preprocessed(scan).quality["whole_brain_cbf"]
    assert 35 < flow < 55
    image, (modality, files) = nib.load(scan), opened(scan)
    voxels = image.get_fdata(dtype=np.float32)
    voxels[..., :10] *= 10
    files["path"] = save(tmp_path / "tenfold.nii", voxels, image.affine)
    with pytest.raises(UnusableScan, match=r"tenfold too high.*m0_divisor"):
        modality.preprocess(files, {}, None)
    corrected = kind("asl", m0_divisor=10).preprocess(files, {}, None)
    assert corrected.quality["whole_brain_cbf"] == pytest.approx(flow, rel=0.01)


def example(real_data, folder, name):
    """A BIDS example's sidecars, which come without images, around synthetic ones."""
    (source,) = (real_data / "layouts/bids-examples" / name).glob("sub-*/perf")
    (folder := folder / source.parent.name / "perf").mkdir(parents=True)
    for file in source.iterdir():
        (folder / file.name).symlink_to(file)
    types = next(folder.glob("*.tsv")).read_text().split()[1:]
    slab = np.s_[:, :, 2:22]
    for sidecar in folder.glob("*_m0scan.json"):
        save(sidecar.with_suffix(".nii"), volume("m0scan")[slab], AFFINE)
    scan = next(folder.glob("*_asl.json")).with_suffix(".nii")
    return save(scan, series(types, suppressed=True)[slab], AFFINE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "m0_type", "pulses", "recovery"),
    [
        ("asl001", "Included", 4, 0.712),
        ("asl002", "Separate", 2, 1),
        ("asl005", "Separate", 4, 0.954),
    ],
)
def test_bids_examples_with_one_delay(real_data, tmp_path, name, m0_type, pulses, recovery):
    flow = quantified(example(real_data, tmp_path, name))
    assert (flow.m0_type, flow.flags) == (m0_type, ())
    assert flow.quality["efficiency"] == pytest.approx(0.85 * 0.95**pulses)
    assert flow.quality["m0_recovery"] == pytest.approx(recovery, abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["asl003", "asl004"])
def test_bids_examples_with_several_delays(real_data, tmp_path, name):
    with pytest.raises(UnusableScan, match="multi-delay"):
        quantified(example(real_data, tmp_path, name))


@pytest.mark.parametrize("in_file", ["PostLabelingDelay", "PostLabelDelay"])
@pytest.mark.parametrize("in_config", ["PostLabelingDelay", "InitialPostLabelDelay"])
def test_the_config_overrules_the_file_under_former_names_too(tmp_path, in_file, in_config):
    scan = write_scan(tmp_path, **{"PostLabelingDelay": None, in_file: 1.0})
    assert over_truth(quantified(scan)) < 0.7
    flow = quantified(scan, sidecar={in_config: "1.8"})
    assert over_truth(flow) == pytest.approx(1, abs=0.015)
