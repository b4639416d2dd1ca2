"""One participant's files, as a job is told of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from neurofuse.errors import UnusableScan
from neurofuse.features.base import Files, Kind
from neurofuse.features.image import ImageKind
from neurofuse.io.fingerprints import ABSENT

Stamped = dict[str, tuple[str, str]]
"""Each file's path and stamp, by role."""


def found_files(stamped: Stamped, base: Path) -> dict[str, Path]:
    for role, (path, stamp) in stamped.items():
        if stamp == ABSENT:
            what = "the scan" if role == "path" else f"its {role} file"
            raise UnusableScan(f"{what} {path} cannot be found. Restore it or correct the path.")
    return {role: base / path for role, (path, _) in stamped.items()}


@contextmanager
def as_nifti(kind: Kind, files: Files) -> Iterator[Files]:
    """With DICOM folders converted: outside the results, as their metadata may name people."""
    series = kind.image_series() if isinstance(kind, ImageKind) else {}
    if not (folders := [role for role in series if role in files and files[role].is_dir()]):
        yield files
        return
    from neurofuse.io.dicom import convert_dicom

    with TemporaryDirectory() as scratch:
        converted = dict(files)
        for role in folders:
            (own := Path(scratch, role)).mkdir()
            made, prefix = convert_dicom(files[role], series[role], own), f"{role} "
            converted[role] = made.pop("path")
            converted |= {prefix.removeprefix("path ") + name: path for name, path in made.items()}
        yield converted
