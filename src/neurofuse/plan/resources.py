"""The memory and time that each rule's jobs ask of a scheduler. No result depends on them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from math import ceil, prod
from pathlib import Path
from typing import Any, NamedTuple

from neurofuse.atlas import atlas_paths
from neurofuse.cohort.survey import Survey
from neurofuse.config.methods import Analysis
from neurofuse.features.base import CohortKind
from neurofuse.features.image import ImageKind
from neurofuse.io.fingerprints import size_of
from neurofuse.io.names import name_of
from neurofuse.plan import sharing
from neurofuse.plan.study import PoolSurvey
from neurofuse.stages.parts import WHOLE, Part

_PYTHON_MB = 350  # with the libraries, while Numba compiles
_MEMORY_MARGIN, _TIME_MARGIN = 1.5, 5
_LEAST_MINUTES, _MOST_MINUTES = 10, 12 * 60
# All of a rule's jobs together may take this much of the machine that submits.
_TRIVIAL_SECONDS, _TRIVIAL_MB = 20, 250
_READ_SCANS = ("preprocess_scans", "extract_scans", "write_derivatives")
_ALWAYS_SENT = (*_READ_SCANS, "classify_folds", "permute_labels")
# Guesses at the width of a cohort's file, which would take too long to read.
_BYTES_PER_BIM_LINE, _VALUES_PER_BYTE = 20, {".gz": 4, ".bcf": 4}
_CHOSEN_SNPS, _CHOOSING_KEYS = 10_000, ("snps", "snps_file", "genes", "genes_file")
# Matrices of people by people for each modality, where a plug-in holds more than two.
_SQUARES = {"asmfs": 3, "mfcc": 3, "setmfs": 13}
_FORESTS = frozenset({"mfcc", "rf"})


class Need(NamedTuple):
    """Beyond what it takes to start a job."""

    megabytes: float
    seconds: float


class Needs:
    """What a study's jobs need. `wildcards` are a job's, as Snakemake gives them."""

    def __init__(self, cohorts: Mapping[str, Survey]) -> None:
        self._cohorts = {name: _CohortNeeds(survey) for name, survey in cohorts.items()}
        # On a node, two Snakemake processes wait beside the job, each with the study's plan.
        self._waiting_mb = 2 * sum((own.plan_mb for own in self._cohorts.values()), 150.0)

    def mem_mb(self, rule: str, wildcards: Any, attempt: int) -> int:
        own = _MEMORY_MARGIN * (_PYTHON_MB + self.of(rule, wildcards).megabytes)
        return 100 * ceil((own + self._waiting_mb) / 100) * 2 ** (attempt - 1)

    def runtime(self, rule: str, wildcards: Any, attempt: int) -> int:
        """In minutes. It is capped, since a scheduler refuses a job that asks for too long."""
        minutes = _LEAST_MINUTES + int(_TIME_MARGIN * self.of(rule, wildcards).seconds / 60)
        return min(minutes, _MOST_MINUTES) * 2 ** (attempt - 1)

    def of(self, rule: str, wildcards: Any) -> Need:
        names = {key: name_of(value) for key, value in wildcards.items()}
        if "cohort" not in names:
            return Need(0, 0)
        parts = Part.parse(names.pop("part", WHOLE)).total
        whole = self._cohorts[names.pop("cohort")].of(rule, **names)
        return Need(whole.megabytes, whole.seconds / parts)

    def is_trivial(self, rule: str, wildcard_names: Iterable[str]) -> bool:
        """Whether to run its jobs on the submitting machine, which is quicker than queueing."""
        if rule in _ALWAYS_SENT:
            return False
        keys = set(wildcard_names)
        needs = [
            own.of(rule, **names) for own in self._cohorts.values() for names in own.each(keys)
        ]
        return sum(need.seconds for need in needs) <= _TRIVIAL_SECONDS and all(
            need.megabytes <= _TRIVIAL_MB for need in needs
        )


class _CohortNeeds:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._cohort = survey, survey.settings
        self._people = len(survey.ids)
        self._analyses = cache(self._cohort.analyses)
        self._width, self._largest_scan = cache(self._count_features), cache(self._measure_scans)
        self.of = cache(self._estimate)

    @property
    def plan_mb(self) -> float:
        tables = [m for m, kind in self._cohort.modalities.items() if kind.kind == "table"]
        scans = sum(map(len, self._survey.scans.values()))
        return (3e3 * (self._people + scans) + 100 * self._cells(tables)) / 1e6

    def each(self, keys: set[str]) -> Iterator[dict[str, str]]:
        """The names that a rule with these wildcards may be given."""
        if "modality" in keys:
            yield from ({"modality": modality} for modality in self._cohort.modalities)
        elif "method" in keys:
            for task in self._survey.outer_folds:
                yield from ({"task": task, "method": method} for method in self._analyses(task))
        elif "task" in keys:
            yield from ({"task": task} for task in self._survey.outer_folds)
        elif "cohort" in keys:
            yield {}

    def _estimate(self, rule: str, modality: str = "", task: str = "", method: str = "") -> Need:
        """For all parts of a job together. A rule that is not named passes over its data."""
        if rule in _READ_SCANS:
            return self._reading(rule, modality)
        if modality:
            # Text takes far more room than numbers do.
            cells = self._cells([modality])
            each = 4 if self._is_genetic(modality) else 200
            return Need(each * cells / 1e6, each * cells / 5e7)
        if method:
            return self._fitting(rule, task, self._analyses(task)[method])
        if task:
            outer, inner = self._survey.outer_folds[task], self._cohort.validation.inner_folds
            passes = outer * (inner + 1) if rule == "scale_folds" else 10
            megabytes = self._data_mb(task, self._cohort.task_modalities(task))
            return Need(megabytes, 1 + passes * megabytes / 1000)
        tasks = self._survey.outer_folds
        rows = sum(self._predictions(task) * len(self._analyses(task)) for task in tasks)
        if rule in ("evaluate_cohort", "write_report"):
            megabytes = self._data_mb("", self._cohort.modalities)
            return Need(megabytes + rows / 2e3, 10 * len(tasks) + rows / 2e3)
        return Need(self._people / 200, self._people / 5e3)

    def _reading(self, rule: str, modality: str) -> Need:
        survey, kind = self._survey, self._cohort.all_kinds[modality]
        scans, (voxels, volumes) = len(survey.scans.get(modality, ())), self._largest_scan(modality)
        is_raw = isinstance(kind, ImageKind) and kind.is_native
        if rule == "extract_scans":
            # Volumes are read one at a time, and raw scans are in template space by now.
            megabytes = 60 * (4e6 if is_raw else voxels) / 1e6 + 16 * self._cells([modality]) / 1e6
            return Need(megabytes, scans * sharing.seconds_per_scan(survey, modality))
        seconds = kind.seconds_to_preprocess if isinstance(kind, ImageKind) else 0
        megabytes = 300 + 10 * voxels * volumes / 1e6
        return Need(megabytes, scans * (seconds + voxels * volumes / 1e7))

    def _fitting(self, rule: str, task: str, analysis: Analysis) -> Need:
        survey, data_mb = self._survey, self._data_mb(task, analysis.modalities)
        if rule in ("tabulate_method", "freeze_model"):
            return Need(data_mb + self._predictions(task) / 1e3, data_mb / 100)
        width = sum(map(self._width, analysis.modalities))
        # The plug-ins' own figures are for a few hundred features.
        wide, folds = max(1, width / 1000), max(1, survey.outer_folds[task])
        people, parts = len(survey.members[task]), analysis.entry.parts
        cubic = max(1, people / 500) ** 1.5 if "setmfs" in parts else 1
        select = wide * cubic * sharing.selecting_seconds(survey, task, analysis)
        classify = sharing.classifying_seconds(survey, task, analysis)
        seconds = {
            "select_folds": select,
            "classify_folds": classify,
            "explore_grid": classify * analysis.is_explored,
            "permute_labels": (select + classify) * self._cohort.validation.permutations,
        }.get(rule, (select + classify) / folds)
        squares = 2 + len(analysis.modalities) * max(_SQUARES.get(part, 2) for part in parts)
        trees_mb = 0 if _FORESTS.isdisjoint(parts) else people * 0.08
        return Need(data_mb + trees_mb + squares * 8 * people**2 / 1e6, seconds)

    def _predictions(self, task: str) -> int:
        return len(self._survey.members[task]) * self._cohort.validation.repeats

    def _data_mb(self, task: str, modalities: Iterable[str]) -> float:
        """With the copies that folds and scaling make. Allele counts take a byte each."""
        people = len(self._survey.members.get(task, ())) or self._people
        each = sum(self._width(m) * (4 if self._is_genetic(m) else 48) for m in modalities)
        return people * each / 1e6

    def _cells(self, modalities: Iterable[str]) -> float:
        return self._people * sum(map(self._width, modalities))

    def _is_genetic(self, modality: str) -> bool:
        return getattr(self._cohort.modalities.get(modality), "kind", None) == "genotypes"

    def _count_features(self, modality: str) -> float:
        survey = self._survey.sources[0] if isinstance(self._survey, PoolSurvey) else self._survey
        if (kind := survey.settings.modalities.get(modality)) is None:
            return 10  # a baseline's covariates
        if not isinstance(kind, CohortKind):
            labels = atlas_paths(survey.atlas(modality), survey.base)[1]
            return labels.read_bytes().count(b"\n") if labels.is_file() else 100
        path = survey.base / kind.path
        if legend := [
            file for file in (path, *kind.companions(path).values()) if file.suffix == ".bim"
        ]:
            width = _bytes(legend[0]) / _BYTES_PER_BIM_LINE
        else:
            values = _bytes(path) * _VALUES_PER_BYTE.get(path.suffix, 0.2)
            width = values / max(1, len(survey.rows.get(modality, ())))
        chooses = any(getattr(kind, key, None) for key in _CHOOSING_KEYS)
        return min(width, _CHOSEN_SNPS) if chooses else width

    def _measure_scans(self, modality: str) -> tuple[int, int]:
        """Voxels and volumes of the largest in a sample."""
        from neurofuse.io.images import open_image

        sample = sharing.sample_of_scans(self._survey, modality)
        if not sample:
            return 0, 1
        largest = max(sample, key=_bytes)
        with suppress(ValueError, OSError):  # DICOM, a table, or a fault that the job will report
            image = open_image(largest)
            return prod(image.grid.shape), image.n_volumes
        return _bytes(largest) // 2, 1


def _bytes(path: Path) -> int:
    with suppress(OSError):
        return size_of(path)
    return 0
