"""Finding each participant's files, without opening one."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from neurofuse.cohort.ids import refuse_near_misses
from neurofuse.errors import UserError
from neurofuse.features.base import Kind, ScanKind

SUBJECT = "{subject}"
_RELATIVE = "Relative paths start at the config file's folder."

Roles = Mapping[str, str]
"""Paths by role, relative to the config's folder unless the config made them absolute."""


def find_scans(kind: ScanKind, ids: Sequence[str], base: Path) -> dict[str, Roles]:
    """The files of everyone who has a scan. A further required file is listed even if absent."""
    patterns = kind.patterns()
    for role, pattern in patterns.items():
        if SUBJECT not in pattern:
            raise UserError(f"`{role}` must hold {SUBJECT}, which stands for the id: {pattern}")
    scans: dict[str, Roles] = {}
    for id_ in ids:
        roles = {role: pattern.replace(SUBJECT, id_) for role, pattern in patterns.items()}
        # A dangling link is a scan that failed, not one that was never acquired.
        if os.path.lexists(base / roles["path"]):
            scans[id_] = with_companions(kind, roles, base)
    if unmatched := [id_ for id_ in ids if id_ not in scans]:
        unclaimed = set(_ids_on_disk(kind.path, base)) - set(ids)
        refuse_near_misses(unmatched, unclaimed, kind.path)
    if ids and not scans:
        raise UserError(
            f"the path matches nobody: there is no {base / kind.path.replace(SUBJECT, ids[0])}. "
            + ("Wildcards are not expanded." if "*" in kind.path else _RELATIVE)
        )
    return scans


def with_companions(kind: Kind, roles: Roles, base: Path) -> Roles:
    """Add the files that lie beside the main one and are read with it."""
    beside = kind.all_companions(located(roles, base))
    found = {role: path for role, path in beside.items() if path.exists()}
    return {
        **roles,
        **{
            role: str(p.relative_to(base) if p.is_relative_to(base) else p)
            for role, p in found.items()
        },
    }


def shared_roles(kind: Kind, base: Path) -> Roles:
    return with_companions(kind, kind.shared_files(), base)


def located(roles: Roles, base: Path) -> dict[str, Path]:
    return {role: base / path for role, path in roles.items()}


def _ids_on_disk(pattern: str, base: Path) -> Iterator[str]:
    first, *rest = pattern.split(SUBJECT)
    shape = re.compile(re.escape(first) + "(?P<id>.+)" + "(?P=id)".join(map(re.escape, rest)))
    for path in glob.iglob("*".join(map(glob.escape, [first, *rest])), root_dir=base):  # noqa: PTH207
        if match := shape.fullmatch(path):
            yield match["id"]
