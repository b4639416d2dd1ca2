"""Extractions kept per scan, so that a job redoes only the scans that changed.

Snakemake deletes a job's declared outputs before it starts, so the cache is not one of them.
"""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan
from neurofuse.io.artifacts import read_tree, write_tree
from neurofuse.io.fingerprints import digest

CACHE = Path(".cache")


@contextmanager
def one_at_a_time(entry: Path) -> Iterator[None]:
    """Two cohorts' jobs may want one scan at once. The second then waits for the first."""
    if entry.exists():
        yield
        return
    entry.parent.mkdir(parents=True, exist_ok=True)
    lock = entry.with_suffix(".lock")
    with lock.open("w") as file:
        with suppress(OSError):  # Some shared disks have no locks, and the work is then done twice.
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
        lock.unlink(missing_ok=True)


def entry_of(key: object) -> Path:
    name = digest(key)
    return CACHE / "extracted" / name[:2] / f"{name}.npz"


def remembered(key: object, extract: Callable[[], Extraction]) -> Extraction:
    """What `extract` gave or raised for this key. A passing fault is never remembered."""
    path = entry_of(key)
    with one_at_a_time(path):
        if (entry := _stored(path)) is None:
            try:
                entry = vars(extract())
            except UnusableScan as error:
                entry = {"reason": "; ".join(error.problems)}
            write_tree(path, entry)
    if "reason" in entry:
        raise UnusableScan(entry["reason"])
    return Extraction(**{**entry, "flags": tuple(entry["flags"])})


def _stored(path: Path) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, BadZipFile, EOFError):
        return read_tree(path)
    return None
