"""Stage `cohort`: who is listed and which file is whose, free of labels."""

from collections import defaultdict
from pathlib import Path

from neurofuse.cohort.people import require_people
from neurofuse.cohort.scans import Roles, find_scans
from neurofuse.config.fields import Modality
from neurofuse.config.study import ParticipantsTable
from neurofuse.features.base import ScanKind
from neurofuse.io.artifacts import read_records, write_tsv


def run(
    base: Path,
    participants: ParticipantsTable,
    modalities: dict[str, Modality],
    ids: Path,
    scans: Path,
) -> None:
    listed = [person.id for person in require_people(participants, base) if not person.excluded]
    rows = [
        (id_, modality, role, path)
        for modality, kind in modalities.items()
        if isinstance(kind, ScanKind)
        for id_, roles in find_scans(kind, listed, base).items()
        for role, path in roles.items()
    ]
    write_tsv(ids, ["participant_id"], ([id_] for id_ in listed))
    write_tsv(scans, ["participant_id", "modality", "role", "path"], rows)


def read_ids(path: Path) -> list[str]:
    return [row["participant_id"] for row in read_records(path)]


def read_scans(path: Path, modality: str) -> dict[str, Roles]:
    scans: dict[str, dict[str, str]] = defaultdict(dict)
    for row in read_records(path):
        if row["modality"] == modality:
            scans[row["participant_id"]][row["role"]] = row["path"]
    return dict(scans)
