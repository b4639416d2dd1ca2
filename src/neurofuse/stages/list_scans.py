"""Stage `cohort`: which file is whose, free of labels."""

from pathlib import Path

from neurofuse.io.artifacts import write_tsv


def run(scans: dict[str, dict[str, dict[str, str]]], table: Path) -> None:
    """`scans` holds paths by modality, id and role."""
    rows = (
        (id_, modality, role, path)
        for modality, by_id in scans.items()
        for id_, roles in by_id.items()
        for role, path in roles.items()
    )
    write_tsv(table, ["participant_id", "modality", "role", "path"], rows)
