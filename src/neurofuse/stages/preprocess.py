"""Stage `preprocess`: one part of a modality's native scans, brought into template space."""

import shutil
from pathlib import Path

from neurofuse.errors import UnusableScan
from neurofuse.io.artifacts import replacing, write_tsv
from neurofuse.io.names import file_name
from neurofuse.preprocess.storage import PICTURE
from neurofuse.stages.native_cache import NativeCache, NativeScans


def run(base: Path, native: NativeScans, pictures: Path, table: Path) -> None:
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
