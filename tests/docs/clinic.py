"""A small synthetic clinic, with every file that the manual's examples name."""

import shutil

import numpy as np
import pandas as pd
import SimpleITK as sitk
from bed_reader import to_bed

from neurofuse.demo.synthetic import write_cohort
from neurofuse.preprocess.rigid import MOTION_COLUMNS
from neurofuse.preprocess.template import template
from tests.phantoms import save

QUICK = {"folds": 3, "repeats": 1, "inner_folds": 2}
COHORT = {
    "participants": {"path": "participants.tsv", "label": "diagnosis"},
    "modalities": {
        "gm": {"kind": "gm", "path": "vbm/mwp1{subject}.nii.gz"},
        "fdg": {"kind": "pet", "path": "pet/{subject}.nii.gz"},
        "csf": {"kind": "table", "path": "csf.csv"},
    },
    "tasks": {"ad_vs_cn": {"positive": "AD", "negative": "CN"}},
}
TRANSFORM = "tpl-MNI152NLin2009cAsym_from-MNIColin27_mode-image_xfm.h5"
FMRIPREP = "derivatives/fmriprep/{0}/func/{0}_task-rest_"

# Each of the demo's scans, and its other names. Examples with raw scans are only checked, which
# reads headers alone, so any image will do there.
NAMES = {
    "gm/mwp1{0}.nii.gz": ["vbm/mwp1{0}.nii.gz", "derivatives/cat12/mri/mwp1{0}.nii.gz"],
    "pet/{0}_pet.nii.gz": ["pet/{0}.nii.gz", "{0}/pet.nii.gz"],
    "cbf/{0}_cbf.nii.gz": ["{0}/perf/{0}_asl.nii.gz", "{0}/dicom/1.dcm", "dicom/{0}/1.dcm"],
    "bold/{0}_bold.nii.gz": [
        FMRIPREP + "space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz",
        "func/{0}_desc-preproc_bold.nii.gz",
        "func/{0}_bold.nii.gz",
        "{0}/func/{0}_task-rest_bold.nii.gz",
    ],
}
CONFOUNDS = [FMRIPREP + "desc-confounds_timeseries.tsv", "func/{0}_desc-confounds_timeseries.tsv"]


def write_clinic(folder):
    """Eleven people with AD, two with MCI and thirteen controls."""
    rng = np.random.default_rng(0)
    write_cohort(folder, people=26)
    people = pd.read_csv(folder / "participants.tsv", sep="\t")
    people.loc[[0, 2], "diagnosis"] = "MCI"
    people["hospital"] = np.resize(["a", "a", "b", "b"], len(people))
    people["education"], people["hct"] = rng.integers([8, 38], [20, 48], (len(people), 2)).T
    people.to_csv(folder / "participants.tsv", sep="\t", index=False)
    people.to_excel(folder / "participants.xlsx", index=False)
    for subject in people.participant_id:
        _write_person(folder, subject, rng)
    _write_genotypes(folder, people.participant_id, rng)
    sitk.WriteTransform(sitk.TranslationTransform(3, (0, 1, 0)), folder / TRANSFORM)
    _write_referral(folder)


def _placed(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_person(folder, subject, rng):
    for source, names in NAMES.items():
        for name in names if (folder / source.format(subject)).exists() else ():
            shutil.copy(folder / source.format(subject), _placed(folder / name.format(subject)))
    signals = [*MOTION_COLUMNS, "white_matter", "csf", "global_signal"]
    endings = "", "_derivative1", "_power2", "_derivative1_power2"
    columns = [signal + ending for signal in signals for ending in endings]
    confounds = pd.DataFrame(rng.normal(0, 1e-3, (160, len(columns))), columns=columns)
    for name in CONFOUNDS:
        confounds.to_csv(_placed(folder / name.format(subject)), sep="\t", index=False)
    np.savetxt(_placed(folder / f"rois/{subject}_rois_aal.1D"), rng.normal(size=(60, 116)), "%.2f")


def _write_genotypes(folder, subjects, rng):
    snps = pd.DataFrame({"snp": [f"rs{n}" for n in range(8)]})
    snps["gene"] = np.resize(["APOE", "CLU", "PICALM", "CR1"], len(snps))
    snps.to_csv(folder / "snp_genes.tsv", sep="\t", index=False)
    counts = rng.binomial(2, 0.4, (len(subjects), len(snps))).astype(np.int8)
    to_bed(_placed(folder / "plink/study.bed"), counts, {"iid": subjects, "sid": snps.snp})


def _write_referral(folder):
    """A new person, whose PET is raw."""
    (folder / "referrals.tsv").write_text("participant_id\nnew-1\n")
    with (folder / "csf.csv").open("a") as table:
        table.write("new-1,1000,250,22\n")
    shutil.copy(folder / "vbm/mwp1sub-001.nii.gz", folder / "vbm/mwp1new-1.nii.gz")
    head = template()
    uptake = 4 * head.grey.values + head.white.values + 0.1
    save(folder / "pet/new-1.nii.gz", uptake.astype(np.float32), head.grey.affine)
