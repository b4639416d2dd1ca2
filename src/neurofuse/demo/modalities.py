"""A made-up disease, written as the files that a real study would have."""

from pathlib import Path

import numpy as np
from scipy.special import ndtr

from neurofuse.atlas.loading import bundled_atlas
from neurofuse.data import NO_CALL, Array
from neurofuse.demo.canvas import Canvas
from neurofuse.demo.resting import TR_S, regional_signals
from neurofuse.io.artifacts import write_text, write_tsv

PLANTED: dict[str, tuple[str, ...]] = {
    "gm": ("Hippocampus_L", "Hippocampus_R", "ParaHippocampal_L", "ParaHippocampal_R"),
    "fdg": ("Cingulum_Post_L", "Cingulum_Post_R", "Angular_L", "Angular_R"),
    "cbf": ("Parietal_Inf_L", "Parietal_Inf_R", "Temporal_Mid_L", "Temporal_Mid_R"),
    "net": ("Precuneus_L", "Precuneus_R", "Frontal_Sup_Medial_L", "Frontal_Sup_Medial_R"),
}
# How far patients' mean severity lies above controls', in SDs within a class.
SEPARATION = {"gm": 1.65, "fdg": 1.65, "cbf": 1.55, "net": 1.7, "csf": 1.3, "snp": 1.3}


def _factors(
    modality: str, severity: float, loss: float, spread: float, rng: np.random.Generator
) -> Array:
    """One person's regions against the norm. Planted ones fall by `loss` per unit of severity."""
    planted = np.isin(bundled_atlas("aal116").names, PLANTED[modality])
    return np.exp(rng.normal(0, spread, len(planted)) - loss * severity * planted)


def _noisy(volume: Array, share: float, rng: np.random.Generator) -> Array:
    return volume * (1 + share * rng.standard_normal(len(volume), np.float32))


def write_grey_matter(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas, step = Canvas("RAS", (3, 3, 3)), 1 / 200
    norm = canvas.anatomy(grey=0.55, white=0.05, blur_mm=1.5)
    for subject, severity in zip(subjects, severities, strict=True):
        head_size = rng.lognormal(0, 0.04)
        density = head_size * norm * canvas.painted(_factors("gm", severity, 0.10, 0.05, rng))
        stored = np.rint(_noisy(density, 0.08, rng) / step).clip(0, 255).astype(np.uint8)
        canvas.save(folder / "gm" / f"mwp1{subject}.nii.gz", stored, slope=step)


def write_pet(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas = Canvas("LAS", (4, 4, 4))
    norm = canvas.anatomy(grey=1, white=0.4, blur_mm=3) + 0.02
    for subject, severity in zip(subjects, severities, strict=True):
        uptake = norm * canvas.painted(_factors("fdg", severity, 0.08, 0.045, rng))
        stored = np.rint(_noisy(uptake, 0.06, rng) * 1000).astype(np.int16)
        becquerels_per_step = rng.lognormal(np.log(20), 0.25)
        canvas.save(folder / "pet" / f"{subject}_pet.nii.gz", stored, slope=becquerels_per_step)


def write_perfusion(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    canvas = Canvas("PIR", (4, 5, 4))
    norm = canvas.anatomy(grey=55, white=22, blur_mm=2.5)
    for subject, severity in zip(subjects, severities, strict=True):
        whole_brain = rng.lognormal(0, 0.06)
        flow = whole_brain * norm * canvas.painted(_factors("cbf", severity, 0.14, 0.07, rng))
        stored = np.where(canvas.brain, _noisy(flow, 0.15, rng), np.nan).astype(np.float32)
        canvas.save(folder / "cbf" / f"{subject}_cbf.nii.gz", stored)


def write_bold(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator, volumes: int
) -> None:
    canvas, names = Canvas("LPS", (8, 8, 7)), bundled_atlas("aal116").names
    baseline = canvas.anatomy(grey=800, white=650, blur_mm=2)[canvas.brain].astype(np.float32)
    stored = np.zeros((volumes, canvas.grid.size), np.int16)
    for subject, severity in zip(subjects, severities, strict=True):
        loss = ndtr(severity - SEPARATION["net"] / 2)
        signals = 8 * regional_signals(names, PLANTED["net"], loss, volumes, rng)
        drift = np.linspace(0, rng.normal(0, 6), volumes)[:, None]
        changes = (np.pad(signals, [(0, 0), (1, 0)]) + drift).astype(np.float32)
        noise = rng.integers(-3, 4, (volumes, len(baseline)), np.int16)
        stored[:, canvas.brain] = baseline + changes[:, canvas.numbers[canvas.brain]] + noise
        canvas.save(folder / "bold" / f"{subject}_bold.nii.gz", stored, tr=TR_S)


def write_csf(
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


def write_participants(
    folder: Path, subjects: list[str], diagnoses: Array, rng: np.random.Generator
) -> None:
    ages = np.rint(rng.normal(73, 6, len(subjects))).clip(55, 89).astype(int)
    rows = zip(subjects, diagnoses, ages, rng.choice(["F", "M"], len(subjects)), strict=True)
    write_tsv(folder / "participants.tsv", ["participant_id", "diagnosis", "age", "sex"], rows)


def write_genotypes(
    folder: Path, subjects: list[str], severities: Array, rng: np.random.Generator
) -> None:
    """8,000 made-up SNPs, of which 5,677 lie in candidate genes. GENE001's raise the risk."""
    from bed_reader import to_bed

    snps = [f"snp{number:04}" for number in range(1, 8001)]
    genes = [f"GENE{1 + min(row, 5676) // 8 + (row > 5676):03}" for row in range(len(snps))]
    frequencies = np.tile(rng.uniform(0.02, 0.45, len(snps)), (len(subjects), 1))
    frequencies[:, :8] = ndtr(0.45 * (severities - severities.mean()))[:, None]
    counts = rng.binomial(2, frequencies).astype(np.int8)
    counts[rng.random(counts.shape) < 0.005] = NO_CALL
    names = {"iid": subjects, "sid": snps, "bp_position": np.arange(len(snps)) + 1}
    alleles = {"allele_1": ["A"] * len(snps), "allele_2": ["G"] * len(snps)}
    to_bed(folder / "genotypes.bed", counts, names | alleles, num_threads=1)
    write_tsv(folder / "snp_genes.tsv", ["snp", "gene"], zip(snps, genes, strict=True))
    write_text(folder / "candidate_genes.txt", "\n".join([*sorted(set(genes[:5677])), ""]))
