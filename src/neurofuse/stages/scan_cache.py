"""Extractions kept per scan, so that a job redoes only the scans that changed.

Snakemake deletes a job's declared outputs before it starts, so the cache is not one of them.
"""

from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile

from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan
from neurofuse.io.artifacts import read_tree, write_tree
from neurofuse.io.fingerprints import digest

CACHE = Path(".cache")


def remembered(key: object, extract: Callable[[], Extraction]) -> Extraction:
    """What `extract` gave or raised for this key. A passing fault is never remembered."""
    name = digest(key)
    path = CACHE / name[:2] / f"{name}.npz"
    try:
        entry = read_tree(path)
    except (FileNotFoundError, BadZipFile, EOFError):
        try:
            entry = vars(extract())
        except UnusableScan as error:
            entry = {"reason": "; ".join(error.problems)}
        write_tree(path, entry)
    if "reason" in entry:
        raise UnusableScan(entry["reason"])
    return Extraction(**{**entry, "flags": tuple(entry["flags"])})
