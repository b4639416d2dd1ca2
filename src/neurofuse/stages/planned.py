"""Holds each job to the text that the run planned for it.

A cluster's node plans its job afresh, but Snakemake records the first plan. Were a scan to vanish
between the two, a result without it would pass for one with it, even after it came back.
"""

from collections.abc import Mapping
from pathlib import Path

from neurofuse.errors import UserError
from neurofuse.io.artifacts import read_json, write_json
from neurofuse.io.fingerprints import digest

_PLANNED = Path(".snakemake", "planned.json")


def record_plan(texts: Mapping[str, str]) -> None:
    """`texts` goes by the path of each job's log."""
    write_json(_PLANNED, {log: digest(text) for log, text in texts.items()})


def require_as_planned(log: Path, text: str) -> None:
    planned = read_json(_PLANNED) if _PLANNED.exists() else {}
    if planned.get(str(log)) not in (None, digest(text)):
        raise UserError(
            "the config, a file of the study or neurofuse itself changed during the run, or this "
            "node sees them differently. Once they are in place, run again."
        )
