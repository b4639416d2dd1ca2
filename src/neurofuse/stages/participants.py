"""Stage `features`: everyone who is listed, and why anyone is left out."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.people import Participant, require_people
from neurofuse.config.participants import PeopleSource
from neurofuse.config.study import PARTICIPANT_COLUMNS, SITE, Task
from neurofuse.io.artifacts import read_records, write_tsv


def run(
    base: Path,
    participants: PeopleSource,
    tasks: list[Task],
    modalities: list[str],
    keep: bool,
    qc: list[Path],
    table: Path,
) -> None:
    people = require_people(participants, base)
    checks = {
        modality: {row["participant_id"]: row for row in read_records(path)}
        for modality, path in zip(modalities, qc, strict=True)
    }
    needs = [
        (task_classes(task, people.labels)[1], task.modalities or modalities) for task in tasks
    ]
    has_sites = any(person.site for person in people.everyone)
    rows = []
    for person in people.everyone:
        if person.excluded:
            verdict, statuses = (False, person.excluded), ["excluded"] * len(modalities)
        else:
            own = {modality: checks[modality][person.id] for modality in modalities}
            wanted = [needed for class_of, needed in needs if person.label in class_of]
            verdict = _verdict(person, own, wanted if tasks else [modalities], keep)
            statuses = [row["status"] for row in own.values()]
        rows.append([person.id, person.label, *verdict, *statuses, *[person.site] * has_sites])
    write_tsv(table, [*PARTICIPANT_COLUMNS, *modalities, *[SITE] * has_sites], rows)


def _verdict(
    person: Participant,
    checks: Mapping[str, Mapping[str, str]],
    wanted: Sequence[Sequence[str]],
    keep: bool,
) -> tuple[bool, str]:
    """Whether any task uses the person, and what keeps them out of the rest."""
    lacking = {m: row["reason"] for m, row in checks.items() if row["status"] != "ok"}
    reasons = [f"{modality}: {reason}" for modality, reason in lacking.items()]
    if not wanted:
        reasons.insert(0, f"no task uses the label {person.label}" if person.label else "no label")
    enough = any if keep else all
    return any(enough(m not in lacking for m in needed) for needed in wanted), "; ".join(reasons)
