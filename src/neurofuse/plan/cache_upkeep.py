"""Removes entries from the per-scan cache in the working directory, and scratch files."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from neurofuse.io.artifacts import SCRATCH, scratch_beside
from neurofuse.io.fingerprints import size_of
from neurofuse.stages.scan_cache import CACHE

CACHING_STAGES = ("preprocess", "extract")
_ENTRY = re.compile(r"[0-9a-f]{32}(\.npz|\.lock)?")


def entries_of(stage: str, text: str, base: Path) -> list[Path]:
    """The entries that a job with this text reads or makes."""
    from pydantic import validate_call

    from neurofuse.stages import extract, preprocess

    find = {"preprocess": preprocess.cache_entries, "extract": extract.cache_entries}[stage]
    return validate_call(find)(base=base, **json.loads(text)["arguments"])  # type: ignore[call-overload]


def all_entries() -> list[Path]:
    return list(_named(CACHE, _ENTRY))


def scratch_files() -> list[Path]:
    """What a killed job was writing."""
    return list(_named(Path(), SCRATCH))


def remove(paths: Iterable[Path]) -> int:
    """Gives the bytes freed."""
    freed = 0
    for path in filter(Path.exists, paths):
        freed += size_of(path)
        if path.is_dir():  # Half a folder would pass for a whole one.
            shutil.rmtree(path.rename(scratch_beside(path)))
        else:
            path.unlink()
    return freed


def _named(top: Path, pattern: re.Pattern[str]) -> Iterator[Path]:
    for parent, folders, files in os.walk(top):
        yield from (Path(parent, name) for name in (*folders, *files) if pattern.fullmatch(name))
        folders[:] = [f for f in folders if f != ".snakemake" and not pattern.fullmatch(f)]
