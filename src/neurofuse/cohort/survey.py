"""Everything that can be known about a cohort before computing, and all that is wrong with it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from neurofuse.atlas import AtlasChoice, atlas_paths, load_atlas
from neurofuse.atlas.spaces import template_note
from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.designs import design_problems, given_folds
from neurofuse.cohort.leaks import refuse_label_columns
from neurofuse.cohort.patterns import Folders
from neurofuse.cohort.people import Participant, People, read_people
from neurofuse.cohort.scans import Roles, entities_of, find_scans, located, owner, shared_roles
from neurofuse.cohort.table_rows import matched_rows
from neurofuse.cohort.variables import Variables, coding_of, facts_of, refuse_gaps, variables_of
from neurofuse.config.participants import PeopleSource
from neurofuse.config.study import Cohort, Study
from neurofuse.config.validation import OwnSplits
from neurofuse.data import Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind, ScanKind
from neurofuse.features.image import ImageKind
from neurofuse.io.cells import spelling_key


@dataclass
class Survey:
    name: str
    settings: Cohort
    base: Path
    source: PeopleSource
    people: People
    scans: dict[str, Mapping[str, Roles]] = field(default_factory=dict)
    """By modality and scan key, for the kinds with a file per participant."""
    rows: dict[str, Mapping[str, int]] = field(default_factory=dict)
    """By modality and id, for the kinds with one file."""
    present: dict[str, set[str]] = field(default_factory=dict)
    """By modality, the ids that have a file or a row."""
    notes: dict[str, list[str]] = field(default_factory=dict)
    """By modality, what a reader of the results should know."""
    members: dict[str, list[Participant]] = field(default_factory=dict)
    """By task, those with one of its labels and the modalities that it needs."""
    outer_folds: dict[str, int] = field(default_factory=dict)
    """By task, how many there will be if no scan fails, counting each repeat's."""
    variables: dict[str, Variables] = field(default_factory=lambda: defaultdict(dict))
    """The participants' columns under each key of the config that names some."""
    facts: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    """The participants' columns that a modality needs, by modality, id and role."""

    atlases: dict[str, AtlasChoice] = field(default_factory=dict)
    """By modality, for a pool: its first cohort's."""

    @cached_property
    def ids(self) -> list[str]:
        return [person.id for person in self.people.included]

    @cached_property
    def figures(self) -> dict[str, tuple[str, str]]:
        """The confounds and covariates that are quality figures: their modality and column."""
        cohort = self.settings
        parts = {name: name.rpartition(".")[::2] for name in cohort.confounds + cohort.covariates}
        return {
            name: (modality, column)
            for name, (modality, column) in parts.items()
            if modality in cohort.modalities and not self.people.table.has(name)
        }

    def atlas(self, modality: str) -> AtlasChoice:
        own = getattr(self.settings.all_kinds[modality], "atlas", None)
        return self.atlases.get(modality) or own or self.settings.atlas

    def input_files(self) -> list[Path]:
        cohort, base = self.settings, self.base
        design = cohort.validation.design
        splits = [base / design.splits] if isinstance(design, OwnSplits) else []
        if not (table := cohort.participants):
            return splits
        roles = [shared_roles(kind, base) for kind in cohort.modalities.values()]
        roles += [files for scans in self.scans.values() for files in scans.values()]
        paths = [table.path, *(t.path for t in table.join)]
        paths += [p for own in roles for p in own.values()]
        atlases = [path for m in cohort.modalities for path in atlas_paths(self.atlas(m), base)]
        return [*(base / path for path in paths), *atlases, *splits]

    def look_at_files(self, problems: list[str]) -> None:
        cohort, folders = self.settings, Folders(self.base)
        for modality, kind in cohort.all_kinds.items():
            key = f"cohorts.{self.name}.{'modalities.' * (modality in cohort.modalities)}{modality}"
            if self.ids and (columns := kind.participant_columns()):
                with collecting(problems, key):
                    self.facts[modality] = facts_of(self.people, columns)
            if isinstance(kind, CohortKind):
                with collecting(problems, key):
                    self._look_at_rows(modality, kind)
            elif isinstance(kind, ScanKind):
                with collecting(problems, key):
                    self.scans[modality] = (
                        find_scans(kind, self.people, folders) if self.ids else {}
                    )
                    self.present[modality] = set(map(owner, self.scans[modality]))
                self._check_atlas(modality, kind, problems, key)

    def look_at_tasks(self, problems: list[str], small_classes: list[str]) -> None:
        where = f"cohorts.{self.name}"
        for key in ("confounds", "covariates", "demographics", "subgroups") if self.ids else ():
            with collecting(problems, f"{where}.{key}"):
                self.variables[key] = self._variables_under(key)
        if any(self.people.labels):
            for task in self.settings.tasks:
                with collecting(problems, key := f"{where}.tasks.{task}"):
                    small_classes += [f"{key}: {problem}" for problem in self._enrol(task)]
        elif self.settings.tasks and self.ids and not any(".participants: " in p for p in problems):
            problems.append(
                f"{where}.participants.label: name the column that holds the diagnosis."
            )

    def _variables_under(self, key: str) -> Variables:
        columns = getattr(self.settings, key)
        if key == "demographics" and not columns:
            return self.variables["covariates"] | self.variables["confounds"]
        if key in ("confounds", "covariates"):
            if spelling_key(label := self._label_column) in map(spelling_key, columns):
                raise UserError(f"'{label}' is the label, which cannot be a {key[:-1]}.")
            columns = [name for name in columns if name not in self.figures]
        return variables_of(self.people, columns)

    def _look_at_rows(self, modality: str, kind: CohortKind) -> None:
        rows, row_of = matched_rows(kind, self.people, self.base, preview=True)
        self.rows[modality], self.present[modality] = row_of, set(row_of)
        if rows.block and row_of:
            own = rows.block.rows(np.array(list(row_of.values())))
            self.present[modality] = set(np.array(list(row_of))[own.present].tolist())
            self._refuse_leaks(modality, own, list(row_of))

    def _refuse_leaks(self, modality: str, block: Block, ids: list[str]) -> None:
        """Among all labels, and among each task's classes, where a finer code gives it away too."""
        cohort, labels = self.settings, self.people.labels
        groupings = [{label: n for n, label in enumerate(sorted(labels)) if label}]
        for name, task in cohort.tasks.items():
            with suppress(UserError):  # The task's own check reports that.
                used = modality in cohort.task_modalities(name)
                groupings += [task_classes(task, labels)[1]] if used else []
        label_of = {person.id: person.label for person in self.people.included}
        for class_of in groupings:
            classes = np.array([class_of.get(label_of[id_], -1) for id_ in ids])
            refuse_label_columns(
                block.rows(classes >= 0), classes[classes >= 0], self._label_column
            )

    @property
    def _label_column(self) -> str:
        return (self.settings.participants and self.settings.participants.label) or ""

    def _check_atlas(self, modality: str, kind: ScanKind, problems: list[str], key: str) -> None:
        atlas = None
        with collecting(problems, key if kind.atlas else "atlas"):
            atlas = load_atlas(self.atlas(modality), self.base)
        if atlas is None:
            return
        with collecting(problems, key):
            kind.check(located(shared_roles(kind, self.base), self.base), atlas)
        if isinstance(kind, ImageKind) and (scans := self.scans.get(modality)):
            named = entities_of(next(iter(scans.values()))["path"]).get("space", "mni")
            space = named if kind.template == "mni" else kind.template
            self.notes[modality] = list(filter(None, [template_note(atlas, space)]))

    def _enrol(self, task: str) -> list[str]:
        """Find the task's members, and say which classes are too small."""
        cohort = self.settings
        classes, class_of = task_classes(cohort.tasks[task], self.people.labels)
        needed = [self.present[m] for m in cohort.task_modalities(task) if m in self.present]
        enough = any if cohort.missing_modalities == "keep" and needed else all
        self.members[task] = members = [
            person
            for person in self.people.included
            if person.label in class_of and enough(person.id in ids for ids in needed)
        ]
        ids, validation = [person.id for person in members], cohort.validation
        refuse_gaps(self.variables["confounds"], ids)
        coding_of(self.variables["confounds"] | self.variables["covariates"], ids)
        homeless = [person.id for person in members if not person.site]
        if homeless and cohort.has_sites and cohort.needing_sites:
            raise UserError(
                f"{cohort.needing_sites[0]} needs the site of {listing(homeless)}. "
                "Fill it in, or exclude them."
            )
        labels = np.array([class_of[person.label] for person in members], int)
        persons = np.array([person.person for person in members])
        design = validation.design if cohort.has_sites or not cohort.needing_sites else "folds"
        given = given_folds(design, members, self.base)
        drawn = validation.folds * validation.repeats
        self.outer_folds[task] = drawn if given is None else int((given.max(axis=1) + 1).sum())
        return design_problems(labels, persons, classes, validation, given)


def start_survey(name: str, study: Study, base: Path, problems: list[str]) -> Survey:
    cohort, source, found = study.cohorts[name], study.people_of(name), list[str]()
    people = read_people(source, base, found)
    if not cohort.pool:  # A pool's problems are those of its cohorts, which report them.
        problems += [f"cohorts.{name}.participants: {problem}" for problem in found]
    return Survey(name, cohort, base, source, people)
