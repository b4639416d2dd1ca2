"""The synthetic cohorts: the demo's, and one in the shape of each paper's.

Each person has a severity in each modality. It is higher in patients, overlaps with controls' and
agrees only loosely between modalities, so each alone is a fair marker and together a good one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from neurofuse.data import Array
from neurofuse.demo.modalities import (
    SEPARATION,
    write_bold,
    write_csf,
    write_genotypes,
    write_grey_matter,
    write_participants,
    write_perfusion,
    write_pet,
)

_CORRELATION = 0.15
"""Of two modalities' severities, within a class."""
# How far along the disease each label lies.
_PROGRESS = {"CN": 0, "MCI-NC": 0.35, "MCI": 0.5, "MCI-C": 0.8, "ESRD-MCI": 1, "AD": 1}


def write_cohort(folder: Path, seed: int = 0, people: int = 100) -> None:
    """The demo. Half are patients, and the last person has no PET scan."""
    rng, diagnoses = np.random.default_rng(seed), np.resize(["AD", "CN"], people)
    subjects, severity = _people(diagnoses, ["gm", "fdg", "cbf", "net", "csf"], rng)
    write_grey_matter(folder, subjects, severity["gm"], rng)
    write_pet(folder, subjects[:-1], severity["fdg"][:-1], rng)
    write_perfusion(folder, subjects, severity["cbf"], rng)
    write_bold(folder, subjects, severity["net"], rng, volumes=160)
    write_csf(folder, subjects, severity["csf"], rng)
    write_participants(folder, subjects, diagnoses, rng)


def write_paper_cohort(folder: Path, sizes: Mapping[str, int], modalities: Sequence[str]) -> None:
    rng = np.random.default_rng(0)
    diagnoses = rng.permutation(np.repeat(list(sizes), list(sizes.values())))
    subjects, severity = _people(diagnoses, modalities, rng)
    writers: dict[str, Callable[..., None]] = {
        "gm": write_grey_matter,
        "fdg": write_pet,
        "cbf": write_perfusion,
        "net": partial(write_bold, volumes=240),
        "csf": write_csf,
        "snp": write_genotypes,
    }
    for modality in modalities:
        writers[modality](folder, subjects, severity[modality], rng)
    write_participants(folder, subjects, diagnoses, rng)


def _people(
    diagnoses: Array, modalities: Sequence[str], rng: np.random.Generator
) -> tuple[list[str], dict[str, Array]]:
    """Within a class, means and covariances are exact, so that every seed is about as hard."""
    count = len(modalities)
    mixing = np.linalg.cholesky(_CORRELATION + (1 - _CORRELATION) * np.eye(count))
    progress = [float(_PROGRESS[label]) for label in diagnoses]
    severities = np.outer(progress, [SEPARATION[modality] for modality in modalities])
    for members in (diagnoses == label for label in np.unique(diagnoses)):
        draws = rng.standard_normal((members.sum(), count))
        left, _, right = np.linalg.svd(draws - draws.mean(axis=0), full_matrices=False)
        severities[members] += np.sqrt(len(draws)) * left @ right @ mixing.T
    subjects = [f"sub-{number:03}" for number in range(1, len(diagnoses) + 1)]
    return subjects, dict(zip(modalities, severities.T, strict=True))
