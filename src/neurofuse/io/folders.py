"""The files that make up a scan which is a folder."""

import os
from collections.abc import Iterator
from pathlib import Path


def files_under(folder: Path) -> Iterator[Path]:
    """Each file once, in a fixed order, through links. One that leads nowhere raises OSError.

    Hidden files and DICOMDIR hold no images, and are passed over.
    """
    top = _target(folder)
    return _walk(top, {top})


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    with os.scandir(folder) as listed:
        entries = sorted(listed, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith(".") or entry.name.upper() == "DICOMDIR":
            continue
        path = folder / entry.name
        # Planning walks every folder, and resolving each file's path would be felt.
        if (target := _target(path) if entry.is_symlink() else path) not in seen:
            seen.add(target)
            if entry.is_dir():
                yield from _walk(target, seen)
            elif entry.is_file():
                yield target


def _target(path: Path) -> Path:
    """Unlike `Path.resolve`, this raises OSError for a loop of links in every Python version."""
    return Path(os.path.realpath(path, strict=True))
