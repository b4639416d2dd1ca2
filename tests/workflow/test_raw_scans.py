"""Native T1, PET, ASL and BOLD, from one config to a report."""

import json
import re
import shutil

import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from neurofuse.atlas.loading import bundled_atlas
from neurofuse.io.artifacts import read_records, write_tsv
from neurofuse.io.grids import Grid
from neurofuse.paths import WORKFLOW
from neurofuse.preprocess.template import template
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions
from tests.dicoms import SECRETS, write_series
from tests.folders import aucs, edit_config, edit_text, neurofuse

pytestmark = pytest.mark.slow

CONFIG = """
methods: [none-mksvm]
validation: {folds: 2, repeats: 1, inner_folds: 2}
derivatives: true
cohorts:
  clinic:
    participants: {path: participants.tsv, label: diagnosis}
    modalities:
      t1: {kind: t1w, path: "{subject}/dicom", series: "*mprage*"}
      fdg: {kind: pet, space: native, path: "{subject}/pet.nii.gz"}
      asl:
        kind: asl
        path: "{subject}/{subject}_asl.nii.gz"
        hematocrit: hct
        hematocrit_fallback: 0.435
      net: {kind: bold, space: native, path: "{subject}/bold.nii.gz", window_s: 60}
    tasks:
      ad: {positive: AD, negative: CN, modalities: [fdg, asl, net]}
"""
ASL_FIELDS = {
    "ArterialSpinLabelingType": "PCASL",
    "PostLabelingDelay": 1.8,
    "LabelingDuration": 1.8,
    "M0Type": "Included",
    "BackgroundSuppression": False,
    "MagneticFieldStrength": 3,
    "MRAcquisitionType": "3D",
    "RepetitionTimePreparation": 6,
}
PEOPLE = {f"sub-{n}": "AD" if n % 2 else "CN" for n in range(1, 9)}
WITH_T1 = ["sub-1", "sub-3"]
AAL = bundled_atlas("aal90")


