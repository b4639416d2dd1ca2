"""Results that the study no longer has are set aside, so that none passes for a current one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from neurofuse.io.artifacts import read_json, write_json

_CLAIMED, _ASIDE = Path(".outputs.json"), Path(".superseded")


def superseded(current: Iterable[str]) -> list[Path]:
    """What an earlier run in the working directory was to write, and this one is not."""
    paths = map(Path, sorted(set(_claimed()).difference(current)))
    return [p for p in paths if not p.is_absolute() and ".." not in p.parts and p.exists()]


def set_aside(current: Iterable[str]) -> Path | None:
    """Gives the folder that they went to. Nothing is deleted but folders left empty."""
    claims, folder = sorted(current), _ASIDE / f"{datetime.now():%Y-%m-%dT%H%M%S.%f}"
    for path in (stale := superseded(claims)):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path)
        with suppress(OSError):
            os.removedirs(path.parent)
    if claims != _claimed():
        write_json(_CLAIMED, claims)
    return folder.absolute() if stale else None


def _claimed() -> list[str]:
    with suppress(FileNotFoundError, ValueError):
        return read_json(_CLAIMED)
    return []
