"""How a job's Python is started. On a cluster this is worked out on the job's own node."""

import os
import sys
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path

from neurofuse.io.fingerprints import digest
from neurofuse.paths import PACKAGE

PYTHON = [sys.executable, "-P"]


def python_command(scratch: Path, in_conda: bool) -> list[str]:
    """`scratch` is a folder that all nodes can write to."""
    if in_conda:
        return ["env", f"PYTHONPATH={_package_alone(scratch)}", "python", "-P"]
    return PYTHON


def replace_unwritable_home(scratch: Path) -> None:
    """For the processes that this one starts.

    Matplotlib keeps its fonts there, Numba its code if the package is read-only, and the Snakemake
    of a SLURM job step its sources, whatever the profile says.
    """
    for name, usual in ("XDG_CACHE_HOME", "~/.cache"), ("XDG_CONFIG_HOME", "~/.config"):
        if not _can_write(os.environ.get(name) or usual):
            os.environ[name] = str(scratch / "home")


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
