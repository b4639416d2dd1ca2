"""The BIDS JSON files that describe a scan: the one beside it, and those it inherits."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from neurofuse.errors import UnusableScan, UserError
from neurofuse.io.sidecar_names import FORMER, is_stated, meant_by, with_current_names

_ROLE = "sidecar"
_SUBJECT_FOLDER = re.compile("sub-[^_]+")
_SWITCHES = ("ImageDecayCorrected", "SliceTimingCorrected")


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
    *own_levels, top = _levels(str(scan))
    ending, known = suffix + extension, set(entities)
    for folder in *own_levels, top:
        names = (
            _names(folder, ending) if folder != top else _shared_names(top, ending, _changed(top))
        )
        fitting = [name for name in names if known.issuperset(name.split("_")[:-1])]
        yield from (
            Path(folder, name) for name in sorted(fitting, key=lambda n: (-n.count("_"), n))
        )


def _levels(scan: str) -> list[str]:
    """The scan's folder and, inside a `sub-` folder, those above it up to the dataset's root."""
    parts = f"./{scan}".split("/")[:-1] if not scan.startswith("/") else scan.split("/")[:-1]
    subject = [n for n, name in enumerate(parts[:-4:-1]) if _SUBJECT_FOLDER.fullmatch(name)]
    return [
        "/".join(parts[: len(parts) - n]) or "/" for n in range(subject[0] + 2 if subject else 1)
    ]


def _changed(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns  # noqa: PTH116 (planning calls this for every scan)
    except FileNotFoundError:
        return 0


def _names(folder: str, ending: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name.rpartition("_")[2] == ending]  # noqa: PTH208
    except (FileNotFoundError, PermissionError):
        return []


@lru_cache(maxsize=16)
def _shared_names(folder: str, ending: str, changed: int) -> list[str]:
    """The top folder may hold thousands of single subjects' files, which nobody inherits."""
    return [name for name in _names(folder, ending) if "sub-" not in name]


def checked_overrides(given: Mapping[str, Any]) -> dict[str, Any]:
    """The config's fields, as a file would give them. Refuses those that would silently do nothing.

    Other fields that are not read may stay, so that a whole sidecar can be pasted in.
    """
    typed = {name: _typed(value) for name, value in given.items()}
    fields = with_current_names(typed)
    problems = [
        f"unknown field '{name}'. Did you mean '{meant}'?"
        for name in typed
        if (meant := meant_by(name))
    ]
    problems += [
        f"{old} is a former name of {new}, which is given another value. Keep one."
        for old, new in FORMER.items()
        if is_stated(typed.get(old)) and typed[old] != fields[new]
    ]
    problems += [
        f"{name} must be true or false, not {fields[name]!r}."
        for name in _SWITCHES
        if is_stated(fields.get(name)) and not isinstance(fields[name], bool)
    ]
    if problems:
        raise UserError(" ".join(problems))
    return fields


def _typed(value: Any) -> Any:
    """A field from the config, where all is text, with the type that it would have in JSON."""
    if isinstance(value, list):
        return list(map(_typed, value))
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
        fields |= with_current_names(_read(files[role]))
    return fields


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UnusableScan(f"{path.name} is not valid JSON ({error}). Correct it.") from None
    if not isinstance(fields, dict):
        raise UnusableScan(f"{path.name} holds no named fields, as a BIDS sidecar must.")
    return fields
