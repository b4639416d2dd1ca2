"""From config files to a Study, with every problem listed at once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from neurofuse.config.study import PARTICIPANT_COLUMNS, SITE, Cohort, Study
from neurofuse.config.yaml_file import merged, read_yaml
from neurofuse.data import ABSENCE, COVARIATES
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.features.base import Kind

Location = tuple[str | int, ...]
_MOST_ROUNDS = 100


def load_study(
    files: Sequence[Path], overrides: Mapping[str, Any], problems: list[str]
) -> Study | None:
    """The study, less whatever is wrong in it, so that the rest can still be checked.

    The result may be run only if `problems` stays empty.
    """
    given = reduce(merged, [*map(read_yaml, files), dict(overrides)])
    found: list[str] = []
    if study := _valid_part(deepcopy(given), found):
        _link_cohorts(study, given["cohorts"], found)
    problems += [f"{files[0].name}: {problem}" for problem in found]
    return study


def _link_cohorts(study: Study, given: Mapping[str, Any], problems: list[str]) -> None:
    """Give each pool its modalities, and check the names by which sections refer to each other."""
    for name, cohort in list(study.cohorts.items()):
        if cohort.pool:
            del study.cohorts[name]
            with collecting(problems, f"cohorts.{name}.pool"):
                shared = _pooled_modalities(cohort.pool, study, given)
                study.cohorts[name] = cohort.model_copy(update={"modalities": shared})
        if own := study.cohorts.get(name):
            declared = list(given[name].get("modalities") or own.modalities)
            problems += [f"cohorts.{name}.{found}" for found in _cross_references(own, declared)]
    problems += _repeats("cohorts", study.cohorts)


def _repeats(key: str, names: Iterable[str]) -> list[str]:
    """Folders that differ only in case are one folder on macOS and Windows."""
    return [
        f"{key}: '{name}' appears {count} times. Give each its own name."
        for name, count in Counter(name.casefold() for name in names).items()
        if count > 1
    ]


def _pooled_modalities(
    pool: Sequence[str], study: Study, declared: Mapping[str, Any]
) -> dict[str, Kind]:
    """Those that all its cohorts have, with the first one's settings."""
    plain = [
        name for name, keys in declared.items() if not (isinstance(keys, dict) and "pool" in keys)
    ]
    for name in (name for name in pool if name not in plain):
        raise UserError(f"'{name}' is no cohort with files of its own. {suggestion(name, plain)}")
    if len(set(pool)) < len(pool):
        raise UserError("names a cohort twice.")
    if not set(pool) <= set(study.cohorts):
        raise UserError  # That cohort's own problems have been reported.
    first, *others = (study.cohorts[name] for name in pool)
    shared = {
        m: kind for m, kind in first.modalities.items() if all(m in o.modalities for o in others)
    }
    if not shared:
        raise UserError("its cohorts share no modality. Give the same one the same name in each.")
    return shared


def _valid_part(given: dict[str, Any], problems: list[str]) -> Study | None:
    """Report and remove the faulty entries until what is left is valid."""
    removed: list[Location] = []
    for _ in range(_MOST_ROUNDS):
        try:
            return Study.model_validate(given)
        except ValidationError as error:
            errors = error.errors()
        faulty: dict[Location, None] = {}
        for details in errors:
            location = _location(details)
            path = _existing_path(given, location)
            follows_removal = details["type"] in {"missing", "too_short", "incomplete"} and any(
                gone[: len(path)] == path for gone in removed
            )
            if not follows_removal and (path not in faulty or details["type"] == "missing"):
                shown = location if details["type"] == "missing" else path
                problems.append(f"{_dotted(shown)}: {_message(details)}")
            faulty[path] = None
        if () in faulty:
            break
        # Deepest and last first, so that one removal does not shift the next.
        for path in sorted(faulty, key=lambda p: [(isinstance(k, str), k) for k in p])[::-1]:
            parent: Any = reduce(getitem, path[:-1], given)  # type: ignore[arg-type]
            del parent[path[-1]]
        removed += faulty
    return None


def _location(details: ErrorDetails) -> Location:
    unknown = (details["ctx"]["key"],) if details["type"] == "unknown_key" else ()
    return tuple(part for part in details["loc"] + unknown if str(part).strip())


def _existing_path(given: Any, location: Location) -> Location:
    """The part of a location that the user wrote. Pydantic adds names of its own."""
    path = []
    for key in location:
        in_list = isinstance(given, list) and isinstance(key, int) and key < len(given)
        if in_list or (isinstance(given, dict) and key in given):
            path.append(key)
            given = given[key]
    return tuple(path)


def _dotted(location: Location) -> str:
    return ".".join(part for part in location if isinstance(part, str))


def _message(details: ErrorDetails) -> str:
    kind, message, value = details["type"], details["msg"], details["input"]
    if kind == "missing":
        return "this key is required. Add it."
    if kind == "too_short":
        least = details["ctx"]["min_length"]
        return "is empty. Add at least one entry." if least == 1 else f"needs {least} entries."
    if kind == "too_long":
        return f"may have at most {details['ctx']['max_length']} entries."
    if kind in {"value_error", "unknown_key", "incomplete"}:
        return message.removeprefix("Value error, ")
    if kind in {"model_type", "dict_type"}:
        message = "Input should be keys with values"
    shown = "empty" if value is None else f"{value!r:.60}"
    return f"{message.removeprefix('Input ')}, not {shown}."


def _cross_references(cohort: Cohort, declared: Sequence[str]) -> list[str]:
    """Names that must be defined elsewhere in the cohort, or only once."""
    named = {f"tasks.{name}.modalities": task.modalities for name, task in cohort.tasks.items()}
    subsets = [s for entry in cohort.methods for s in entry.subsets or () if isinstance(s, tuple)]
    named["methods.subsets"] = sum(subsets, ())
    problems = [
        f"{key}: unknown modality '{modality}'. {suggestion(modality, declared)}"
        for key, modalities in named.items()
        for modality in modalities or ()
        if modality not in declared
    ]
    problems += [
        f"modalities: '{name}' is taken by neurofuse's own tables. Choose another name."
        for name in declared
        if name in (*PARTICIPANT_COLUMNS, SITE, ABSENCE, COVARIATES)
    ]
    problems += [
        f"{key}: this needs sites. Name their column as participants.site, or use a `pool`."
        for key in cohort.needing_sites
        if not cohort.has_sites
    ]
    problems += _repeats("methods", [entry.title for entry in cohort.methods])
    problems += _repeats("modalities", declared) + _repeats("tasks", cohort.tasks)
    used = {task: set(cohort.task_modalities(task)) for task in cohort.tasks}
    problems += [
        f"methods.subsets: no task has all of {listing(subset)}. Change the subset or a task."
        for subset in subsets
        if used and set(subset) <= set(cohort.modalities)
        if not any(set(subset) <= own for own in used.values())
    ]
    for task, modalities in used.items():
        if len({cohort.modalities[modality].unit_norm for modality in modalities}) > 1:
            problems.append(
                f"tasks.{task}: only some of its modalities have unit_norm, which would shrink "
                "them to nothing beside the rest. Set it on all or on none."
            )
        with collecting(problems, "methods"):
            cohort.analyses(task)
    return problems
