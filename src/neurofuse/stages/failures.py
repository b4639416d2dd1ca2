"""Why jobs failed, passed through files because a job may run on another machine."""

import shutil
from pathlib import Path

from neurofuse.io.fingerprints import digest

_FOLDER = Path(".snakemake", "failures")


def record_failure(log: Path, message: str) -> None:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    (_FOLDER / digest(str(log))).write_text(message, encoding="utf-8")


def recorded_failures(results: Path) -> list[str]:
    return sorted({path.read_text(encoding="utf-8") for path in (results / _FOLDER).glob("*")})


def forget_failures(results: Path) -> None:
    shutil.rmtree(results / _FOLDER, ignore_errors=True)
