"""Checksums of a model's files, in the form that `sha256sum -c` reads."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from neurofuse.io.artifacts import write_text

SUMS = "SHA256SUMS"


def sha256(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_sums(folder: Path, names: Iterable[str]) -> None:
    write_text(folder / SUMS, "".join(f"{sha256(folder / n)}  {n}\n" for n in sorted(set(names))))


def changed_files(folder: Path, needed: Iterable[str]) -> list[str]:
    """Those that are missing or altered, among the needed and the listed ones."""
    if not (folder / SUMS).is_file():
        return [SUMS]
    lines = (folder / SUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    listed = {name: digest for digest, _, name in (line.partition("  ") for line in lines if line)}
    names = dict.fromkeys([*needed, *listed])
    return [name or SUMS for name in names if sha256(folder / name) != listed.get(name)]
