"""The command that starts a job's Python. On a cluster it is worked out on the job's own node."""

import os
import sys
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path

from neurofuse.io.fingerprints import digest
from neurofuse.paths import PACKAGE


def python_command(scratch: Path, in_conda: bool) -> list[str]:
    """`scratch` is a folder that all nodes can write to."""
    settings = _stand_ins_for_home(scratch)
    if in_conda:
        settings.append(f"PYTHONPATH={_package_alone(scratch)}")
    python = "python" if in_conda else sys.executable
    return [*(["env", *settings] if settings else []), python, "-P"]


def _stand_ins_for_home(scratch: Path) -> list[str]:
    """Matplotlib keeps its fonts there, and Numba its code if the package is read-only."""
    usual = {"XDG_CACHE_HOME": "~/.cache", "XDG_CONFIG_HOME": "~/.config"}
    return [
        f"{name}={scratch / name.lower()}"
        for name, folder in usual.items()
        if not _can_write(os.environ.get(name) or folder)
    ]


def _can_write(folder: str) -> bool:
    with suppress(OSError, RuntimeError):  # The latter, for a user with no home.
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        return os.access(path, os.W_OK)
    return False


def _package_alone(scratch: Path) -> Path:
    """Links to this neurofuse. Its neighbours would hide the libraries that conda installed."""
    records = [
        Path(str(f.locate())).parent for f in files("neurofuse") or () if f.name == "METADATA"
    ]
    targets = [PACKAGE, *records]
    folder = scratch / f"package-{digest(targets)}"
    folder.mkdir(parents=True, exist_ok=True)
    for target in targets:
        with suppress(FileExistsError):
            (folder / target.name).symlink_to(target)
    return folder
