"""The BIDS JSON files that describe a scan: the one beside it, and those it inherits."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from neurofuse.errors import UnusableScan

_ROLE = "sidecar"


def sidecar_roles(scan: Path, stem: str) -> dict[str, Path]:
    """By role, from the most specific: `sidecar` (which may not exist), `sidecar 1`, and so on."""
    own = scan.with_name(f"{stem}.json")
    inherited = [path for path in applicable(scan, stem, ".json") if path != own]
    return {_ROLE: own} | {f"{_ROLE} {n}": path for n, path in enumerate(inherited, start=1)}


def applicable(scan: Path, stem: str, extension: str) -> Iterator[Path]:
    """Files with the stem's suffix and none but its entities, from the scan's folder upwards."""
    *entities, suffix = stem.split("_")
    if not any("-" in entity for entity in entities):
        return
    levels = _levels(scan)
    for folder in levels:
        # The top folder may hold thousands of subjects' files, and none of them can apply.
        names = _shared_names(folder, _changed(folder)) if folder == levels[-1] else _names(folder)
        fitting = [
            name
            for name in names
            if name.rpartition("_")[2] == suffix + extension
            if set(name.split("_")[:-1]) <= set(entities)
        ]
        yield from (folder / name for name in sorted(fitting, key=lambda n: (-n.count("_"), n)))


def _levels(scan: Path) -> list[Path]:
    """The scan's folder and, inside a `sub-` folder, those above it up to the dataset's root."""
    folders = list(scan.parents)[:4]
    subject = [n for n, folder in enumerate(folders) if re.fullmatch(r"sub-[^_]+", folder.name)]
    return folders[: subject[0] + 2] if subject else folders[:1]


def _changed(folder: Path) -> int:
    return folder.stat().st_mtime_ns if folder.is_dir() else 0


def _names(folder: Path) -> list[str]:
    return [path.name for path in folder.glob("*.*")]


@lru_cache(maxsize=4)
def _shared_names(folder: Path, changed: int) -> list[str]:
    return [name for name in _names(folder) if not name.startswith("sub-")]


def typed_field(value: Any) -> Any:
    """A field from the config, where all is text, with the type that it would have in JSON."""
    if isinstance(value, list):
        return list(map(typed_field, value))
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.lower() if value.lower() in ("true", "false") else value)
    except ValueError:
        return value


def read_sidecars(files: Mapping[str, Path]) -> dict[str, Any]:
    """The fields of all the files with a sidecar's role. The more specific file wins."""
    fields: dict[str, Any] = {}
    for role in sorted((role for role in files if role.startswith(_ROLE)), reverse=True):
        fields |= _read(files[role])
    return fields


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UnusableScan(f"{path.name} is not valid JSON ({error}). Correct it.") from None
    if not isinstance(fields, dict):
        raise UnusableScan(f"{path.name} holds no named fields, as a BIDS sidecar must.")
    return fields