def scanned(values, mm, blur_mm, rng):
    """An image on the template's grid, as a scanner would see it in some other pose."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", rng.uniform(-8, 8, 3), degrees=True).as_matrix()
    pose[:3, 3] = rng.uniform(-8, 8, 3) + np.array([0, -18, 10])
    shape, affine = (np.array([200, 230, 190]) / mm).astype(int), np.diag([mm, mm, mm, 1.0])
    affine[:3, 3] = -shape * mm / 2
    source = Volume(gaussian_filter(values, blur_mm / 2), template().head.affine)
    return source.at(transformed(pose, voxel_positions(Grid.of(shape, affine))), outside=0), affine


def save(path, values, affine, **fields):
    nib.save(nib.Nifti1Image(values.astype(np.float32), affine), path)
    path.with_name(path.name.replace(".nii.gz", ".json")).write_text(json.dumps(fields))


def template_regions():
    grid = template().head.grid
    return AAL.regions.at(voxel_positions(grid).reshape(3, -1)).reshape(grid.shape)


def write_person(folder, is_patient, rng):
    anatomy = template()
    grey, white, csf = (v.values for v in (anatomy.grey, anatomy.white, anatomy.csf))
    affected = np.isin(
        template_regions(), [n for n, name in enumerate(AAL.names, 1) if "Temporal" in name]
    )
    activity = grey * (1 - 0.25 * is_patient * affected) + 0.3 * white
    scalp = 0.1 * (anatomy.head.values > anatomy.head.values.mean())
    folder.mkdir()
    if folder.name in WITH_T1:
        head, affine = scanned(anatomy.head.values, 2, 0, rng)
        write_series(folder / "dicom", 500 * head / head.max(), affine, "T1 MPRAGE", 2)
        write_series(folder / "dicom", np.ones((8, 8, 3)), affine, "localizer", 1)
    uptake, affine = scanned(activity + scalp, 3, 2, rng)
    save(folder / "pet.nii.gz", uptake * rng.normal(1000, 20, uptake.shape), affine)

    seed = rng.integers(1000)
    m0, affine = scanned(
        1000 * (grey + 0.8 * white + csf + scalp), 4, 1, np.random.default_rng(seed)
    )
    flow, _ = scanned(60 * activity, 4, 1, np.random.default_rng(seed))
    series = np.stack([m0, *[m0, m0 * (1 - flow / 8630)] * 2], axis=-1)
    series += rng.normal(0, 0.2, series.shape)
    save(folder / f"{folder.name}_asl.nii.gz", series, affine, **ASL_FIELDS)
    types = [["m0scan"], *[["control"], ["label"]] * 2]
    write_tsv(folder / f"{folder.name}_aslcontext.tsv", ["volume_type"], types)

    epi, affine = scanned(800 * (grey + 0.75 * white + 1.2 * csf + scalp), 5, 1.5, rng)
    run = epi[..., None] * rng.normal(1, 0.01, (*epi.shape, 70))
    save(folder / "bold.nii.gz", run, affine, RepetitionTime=2)


def count(config, word):
    logs = (config.parent / "results" / "clinic" / "logs").rglob("*.log")
    return sum(len(re.findall(f"^{word} ", log.read_text(), re.MULTILINE)) for log in logs)


def test_raw_scans_reach_a_report_and_are_registered_once(tmp_path):
    rng = np.random.default_rng(0)
    for subject, label in PEOPLE.items():
        write_person(tmp_path / subject, label == "AD", rng)
    rows = [(s, label, None if s == "sub-2" else 43.5) for s, label in PEOPLE.items()]
    write_tsv(tmp_path / "participants.tsv", ["participant_id", "diagnosis", "hct"], rows)
    (config := tmp_path / "study.yaml").write_text(CONFIG)
    output, results = neurofuse("run", config), tmp_path / "results" / "clinic"

    assert "Included: 8 of 8 listed." in output
    assert aucs(results)["none-mksvm"] == 1
    assert "fdg: route differs by diagnosis (AD: 2 t1, 2 template; CN: 0 t1, 4 template)" in output
    assert "CN: 1 fallback, 3 table" in output
    flags = {r["participant_id"]: r["flags"] or "" for r in read_records(results / "qc/fdg.tsv")}
    assert [id_ for id_ in PEOPLE if "there is no T1" not in flags[id_]] == WITH_T1
    for modality in "fdg", "asl":
        features = read_records(results / "features" / f"{modality}.tsv", AAL.names)
        ratios = np.array([row["Temporal_Mid_L"] / row["Precuneus_L"] for row in features])
        assert ratios[::2].mean() / ratios[1::2].mean() == pytest.approx(0.8, abs=0.05)
    precuneus = template_regions() == AAL.names.index("Precuneus_L") + 1
    true_flow = 60 * (template().grey.values + 0.3 * template().white.values)[precuneus].mean()
    assert [row["Precuneus_L"] for row in features] == pytest.approx([true_flow] * 8, rel=0.05)
    assert Image.open(results / "qc" / "net" / "sub-1.jpg").size[0] > 900

    name = "sub-1_space-MNIColin27_label-GM_desc-modulated_probseg.nii.gz"
    grey = nib.load(results / "derivatives" / "t1" / "sub-1" / "anat" / name)
    total_ml = np.nansum(grey.get_fdata()) * np.prod(grey.header.get_zooms()) / 1000
    assert total_ml == pytest.approx(
        float(read_records(results / "qc" / "t1.tsv")[0]["gm_ml"]), 0.02
    )
    suvr = nib.load(results / "derivatives/fdg/sub-1/pet/sub-1_space-MNIColin27_pet.nii.gz")
    assert 1 < np.nanmax(suvr.get_fdata()) < 2
    for path in filter(lambda path: path.is_file(), results.parent.rglob("*")):
        assert not any(secret.encode() in path.read_bytes() + bytes(path) for secret in SECRETS)

    assert count(config, "Preprocessing") == 26
    shutil.rmtree(results / "logs")
    changes = {"clinic.modalities.fdg.reference": "pons", "clinic.modalities.net.window_s": 80}
    edit_config(config, changes | {"atlas": "aal116"})
    edit_text(tmp_path / "participants.tsv", "sub-4\tCN\t43.5", "sub-4\tCN\t30")
    neurofuse("run", config, "features")
    assert (count(config, "Preprocessing"), count(config, "Reading")) == (1, 26)


def test_young_against_old_from_raw_t1s(tmp_path, real_data):
    (tmp_path / "ixi").symlink_to(real_data / "ixi")
    neurofuse("run", shutil.copy(WORKFLOW / "config" / "examples" / "ixi.yaml", tmp_path))
    results = tmp_path / "results" / "ixi"
    assert aucs(results)["none-mksvm"] >= 0.95

    def column(path, name, ids):
        values = {row["participant_id"]: row[name] for row in read_records(path)}
        return np.array([float(values[id_]) for id_ in ids])

    volumes, qc = results / "features" / "t1.tsv", results / "qc" / "t1.tsv"
    ids = [row["participant_id"] for row in read_records(volumes)]
    assert len(ids) >= 39
    hippocampi = sum(column(volumes, f"Hippocampus_{side}", ids) for side in "LR")
    for name, ours, least in [
        ("gm_ml", column(qc, "gm_ml", ids), 0.95),
        ("icv_ml", column(qc, "icv_ml", ids), 0.97),
        ("hippocampi_ml", hippocampi, 0.80),
    ]:
        model_labelled = column(real_data / "ixi" / "participants.tsv", name, ids)
        assert np.corrcoef(ours, model_labelled)[0, 1] >= least
