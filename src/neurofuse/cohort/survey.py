"""Everything that can be known about a cohort before computing, and all that is wrong with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from neurofuse.atlas import atlas_paths, load_atlas
from neurofuse.cohort.ids import refuse_near_misses
from neurofuse.cohort.people import Participant, read_people, task_classes
from neurofuse.cohort.scans import Roles, find_scans, located, shared_roles
from neurofuse.cohort.variables import read_facts, read_variables
from neurofuse.config.study import Cohort
from neurofuse.data import Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind, ScanKind
from neurofuse.io.cells import spelling_key
from neurofuse.splits import class_size_problems


@dataclass
class Survey:
    settings: Cohort
    base: Path
    people: Sequence[Participant]
    scans: dict[str, Mapping[str, Roles]] = field(default_factory=dict)
    """By modality and id, for the kinds with a file per participant."""
    present: dict[str, set[str]] = field(default_factory=dict)
    """By modality, the ids that have a file or a row."""
    members: dict[str, list[Participant]] = field(default_factory=dict)
    """By task, those with one of its labels and all of its modalities."""
    variables: dict[str, dict[str, float | str]] = field(default_factory=dict)
    """The `demographics`, by column and id."""
    facts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """The participants' columns that a modality needs, by modality, id and role."""

    @cached_property
    def ids(self) -> list[str]:
        return [person.id for person in self.people if not person.excluded]

    def enrol(self, task: str) -> list[str]:
        """Find the task's members, and say which classes are too small."""
        classes, class_of = task_classes(self.settings.tasks[task], {p.label for p in self.people})
        needed = [self.present[m] for m in self.settings.task_modalities(task) if m in self.present]
        self.members[task] = members = [
            person
            for person in self.people
            if person.label in class_of and not person.excluded
            if all(person.id in ids for ids in needed)
        ]
        labels = np.array([class_of[person.label] for person in members], int)
        persons = np.array([person.person for person in members])
        return class_size_problems(labels, persons, classes, self.settings.validation)

    def input_files(self) -> list[Path]:
        cohort, base = self.settings, self.base
        roles = [shared_roles(kind, base) for kind in cohort.modalities.values()]
        roles += [files for scans in self.scans.values() for files in scans.values()]
        paths = [cohort.participants.path, *(path for files in roles for path in files.values())]
        return [*(base / path for path in paths), *atlas_paths(cohort.atlas, base)]


def survey_cohort(
    name: str, cohort: Cohort, base: Path, problems: list[str], small_classes: list[str]
) -> Survey:
    """Look at the tables and the folders. Classes that are too small stop only the tasks."""
    where = f"cohorts.{name}"
    found: list[str] = []
    survey = Survey(cohort, base, read_people(cohort.participants, base, found))
    problems += [f"{where}.participants: {problem}" for problem in found]
    if survey.people and cohort.demographics:
        with collecting(problems, f"{where}.demographics"):
            survey.variables = read_variables(cohort.participants, base, cohort.demographics)
    atlas = None
    with collecting(problems, "atlas"):
        atlas = load_atlas(cohort.atlas, base)
    for modality, kind in cohort.all_kinds.items():
        shared = located(shared_roles(kind, base), base)
        key = f"{where}.{'modalities.' * (modality in cohort.modalities)}{modality}"
        if survey.people and (columns := kind.participant_columns()):
            with collecting(problems, key):
                survey.facts[modality] = read_facts(cohort.participants, base, columns)
        if isinstance(kind, CohortKind):
            with collecting(problems, key):
                rows = kind.preview(shared, survey.ids)
                survey.present[modality] = _matching_ids(
                    survey, [*rows.ids, *rows.others], kind.path
                )
                if rows.block:
                    survey.present[modality] &= set(compress(rows.ids, rows.block.present))
                    _refuse_label_columns(survey, rows.ids, rows.block)
        elif isinstance(kind, ScanKind):
            with collecting(problems, key):
                survey.scans[modality] = find_scans(kind, survey.ids, base)
                survey.present[modality] = set(survey.scans[modality])
            with collecting(problems, key):
                if atlas:
                    kind.check(shared, atlas)
    if any(person.label for person in survey.people):
        for task in cohort.tasks:
            with collecting(problems, key := f"{where}.tasks.{task}"):
                small_classes += [f"{key}: {problem}" for problem in survey.enrol(task)]
    elif cohort.tasks and not found:
        problems.append(f"{where}.participants.label: name the column that holds the diagnosis.")
    return survey


def _matching_ids(survey: Survey, listed: Sequence[str], source: str) -> set[str]:
    matching = set(survey.ids) & set(listed)
    unclaimed = set(listed) - {person.id for person in survey.people}
    refuse_near_misses([id_ for id_ in survey.ids if id_ not in matching], unclaimed, source)
    if survey.ids and not matching:
        raise UserError(
            f"{source} matches nobody: it lists {listing(listed, 3) or 'no id'}, and the "
            f"participants table lists {listing(survey.ids, 3)}. Check `id`."
        )
    return matching


def _refuse_label_columns(survey: Survey, ids: Sequence[str], block: Block) -> None:
    """A feature that is the diagnosis, under any name or coding, would give a perfect score."""
    label_of = {person.id: person.label for person in survey.people}
    labels = np.array([label_of.get(id_, "") for id_ in ids])
    names, counts = np.unique(labels[labels != ""], return_counts=True)
    label_column = spelling_key(survey.settings.participants.label or "")
    leaking = np.array([spelling_key(name) == label_column for name in block.features])
    # With fewer people, a true feature could follow the label by chance.
    if np.count_nonzero(counts >= 10) >= 2:
        lows, highs = (
            np.array([extreme.reduce(block.values[labels == name]) for name in names])
            for extreme in (np.fmin, np.fmax)
        )
        seen = np.array([(~np.isnan(block.values[labels == name])).sum(0) for name in names])
        set_by_label = ~(lows < highs).any(axis=0) & (np.count_nonzero(seen >= 5, axis=0) >= 2)
        leaking |= set_by_label & (np.fmin.reduce(lows) < np.fmax.reduce(highs))
    if leaking.any():
        raise UserError(
            f"the column {listing(block.features[leaking])} is the label, or a copy of it. "
            "Leave it out with `drop`, or list the features under `columns`."
        )
