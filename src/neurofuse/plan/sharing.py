"""How long a piece of work takes, and how many jobs share it. No result depends on either."""

import os
from itertools import islice
from math import ceil, log2, sqrt
from pathlib import Path
from statistics import median

from neurofuse.cohort.survey import Survey
from neurofuse.config.methods import Analysis
from neurofuse.features.base import ScanKind
from neurofuse.features.image import ImageKind
from neurofuse.stages.parts import Part

# In a process of its own, as on a cluster, a job takes up to a second to start.
_SECONDS_PER_JOB = 5
_SECONDS_PER_PERMUTING_JOB = 40
_MOST_JOBS = 64
_BYTES_READ_PER_SECOND = 150e6


def scan_parts(survey: Survey, modality: str) -> list[Part]:
    return _hashed_parts(len(survey.scans[modality]), seconds_per_scan(survey, modality))


def preprocess_parts(kind: ImageKind, scans: int) -> list[Part]:
    # These jobs also load the template and the registration library.
    return _hashed_parts(scans, kind.seconds_to_preprocess / 3)


def select_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    return _parts(survey.outer_folds[task], _worthwhile(selecting_seconds(survey, task, analysis)))


def classify_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    seconds = classifying_seconds(survey, task, analysis)
    return _parts(survey.outer_folds[task], _worthwhile(seconds))


def permutation_parts(survey: Survey, task: str, analysis: Analysis) -> list[Part]:
    count = survey.settings.validation.permutations
    each = selecting_seconds(survey, task, analysis) + classifying_seconds(survey, task, analysis)
    return _parts(count, _worthwhile(count * each, _SECONDS_PER_PERMUTING_JOB)) if count else []


def sample_of_scans(survey: Survey, modality: str) -> list[Path]:
    paths = (survey.base / roles["path"] for roles in islice(survey.scans[modality].values(), 20))
    return [path for path in paths if os.access(path, os.F_OK)]


def seconds_per_scan(survey: Survey, modality: str) -> float:
    kind = survey.settings.modalities[modality]
    assert isinstance(kind, ScanKind)
    size = median([path.stat().st_size for path in sample_of_scans(survey, modality)] or [0])
    return kind.seconds_per_scan + size / _BYTES_READ_PER_SECOND


def selecting_seconds(survey: Survey, task: str, analysis: Analysis) -> float:
    selectors = analysis.method.selectors
    return _fits(survey, task) * sum(each.size * each.seconds_per_fit for each in selectors)


def classifying_seconds(survey: Survey, task: str, analysis: Analysis) -> float:
    per_selection = sum(
        len(classifier.candidates(analysis.modalities)) * classifier.seconds_per_fit
        for classifier in analysis.method.classifiers
    )
    return _fits(survey, task) * len(analysis.method.selector_points) * per_selection


def _fits(survey: Survey, task: str) -> float:
    """One grid point in all folds, counted in fits on 100 people."""
    validation, classes = survey.settings.validation, len(survey.settings.tasks[task].groups)
    training_sets = survey.outer_folds[task] * (validation.inner_folds + 1)
    growth = max(1, len(survey.members[task]) / 100) ** 1.5
    return training_sets * (classes if classes > 2 else 1) * growth


def _worthwhile(seconds: float, shortest: float = _SECONDS_PER_JOB) -> float:
    """Jobs grow in length as well as in number, since on a cluster each one plans the study."""
    return min(seconds / shortest, 2 * sqrt(seconds / shortest))


def _hashed_parts(scans: int, seconds_each: float) -> list[Part]:
    """A power of two, so that the count seldom changes as a cohort grows."""
    wanted = max(1, min(scans, _worthwhile(scans * seconds_each)))
    return _parts(_MOST_JOBS, 2 ** round(log2(wanted)))


def _parts(most: int, wanted: float) -> list[Part]:
    total = max(1, min(ceil(wanted), most, _MOST_JOBS))
    return [Part(number, total) for number in range(1, total + 1)]
