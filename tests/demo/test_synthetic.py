import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neurofuse.demo.modalities import PLANTED
from neurofuse.demo.synthetic import write_cohort
from tests.phantoms import AAL90, measure

SCANS = {
    "gm": ("gm", "gm/mwp1{}.nii.gz"),
    "fdg": ("pet", "pet/{}_pet.nii.gz"),
    "cbf": ("cbf", "cbf/{}_cbf.nii.gz"),
    "net": ("bold", "bold/{}_bold.nii.gz"),
}


def contents(folder, seed):
    write_cohort(folder, seed, people=4)
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_seed_fixes_every_byte_and_one_person_lacks_pet(tmp_path):
    first = contents(tmp_path, 0)
    assert first == contents(tmp_path, 0) != contents(tmp_path, 1)
    scans = {path.format(f"sub-00{n}") for _, path in SCANS.values() for n in range(1, 5)}
    assert set(first) == scans - {"pet/sub-004_pet.nii.gz"} | {"participants.tsv", "csf.csv"}


@pytest.mark.parametrize(
    ("modality", "low", "high"), [("gm", 5, 10), ("fdg", 0.8, 1.3), ("cbf", 35, 65)]
)
def test_scans_are_clean_and_in_real_units(tmp_path, modality, low, high):
    write_cohort(tmp_path, people=2)
    name, path = SCANS[modality]
    extraction = measure(name, tmp_path / path.format("sub-001"))
    assert not extraction.flags
    assert low < extraction.values.mean() < high


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_planted_regions_come_first_and_fusion_wins(tmp_path, seed):
    write_cohort(tmp_path, seed)
    people = pd.read_csv(tmp_path / "participants.tsv", sep="\t")[:-1]
    patients = (people.diagnosis == "AD").to_numpy()
    blocks = [pd.read_csv(tmp_path / "csf.csv", index_col=0).to_numpy()[:-1]]
    for modality, (name, path) in SCANS.items():
        scans = [tmp_path / path.format(subject) for subject in people.participant_id]
        blocks.append(block := np.array([measure(name, scan).values for scan in scans]))
        ranking = np.argsort(ttest_ind(block[patients], block[~patients]).pvalue)
        assert {AAL90.names[region] for region in ranking[:4]} == set(PLANTED[modality])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.05))
    *alone, fused = (
        cross_val_score(model, block, patients, scoring="roc_auc").mean()
        for block in [*blocks, np.hstack(blocks)]
    )
    assert 0.68 < min(alone) <= max(alone) < fused - 0.04
