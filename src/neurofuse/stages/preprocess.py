"""Stage `preprocess`: one part of a modality's native scans, brought into template space."""

import shutil
from pathlib import Path

from neurofuse.cohort.scans import owner
from neurofuse.errors import UnusableScan
from neurofuse.io.artifacts import replacing, write_tsv
from neurofuse.io.names import file_name, name_of
from neurofuse.preprocess.storage import PICTURE
from neurofuse.stages.native_cache import NativeCache, NativeScans
from neurofuse.stages.parts import Part


def run(base: Path, native: NativeScans, pictures: Path, table: Path) -> None:
    """`table` is named after the part."""
    _remove_stale(native, pictures, table)
    cache = NativeCache(native, base)
    rows: list[tuple[str, object, object]] = []
    for id_ in native.scans:
        picture = pictures / file_name(id_, ".jpg")
        try:
            stored = cache.get(id_)
        except UnusableScan as error:
            picture.unlink(missing_ok=True)
            rows.append((id_, None, str(error)))
            continue
        with replacing(picture) as scratch:
            shutil.copyfile(stored.folder / PICTURE, scratch)
        rows.append((id_, str(stored.folder), None))
    write_tsv(table, ["participant_id", "folder", "reason"], rows)


def cache_entries(base: Path, native: NativeScans) -> list[Path]:
    return list(map(NativeCache(native, base).folder, native.scans))


def _remove_stale(native: NativeScans, pictures: Path, table: Path) -> None:
    """Pictures are not Snakemake's outputs, so it leaves those of scans that have gone."""
    part = Part.parse(table.stem)
    for picture in pictures.glob("[!.]*.jpg"):
        if (id_ := name_of(picture.stem)) not in native.scans and part.holds(owner(id_)):
            picture.unlink(missing_ok=True)
    # Or a cohort that returned to its former size would find its old parts done, and tidy nothing.
    for other in table.parent.glob("*-of-*.tsv"):
        if Part.parse(other.stem).total != part.total:
            other.unlink(missing_ok=True)
