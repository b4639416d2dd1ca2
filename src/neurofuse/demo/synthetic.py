"""A made-up Alzheimer's cohort, written as the files that a real study would have.

Each person has a severity in each modality. It is higher in patients, overlaps with controls' and
agrees only loosely between modalities, so each alone is a fair marker and together a good one.
"""

from pathlib import Path

import numpy as np
from scipy.special import ndtr

from neurofuse.atlas.loading import bundled_atlas
from neurofuse.data import Array
from neurofuse.demo.canvas import Canvas
from neurofuse.demo.resting import N_VOLUMES, TR_S, regional_signals
from neurofuse.io.artifacts import write_text, write_tsv

PLANTED: dict[str, tuple[str, ...]] = {
    "gm": ("Hippocampus_L", "Hippocampus_R", "ParaHippocampal_L", "ParaHippocampal_R"),
    "fdg": ("Cingulum_Post_L", "Cingulum_Post_R", "Angular_L", "Angular_R"),
    "cbf": ("Parietal_Inf_L", "Parietal_Inf_R", "Temporal_Mid_L", "Temporal_Mid_R"),
    "net": ("Precuneus_L", "Precuneus_R", "Frontal_Sup_Medial_L", "Frontal_Sup_Medial_R"),
}
# How far patients' mean severity lies above controls', in SDs within a class.
_SEPARATION = {"gm": 1.65, "fdg": 1.65, "cbf": 1.55, "net": 1.7, "csf": 1.3}
_CORRELATION = 0.15
"""Of two modalities' severities, within a class."""


def write_cohort(folder: Path, seed: int = 0, people: int = 100) -> None:
    """Half are patients. The last person has no PET scan."""
    rng = np.random.default_rng(seed)
    subjects = [f"sub-{number:03}" for number in range(1, people + 1)]
    is_patient = np.arange(people) % 2 == 0
    severity = _severities(is_patient, rng)
    _write_grey_matter(folder, subjects, severity["gm"], rng)
    _write_pet(folder, subjects[:-1], severity["fdg"][:-1], rng)
    _write_perfusion(folder, subjects, severity["cbf"], rng)
    _write_bold(folder, subjects, severity["net"], rng)
    _write_csf(folder, subjects, severity["csf"], rng)
    _write_participants(folder, subjects, is_patient, rng)


def _severities(is_patient: Array, rng: np.random.Generator) -> dict[str, Array]:
    """Within a class, means and covariances are exact, so that every seed is about as hard."""
    count = len(_SEPARATION)
    mixing = np.linalg.cholesky(_CORRELATION + (1 - _CORRELATION) * np.eye(count))
    severities = np.outer(is_patient, list(_SEPARATION.values()))
    for members in (is_patient, ~is_patient):
        draws = rng.standard_normal((members.sum(), count))
        left, _, right = np.linalg.svd(draws - draws.mean(axis=0), full_matrices=False)
        severities[members] += np.sqrt(len(draws)) * left @ right @ mixing.T
    return dict(zip(_SEPARATION, severities.T, strict=True))


def _factors(
    modality: str, severity: float, loss: float, spread: float, rng: np.random.Generator
) -> Array:
    """One person's regions against the norm. Planted ones fall by `loss` per unit of severity."""
    planted = np.isin(bundled_atlas("aal116").names, PLANTED[modality])
    return np.exp(rng.normal(0, spread, len(planted)) - loss * severity * planted)


def _noisy(volume: Array, share: float, rng: np.random.Generator) -> Array:
    return volume * (1 + share * rng.standard_normal(len(volume), np.float32))


def _write_grey_matter(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas, step = Canvas("RAS", (3, 3, 3)), 1 / 200
    norm = canvas.anatomy(grey=0.55, white=0.05, blur_mm=1.5)
    for subject, severity in zip(subjects, severities, strict=True):
        head_size = rng.lognormal(0, 0.04)
        density = head_size * norm * canvas.painted(_factors("gm", severity, 0.10, 0.05, rng))
        stored = np.rint(_noisy(density, 0.08, rng) / step).clip(0, 255).astype(np.uint8)
        canvas.save(folder / "gm" / f"mwp1{subject}.nii.gz", stored, slope=step)


def _write_pet(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas = Canvas("LAS", (4, 4, 4))
    norm = canvas.anatomy(grey=1, white=0.4, blur_mm=3) + 0.02
    for subject, severity in zip(subjects, severities, strict=True):
        uptake = norm * canvas.painted(_factors("fdg", severity, 0.08, 0.045, rng))
        stored = np.rint(_noisy(uptake, 0.06, rng) * 1000).astype(np.int16)
        becquerels_per_step = rng.lognormal(np.log(20), 0.25)
        canvas.save(folder / "pet" / f"{subject}_pet.nii.gz", stored, slope=becquerels_per_step)


def _write_perfusion(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas = Canvas("PIR", (4, 5, 4))
    norm = canvas.anatomy(grey=55, white=22, blur_mm=2.5)
    for subject, severity in zip(subjects, severities, strict=True):
        whole_brain = rng.lognormal(0, 0.06)
        flow = whole_brain * norm * canvas.painted(_factors("cbf", severity, 0.14, 0.07, rng))
        stored = np.where(canvas.brain, _noisy(flow, 0.15, rng), np.nan).astype(np.float32)
        canvas.save(folder / "cbf" / f"{subject}_cbf.nii.gz", stored)


def _write_bold(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas, names = Canvas("LPS", (8, 8, 7)), bundled_atlas("aal116").names
    baseline = canvas.anatomy(grey=800, white=650, blur_mm=2)[canvas.brain].astype(np.float32)
    stored = np.zeros((N_VOLUMES, canvas.grid.size), np.int16)
    for subject, severity in zip(subjects, severities, strict=True):
        loss = ndtr(severity - _SEPARATION["net"] / 2)
        signals = 8 * regional_signals(names, PLANTED["net"], loss, rng)
        drift = np.linspace(0, rng.normal(0, 6), N_VOLUMES)[:, None]
        changes = (np.pad(signals, [(0, 0), (1, 0)]) + drift).astype(np.float32)
        noise = rng.integers(-3, 4, (N_VOLUMES, len(baseline)), np.int16)
        stored[:, canvas.brain] = baseline + changes[:, canvas.numbers[canvas.brain]] + noise
        canvas.save(folder / "bold" / f"{subject}_bold.nii.gz", stored, tr=TR_S)


def _write_csf(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    """Amyloid falls and both taus rise, in pg/mL."""
    typical, per_severity = np.array([1100, 230, 21]), np.array([-0.30, 0.24, 0.28])
    levels = typical * rng.lognormal(np.outer(severities, per_severity), 0.15)
    rows = [
        ",".join([subject, *(f"{level:.1f}" for level in row)])
        for subject, row in zip(subjects, levels, strict=True)
    ]
    write_text(folder / "csf.csv", "\n".join(["participant_id,abeta,tau,ptau", *rows, ""]))


def _write_participants(
    folder: Path, subjects: list[str], is_patient: Array, rng: np.random.Generator
) -> None:
    diagnoses = np.where(is_patient, "AD", "CN")
    ages = np.rint(rng.normal(73, 6, len(subjects))).clip(55, 89).astype(int)
    rows = zip(subjects, diagnoses, ages, rng.choice(["F", "M"], len(subjects)), strict=True)
    write_tsv(folder / "participants.tsv", ["participant_id", "diagnosis", "age", "sex"], rows)
