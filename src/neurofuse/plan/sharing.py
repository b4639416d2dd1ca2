"""How many jobs share a piece of work. No result depends on these estimates."""

import os
from itertools import islice
from math import ceil, log2
from statistics import median

from neurofuse.cohort.survey import Survey
from neurofuse.config.methods import Analysis
from neurofuse.features.base import ScanKind
from neurofuse.features.image import ImageKind
from neurofuse.stages.parts import Part

# A job takes up to a second to start.
_SECONDS_PER_JOB = 5
_SECONDS_PER_PERMUTING_JOB = 40
_MOST_JOBS = 64
_BYTES_READ_PER_SECOND = 150e6


def scan_parts(survey: Survey, modality: str) -> list[Part]:
    kind = survey.settings.modalities[modality]
    assert isinstance(kind, ScanKind)
    scans = survey.scans[modality]
    sample = [survey.base / roles["path"] for roles in islice(scans.values(), 20)]
    size = median([path.stat().st_size for path in sample if os.access(path, os.F_OK)] or [0])
    return _hashed_parts(len(scans), kind.seconds_per_scan + size / _BYTES_READ_PER_SECOND)


def preprocess_parts(kind: ImageKind, scans: int) -> list[Part]:
    # These jobs also load the template and the registration library.
    return _hashed_parts(scans, kind.seconds_to_preprocess / 3)


def _hashed_parts(scans: int, seconds_each: float) -> list[Part]:
    """A power of two, so that the count seldom changes as a cohort grows."""
    return _parts(2 ** round(log2(max(1, scans * min(1, seconds_each / _SECONDS_PER_JOB)))))


def select_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    return _fold_parts(survey, task, _selecting_seconds(analysis))


def classify_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    return _fold_parts(survey, task, _classifying_seconds(analysis))


def permutation_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    count = survey.settings.validation.permutations
    each = _study_seconds(
        survey, task, _selecting_seconds(analysis) + _classifying_seconds(analysis)
    )
    return _parts(min(count, ceil(count * each / _SECONDS_PER_PERMUTING_JOB)))


def _selecting_seconds(analysis: Analysis) -> float:
    return sum(selector.size * selector.seconds_per_fit for selector in analysis.method.selectors)


def _classifying_seconds(analysis: Analysis) -> float:
    return len(analysis.method.selector_points) * sum(
        len(classifier.candidates(analysis.modalities)) * classifier.seconds_per_fit
        for classifier in analysis.method.classifiers
    )


def _fold_parts(survey: Survey, task: str, seconds_per_training_set: float) -> list[Part]:
    seconds = _study_seconds(survey, task, seconds_per_training_set)
    return _parts(max(1, min(survey.outer_folds[task], ceil(seconds / _SECONDS_PER_JOB))))


def _study_seconds(survey: Survey, task: str, seconds_per_training_set: float) -> float:
    validation, classes = survey.settings.validation, len(survey.settings.tasks[task].groups)
    training_sets = survey.outer_folds[task] * (validation.inner_folds + 1)
    growth = max(1, len(survey.members[task]) / 100) ** 1.5
    return training_sets * (classes if classes > 2 else 1) * seconds_per_training_set * growth


def _parts(wanted: int) -> list[Part]:
    total = min(wanted, _MOST_JOBS)
    return [Part(number, total) for number in range(1, total + 1)]
