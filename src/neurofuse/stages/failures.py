"""Why jobs failed, passed through files because a job may run on another machine."""

import shutil
from contextlib import suppress
from pathlib import Path

from neurofuse.io.artifacts import write_text
from neurofuse.io.fingerprints import digest

_FOLDER = Path(".snakemake", "failures")


def record_failure(log: Path, message: str) -> None:
    with suppress(OSError):  # The run finds out for itself that the disk is full.
        write_text(_record_of(log), message)


def recorded_failure(log: Path) -> str | None:
    record = _record_of(log)
    return record.read_text(encoding="utf-8") if record.exists() else None


def forget_failure(log: Path) -> None:
    _record_of(log).unlink(missing_ok=True)


def forget_failures() -> None:
    shutil.rmtree(_FOLDER, ignore_errors=True)


def _record_of(log: Path) -> Path:
    return _FOLDER / digest(str(log))
