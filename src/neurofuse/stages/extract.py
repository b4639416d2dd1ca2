"""Stage `features`: one part of a modality's scans, each reduced to regional values."""

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

from neurofuse.atlas import Atlas, AtlasChoice, load_atlas
from neurofuse.cohort.scans import located, shared_roles
from neurofuse.config.fields import Modality
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan
from neurofuse.features.base import Files, ScanKind
from neurofuse.io.artifacts import write_tree, write_tsv
from neurofuse.io.names import file_name
from neurofuse.stages.native_cache import NativeCache, NativeScans
from neurofuse.stages.scan_cache import entry_of, remembered
from neurofuse.stages.scan_files import Stamped, as_nifti, found_files
from neurofuse.stages.scan_ledger import Watch


def run(
    base: Path,
    kind: Modality,
    atlas: AtlasChoice,
    context: str,
    shared_files: list[str],
    scans: dict[str, Stamped],
    native: NativeScans | None,
    series: Path,
    extractions: Path,
) -> None:
    """`context` fingerprints what all scans share: the code, the atlas and any mask.

    `shared_files` names those of the modality's own that were there when the run was planned.
    """
    assert isinstance(kind, ScanKind)
    regions, shared = load_atlas(atlas, base), located(shared_roles(kind, base), base)
    cache = NativeCache(native, base) if native else None
    watch = Watch(base, shared_files)

    def extraction_of(id_: str) -> Extraction:
        keys = _keys(kind, context, scans, cache, id_)
        if not cache:
            files = shared | found_files(scans[id_], base)
            return _extract(kind, files, regions, keys, partial(watch.reading, scans[id_].values()))
        stored = cache.get(id_)
        found = _extract(
            kind, shared | dict(stored.files), regions, keys, partial(watch.reading, ())
        )
        quality, flags = {**stored.quality, **found.quality}, stored.flags + found.flags
        return replace(found, quality=quality, flags=tuple(dict.fromkeys(flags)))

    outcomes: dict[str, dict[str, object]] = {}
    for id_ in scans:
        try:
            extraction = extraction_of(id_)
        except UnusableScan as error:
            outcomes[id_] = {"reason": str(error)}
            continue
        outcomes[id_] = {**vars(extraction), "series": None}
        table = series / file_name(id_, ".tsv")
        if extraction.series is None:
            table.unlink(missing_ok=True)  # The modality may have been of another kind.
        else:
            write_tsv(table, regions.names, extraction.series.tolist())
    write_tree(extractions, {"features": regions.names, "scans": outcomes})


def cache_entries(
    base: Path,
    kind: Modality,
    context: str,
    scans: dict[str, Stamped],
    native: NativeScans | None,
    **_: object,
) -> list[Path]:
    assert isinstance(kind, ScanKind)
    cache = NativeCache(native, base) if native else None
    return [entry_of(key) for id_ in scans for key in _keys(kind, context, scans, cache, id_)]


def _keys(
    kind: ScanKind, context: str, scans: Mapping[str, Stamped], cache: NativeCache | None, id_: str
) -> list[object]:
    """Of what is read from the image, then of what is derived from that, if anything is."""
    stamps: Mapping[str, object] = {"path": cache.key(id_)} if cache else scans[id_]

    def key(ignored: frozenset[str]) -> object:
        read = {role: stamp for role, stamp in stamps.items() if role.split()[0] not in ignored}
        unused = {*ignored, *kind.finding_keys, *kind.patterns(), "atlas"}
        return context, read, kind.model_dump(mode="json", exclude=unused)

    return [key(kind.derive_keys), *([key(frozenset())] if kind.derive_keys else [])]


def _extract(
    kind: ScanKind,
    files: Files,
    atlas: Atlas,
    keys: list[object],
    guarded: Callable[[], AbstractContextManager[None]],
) -> Extraction:
    def extract() -> Extraction:
        print(f"Reading {files['path']}", file=sys.stderr)
        with guarded(), as_nifti(kind, files) as readable:
            return kind.extract(readable, atlas)

    def derive() -> Extraction:
        read = remembered(keys[0], extract)
        with guarded():
            return kind.derive(read, files, atlas)

    return remembered(keys[1], derive) if kind.derive_keys else derive()
