"""Stage `splits`: a task's people, their features and their folds."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.people import require_people
from neurofuse.cohort.variables import confound_matrix, variables_of
from neurofuse.config.participants import PeopleSource
from neurofuse.config.study import Task
from neurofuse.data import ABSENCE, Block, Dataset
from neurofuse.errors import UserError
from neurofuse.io.artifacts import write_tsv
from neurofuse.splits import Folds, class_size_problems
from neurofuse.stages.modality import read_modality
from neurofuse.stages.task import TaskData


def run(
    base: Path,
    where: str,
    participants: PeopleSource,
    task: Task,
    modalities: list[str],
    folds: Folds,
    seed: int,
    keep: bool,
    confounds: list[str],
    stored: list[Path],
    dataset: Path,
    splits: Path,
    classes: Path,
) -> None:
    people = require_people(participants, base)
    names, class_of = task_classes(task, people.labels)
    listed = [person for person in people.everyone if person.label in class_of]
    loaded = dict(zip(modalities, map(read_modality, stored), strict=True))
    usable = (set.union if keep else set.intersection)(*(set(has) for has, _, _ in loaded.values()))
    failed = {id_ for _, _, ids in loaded.values() for id_ in ids}
    fate = {person.id: "excluded" if person.excluded else "missing" for person in listed}
    fate |= dict.fromkeys(failed, "failed") | dict.fromkeys(usable, "analysed")
    members = [person for person in listed if fate[person.id] == "analysed"]
    labels = np.array([class_of[person.label] for person in members], int)
    persons = np.unique([person.person for person in members], return_inverse=True)[1]
    if problems := class_size_problems(labels, persons, names, folds):
        raise UserError(*(f"{where}: {p} participants.tsv says who was lost." for p in problems))

    ids = np.array([person.id for person in members])
    absent = {modality: ~np.isin(ids, has) for modality, (has, _, _) in loaded.items()}
    blocks = {
        modality: block.rows_or_gaps(np.searchsorted(has, ids), absent[modality])
        for modality, (has, block, _) in loaded.items()
    }
    if confounds:
        shared = confound_matrix(variables_of(people, confounds), ids.tolist())
        for modality, block in blocks.items():
            own = [] if block.nuisance is None else [block.nuisance]
            blocks[modality] = replace(block, nuisance=np.hstack([*own, shared]))
    if keep:
        blocks[ABSENCE] = Block(np.array(list(absent.values()), float).T, np.array(modalities))
    data = TaskData(
        Dataset(ids, persons, labels, names, blocks),
        [p.label for p in members],
        [p.site for p in members],
        folds,
        seed,
    )
    data.write(dataset)
    tested = sorted((s.repeat, row, s.fold) for s in data.splits for row in s.test.tolist())
    rows = ((members[row].id, repeat, fold) for repeat, row, fold in tested)
    write_tsv(splits, ["participant_id", "repeat", "fold"], rows)

    fates = ["analysed", "missing", "failed", "excluded"]
    counts = Counter((class_of[person.label], fate[person.id]) for person in listed)
    by_class = [[counts[index, each] for each in fates] for index in range(len(names))]
    incomplete = np.any(list(absent.values()), axis=0)
    summary = [
        [
            name,
            sum(row),
            *row,
            len(set(persons[labels == index])),
            incomplete[labels == index].sum(),
        ]
        for index, (name, row) in enumerate(zip(names, by_class, strict=True))
    ]
    write_tsv(classes, ["class", "listed", *fates, "persons", "incomplete"], summary)
