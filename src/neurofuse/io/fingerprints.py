"""Short texts that change when a file, a setting or the code behind a result changes."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from stat import S_ISDIR

from xxhash import xxh3_128

from neurofuse.io.folders import files_under
from neurofuse.paths import PACKAGE

ABSENT = "absent"
# Hashing a larger file each time the workflow is planned would be felt.
_MOST_BYTES_HASHED = 64 << 20
_IMPORT = re.compile(r"^\s*(?:from|import) ([\w.]+)", re.MULTILINE)
_NUMERICAL_LIBRARIES = frozenset(
    {"numpy", "scipy", "numba", "nibabel", "torch", "picsl_greedy", "dcm2niix"}
)


def canonical_json(content: object) -> str:
    return json.dumps(content, sort_keys=True, separators=(",", ":"), default=str)


def digest(content: object) -> str:
    return hashlib.sha256(canonical_json(content).encode()).hexdigest()[:32]


def stamps(paths: Iterable[Path]) -> dict[Path, str]:
    """Size and time, which also notice a replacement by an older file.

    Files from one archive can share both. Their inodes then tell if they have changed places.
    """
    statuses: dict[Path, os.stat_result | None] = {}
    for path in paths:
        try:
            statuses[path] = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            statuses[path] = None
    plain = {path: _plain_stamp(path, s) if s else ABSENT for path, s in statuses.items()}
    counts = Counter(plain.values())
    return {
        path: plain[path]
        + (f":{s.st_ino}" if s and (counts[plain[path]] > 1 or s.st_mtime_ns % 10**9 == 0) else "")
        for path, s in statuses.items()
    }


def still_has(path: Path, stamp: str) -> bool:
    try:
        plain = _plain_stamp(path, path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False
    return stamp == plain or stamp.startswith(f"{plain}:")


def _plain_stamp(path: Path, status: os.stat_result) -> str:
    if not S_ISDIR(status.st_mode):
        return f"{status.st_size}:{status.st_mtime_ns}"
    try:
        return digest([[file.name, _plain_stamp(file, file.stat())] for file in files_under(path)])
    except OSError:  # The job that reads the folder reports it.
        return "unreadable"


def content_digest(path: Path) -> str:
    if not path.is_file() or not os.access(path, os.R_OK):
        return ABSENT
    if path.stat().st_size > _MOST_BYTES_HASHED:
        return stamps([path])[path]
    return checksum(path)


def checksum(path: Path) -> str:
    """Of a file, or of the names and content of a folder's files."""
    if path.is_dir():
        return digest([[file.name, checksum(file)] for file in files_under(path)])
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (files_under(path) if path.is_dir() else [path]))


@cache
def code_digest(*modules: str) -> str:
    """These modules, all of ours that they import, and the numerical libraries' versions.

    Registries import plug-ins by name, so editing one plug-in leaves the others' digests alone.
    """
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found[module], imports = _inspect(module)
            waiting += imports
    return digest(found)


@cache
def _inspect(module: str) -> tuple[str, list[str]]:
    if module in _NUMERICAL_LIBRARIES:
        return version(module), []
    stem = PACKAGE.parent.joinpath(*module.split("."))
    source = (stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")).read_text("utf-8")
    imports = _IMPORT.findall(source)
    ours = [name for name in imports if name.startswith("neurofuse.")]
    libraries = _NUMERICAL_LIBRARIES & {name.partition(".")[0] for name in imports}
    return digest(source), [*ours, *libraries]
