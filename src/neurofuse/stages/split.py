"""Stage `splits`: a task's people, their features and their folds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.designs import design_problems, given_folds
from neurofuse.cohort.people import Participant, require_people
from neurofuse.cohort.variables import coding_of, encoded, variables_of
from neurofuse.config.participants import PeopleSource
from neurofuse.config.study import SITE, Task
from neurofuse.config.validation import Validation
from neurofuse.data import ABSENCE, COVARIATES, Array, Block, Dataset
from neurofuse.errors import UserError, collecting
from neurofuse.io.artifacts import write_tsv
from neurofuse.io.names import file_name
from neurofuse.splits import Folds
from neurofuse.stages.blocks import blocks_of, quality_variables
from neurofuse.stages.modality import read_modality
from neurofuse.stages.task import TaskData

_FATES = ("analysed", "missing", "failed", "excluded")


def run(
    base: Path,
    where: str,
    participants: PeopleSource,
    task: Task,
    modalities: list[str],
    validation: Validation,
    seed: int,
    keep: bool,
    harmonize: bool,
    confounds: list[str],
    covariates: list[str],
    figures: dict[str, tuple[str, str]],
    stored: list[Path],
    qc: Path,
    dataset: Path,
    splits: Path,
    classes: Path,
    people: Path,
) -> None:
    """`figures` holds the modality and column of each confound or covariate that is in `qc`."""
    cohort = require_people(participants, base)
    names, class_of = task_classes(task, cohort.labels)
    listed = [person for person in cohort.everyone if person.label in class_of]
    loaded = dict(zip(modalities, map(read_modality, stored), strict=True))
    usable = (set.union if keep else set.intersection)(*(set(has) for has, _, _ in loaded.values()))
    failed = {id_ for _, _, ids in loaded.values() for id_ in ids}
    fate = {person.id: "excluded" if person.excluded else "missing" for person in listed}
    fate |= dict.fromkeys(failed, "failed") | dict.fromkeys(usable, "analysed")
    members = [person for person in listed if fate[person.id] == "analysed"]
    ids, labels = [p.id for p in members], np.array([class_of[p.label] for p in members], int)
    persons = np.unique([person.person for person in members], return_inverse=True)[1]
    problems: list[str] = []
    with collecting(problems, where):
        given = given_folds(validation.design, members, base)
        if small := design_problems(labels, persons, names, validation, given):
            raise UserError(*(f"{p} participants.tsv says who was lost." for p in small))
        named = dict.fromkeys([*confounds, *covariates])
        variables = variables_of(cohort, [name for name in named if name not in figures])
        tables = {
            name: (qc / file_name(m, ".tsv"), column) for name, (m, column) in figures.items()
        }
        variables |= quality_variables(tables)
        coding = coding_of(dict(sorted(variables.items())), ids)
    if problems:
        raise UserError(*problems)

    removed = {name: levels for name, levels in coding.items() if name in confounds}
    blocks = blocks_of(members, loaded, encoded(variables, removed, ids).values, harmonize)
    absent = np.array([~np.isin(ids, has) for has, _, _ in loaded.values()]).T
    if keep:
        blocks[ABSENCE] = Block(absent.astype(float), np.array(modalities))
    if sites := sorted({person.site for person in members} - {""}):
        variables[SITE], coding[SITE] = {person.id: person.site for person in members}, sites
    blocks[COVARIATES] = encoded(variables, coding, ids)
    data = TaskData(
        Dataset(np.array(ids), persons, labels, names, blocks),
        [person.label for person in members],
        [person.site for person in members],
        Folds(**validation.model_dump(include=set(Folds.model_fields))),
        seed,
        given,
        removed,
    )
    data.write(dataset)
    _write_splits(splits, data)
    rows = ((p.id, p.person, p.site, names[class_of[p.label]]) for p in members)
    write_tsv(people, ["participant_id", "person", "site", "class"], rows)
    _write_classes(classes, data.dataset, listed, class_of, fate, absent.max(axis=1))


def _write_splits(path: Path, data: TaskData) -> None:
    fold_of = {(s.repeat, row): s.fold for s in data.splits for row in s.test.tolist()}
    rows = (
        (id_, repeat, fold_of.get((repeat, row)))
        for repeat in range(1, data.splits[-1].repeat + 1)
        for row, id_ in enumerate(data.dataset.ids.tolist())
    )
    write_tsv(path, ["participant_id", "repeat", "fold"], rows)


def _write_classes(
    path: Path,
    data: Dataset,
    listed: Sequence[Participant],
    class_of: Mapping[str, int],
    fate: Mapping[str, str],
    incomplete: Array,
) -> None:
    counts, rows = Counter((class_of[person.label], fate[person.id]) for person in listed), []
    for index, name in enumerate(data.classes):
        own, by_fate = data.labels == index, [counts[index, each] for each in _FATES]
        rows.append(
            [name, sum(by_fate), *by_fate, len(set(data.persons[own])), incomplete[own].sum()]
        )
    write_tsv(path, ["class", "listed", *_FATES, "persons", "incomplete"], rows)
