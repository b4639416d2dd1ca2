"""One series of a DICOM folder as a NIfTI image with a BIDS sidecar, through dcm2niix.

DICOM files' names and dcm2niix's messages may identify the patient, so neither is ever repeated.
"""

import errno
import json
import re
import shutil
import signal
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from neurofuse.errors import UnusableScan, listing
from neurofuse.io.folders import files_under

_LINKS = "links"
# Series number and UID. dcm2niix appends a part of its own for each echo or phase image.
_FILE_NAME = "%s_%j"
_LISTED = re.compile(r"^\t([\d.]+)\t\w+/(\S+)$", re.MULTILINE)
_GAPS = re.compile("Interslice distance varies|not divisible by number of repeats")
_WRITE_FAULT = re.compile("Unable to write|disk full|No space left")
_CRASHES = (signal.SIGSEGV, signal.SIGFPE, signal.SIGABRT)
_NEARLY_FULL_BYTES = 1 << 20
_EXPORT_AGAIN = "Copy or export it again."


@dataclass(frozen=True)
class _Series:
    key: tuple[str, ...]
    number: int | None
    description: str
    shown: str
    """The number and description, without anything that identifies the patient."""


def convert_dicom(folder: Path, series: str | None, scratch: Path) -> dict[str, Path]:
    """The roles `path` and `sidecar`, as files under `scratch`, which several calls may share.

    `series` is a series number, or a description in any letter case with `*` for any text.
    """
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as name:
        work = Path(name)
        _link_files(folder, work / _LINKS)
        chosen = _choose(_survey(work), series)
        _run(work, "images", "-n", _checksum(work, chosen), "-ba", "y", "-c", "", "-z", "n")
        image = _only_image(work / "images", chosen)
        kept = Path(mkdtemp(dir=scratch))
        return {
            "path": image.rename(kept / "series.nii"),
            "sidecar": image.with_suffix(".json").rename(kept / "series.json"),
        }


def _link_files(folder: Path, links: Path) -> None:
    """Numbered links spare dcm2niix deep, long and odd paths, all of which it passes over."""
    links.mkdir()
    for number, file in enumerate(files_under(folder)):
        file.open("rb").close()  # dcm2niix would take an unreadable file for a missing slice.
        (links / f"{number:07}.dcm").symlink_to(file)


def _run(work: Path, output: str, *options: str) -> str:
    """dcm2niix's messages. Its exit code is no guide, as it covers unwanted series too."""
    import dcm2niix

    (work / output).mkdir()
    # `-g i` resets every option, the user's defaults among them, so it comes first.
    arguments = ["-g", "i", *options, "-f", _FILE_NAME, "-o", output, _LINKS]
    done = dcm2niix.main(arguments, cwd=work, capture_output=True)
    if -done.returncode in _CRASHES:
        raise UnusableScan(f"the DICOM folder holds a file that crashes dcm2niix. {_EXPORT_AGAIN}")
    if done.returncode < 0:
        raise OSError(errno.EINTR, f"dcm2niix was stopped by signal {-done.returncode}")
    messages = (done.stdout + b"\n" + done.stderr).decode("latin-1")
    if _WRITE_FAULT.search(messages) or shutil.disk_usage(work).free < _NEARLY_FULL_BYTES:
        raise OSError(errno.ENOSPC, "dcm2niix could not write. Is the disk full?", str(work.parent))
    return messages


def _survey(work: Path) -> list[_Series]:
    # Not anonymised, so that a name typed into a description can be recognised.
    _run(work, "survey", "-b", "o", "-ba", "n")
    found = {}
    for sidecar in sorted((work / "survey").glob("*.json")):
        fields = _fields(sidecar)
        number = fields.get("SeriesNumber")
        description = fields.get("SeriesDescription") or fields.get("ProtocolName", "")
        shown = f"{'' if number is None else number} '{_anonymous(description, fields)}'".strip()
        found[_key(sidecar.stem)] = _Series(_key(sidecar.stem), number, description, shown)
    if not found:
        raise UnusableScan(
            "the folder holds no DICOM images. Name a folder that does, or a NIfTI file."
        )
    return sorted(found.values(), key=lambda series: series.number or 0)


def _fields(sidecar: Path) -> dict[str, Any]:
    try:
        return json.loads(sidecar.read_bytes().decode(errors="replace"), strict=False)
    except ValueError:
        raise UnusableScan(f"a DICOM header in the folder is corrupt. {_EXPORT_AGAIN}") from None


def _key(stem: str) -> tuple[str, ...]:
    return tuple(stem.split("_")[:2])


def _anonymous(description: str, fields: dict[str, Any]) -> str:
    names = [part for part in re.split(r"[\W_]+", fields.get("PatientName", "")) if len(part) > 1]
    secrets = [re.escape(text) for text in (*names, fields.get("PatientID")) if text]
    if len(born := fields.get("PatientBirthDate", "").split("-")) == 3:
        year, month, day = map(re.escape, born)
        orders = (year, month, day), (day, month, year), (month, day, year)
        secrets += [r"[\W_]?".join(order) for order in orders]
    for secret in sorted(secrets, key=len, reverse=True):
        description = re.sub(secret, "*", description, flags=re.IGNORECASE)
    return description


def _choose(found: list[_Series], wanted: str | None) -> _Series:
    matching = found
    if wanted is not None:
        pattern = ".*".join(map(re.escape, wanted.strip().split("*")))
        numbered = [series for series in found if str(series.number) == wanted.strip()]
        matching = numbered or [s for s in found if re.fullmatch(pattern, s.description, re.I)]
    if len(matching) == 1:
        return matching[0]
    if wanted is None:
        fault = f"the DICOM folder holds {len(found)} series"
    elif matching:
        fault = f"{len(matching)} DICOM series match '{wanted}'"
    else:
        fault = f"no DICOM series matches '{wanted}' among"
    choices = listing((series.shown for series in matching or found), 40)
    raise UnusableScan(f"{fault}: {choices}. Set `series` to one description or number.")


def _checksum(work: Path, chosen: _Series) -> str:
    """The number by which dcm2niix converts one series alone."""
    messages, start, checksums = _run(work, "listing", "-n", "-1"), 0, []
    for line in _LISTED.finditer(messages):
        if _key(line[2]) == chosen.key:
            # A series' warnings come just before its line. dcm2niix would fill the gaps in.
            if _GAPS.search(messages, start, line.start()):
                raise UnusableScan(
                    f"DICOM series {chosen.shown} has missing or unevenly spaced slices. "
                    f"{_EXPORT_AGAIN}"
                )
            checksums.append(line[1])
        start = line.end()
    if not checksums:
        raise _damaged(chosen)
    if len(checksums) > 1:
        raise _several(chosen, len(checksums))
    return checksums[0]


def _only_image(folder: Path, chosen: _Series) -> Path:
    images = [image for image in folder.glob("*.nii") if _key(image.stem) == chosen.key]
    if len(images) > 1:
        raise _several(chosen, len(images))
    if not images or not images[0].with_suffix(".json").exists():
        raise _damaged(chosen)
    return images[0]


def _several(series: _Series, count: int) -> UnusableScan:
    return UnusableScan(
        f"DICOM series {series.shown} holds {count} different images, such as echoes, phase or "
        "orientations. Convert it with dcm2niix, and name the NIfTI file to use."
    )


def _damaged(series: _Series) -> UnusableScan:
    return UnusableScan(
        f"DICOM series {series.shown} has truncated files, or an encoding that dcm2niix cannot "
        f"read. {_EXPORT_AGAIN}"
    )
