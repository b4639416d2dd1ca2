"""A study that has been checked and is ready to run."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neurofuse.cohort.pooling import look_at_pool
from neurofuse.cohort.survey import Survey, start_survey
from neurofuse.config.loading import load_study
from neurofuse.errors import UserError
from neurofuse.io.names import file_name
from neurofuse.plan.stages import needs_tasks

RELATIVE_TO = "relative_to"
"""A key for `--config`: where relative paths start, if the config is a copy in another folder."""


@dataclass
class PoolSurvey(Survey):
    sources: Sequence[Survey] = ()


@dataclass(frozen=True)
class CheckedStudy:
    base: Path
    """The config's folder, where relative paths start."""
    results: Path
    cohorts: Mapping[str, Survey]
    small_classes: Sequence[str]
    """Problems that stop the tasks, but not the features."""

    @property
    def folders(self) -> list[Path]:
        return [self.results / file_name(name) for name in self.cohorts]

    def scan_paths(self) -> Iterator[str]:
        for survey in self.cohorts.values():
            for scans in survey.scans.values():
                yield from (path for roles in scans.values() for path in roles.values())


def check_study(
    files: Sequence[Path], overrides: Mapping[str, Any] | None = None, targets: Iterable[str] = ()
) -> CheckedStudy:
    """Raise one UserError with every problem that stands in the way of these targets."""
    problems: list[str] = []
    study = survey_study(files, overrides or {}, problems)
    if problems or (study.small_classes and needs_tasks(targets)):
        raise UserError(*problems, *study.small_classes)
    return study


def survey_study(
    files: Sequence[Path], overrides: Mapping[str, Any], problems: list[str]
) -> CheckedStudy:
    """As much as can be known. It may be run only if `problems` stays empty."""
    small_classes: list[str] = []
    overrides = dict(overrides)
    base = Path(os.path.abspath(overrides.pop(RELATIVE_TO, files[0].parent)))  # noqa: PTH100
    if (study := load_study(files, overrides, problems)) is None:
        raise UserError(*problems)
    cohorts = {name: start_survey(name, study, base, problems) for name in study.cohorts}
    for name, survey in cohorts.items():
        if pool := survey.settings.pool:
            cohorts[name] = PoolSurvey(**vars(survey), sources=[cohorts[each] for each in pool])
    for survey in sorted(cohorts.values(), key=lambda survey: bool(survey.settings.pool)):
        if survey.settings.pool:
            look_at_pool(survey, cohorts, problems)
        else:
            survey.look_at_files(problems)
        survey.look_at_tasks(problems, small_classes)
    results = (base / study.results).resolve()
    inputs = [*files, *(path for survey in cohorts.values() for path in survey.input_files())]
    problems += _overlap_problems(results, inputs)
    return CheckedStudy(base, results, cohorts, small_classes)


def _overlap_problems(results: Path, inputs: Iterable[Path]) -> list[str]:
    """A job deletes its outputs first, so an input among the results could be lost."""
    folders = {f.resolve() for f in {path.parent for path in inputs}} if results.exists() else ()
    if inside := sorted(folder for folder in folders if folder.is_relative_to(results)):
        return [f"results: {results} holds input files, in {inside[0]}. Name a folder of its own."]
    existing = next(folder for folder in (results, *results.parents) if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return [f"results: cannot write to {existing}. Name a folder that you may write to."]
    return []
