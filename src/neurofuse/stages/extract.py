"""Stage `features`: one part of a modality's scans, each reduced to regional values."""

import sys
from collections.abc import Mapping
from dataclasses import replace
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
from neurofuse.stages.scan_cache import remembered
from neurofuse.stages.scan_files import Stamped, as_nifti, found_files


def run(
    base: Path,
    kind: Modality,
    atlas: AtlasChoice,
    context: str,
    scans: dict[str, Stamped],
    native: NativeScans | None,
    series: Path,
    extractions: Path,
) -> None:
    """`context` fingerprints what all scans share: the code, the atlas and any mask."""
    assert isinstance(kind, ScanKind)
    regions, shared = load_atlas(atlas, base), located(shared_roles(kind, base), base)
    cache = NativeCache(native, base) if native else None

    def extraction_of(id_: str) -> Extraction:
        if not cache:
            files = shared | found_files(scans[id_], base)
            return _extract(kind, files, scans[id_], regions, context)
        stored = cache.get(id_)
        files = shared | dict(stored.files)
        found = _extract(kind, files, {"path": stored.folder.name}, regions, context)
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
        if extraction.series is not None:
            write_tsv(series / file_name(id_, ".tsv"), regions.names, extraction.series.tolist())
    write_tree(extractions, {"features": regions.names, "scans": outcomes})


def _extract(
    kind: ScanKind, files: Files, stamps: Mapping[str, object], atlas: Atlas, context: str
) -> Extraction:
    def key(ignored: frozenset[str]) -> object:
        read = {role: stamp for role, stamp in stamps.items() if role.split()[0] not in ignored}
        return (
            context,
            read,
            kind.model_dump(
                mode="json", exclude={*ignored, *kind.finding_keys, *kind.patterns(), "atlas"}
            ),
        )

    def extract() -> Extraction:
        print(f"Reading {files['path']}", file=sys.stderr)
        with as_nifti(kind, files) as readable:
            return kind.extract(readable, atlas)

    def derive() -> Extraction:
        return kind.derive(remembered(key(kind.derive_keys), extract), files, atlas)

    return remembered(key(frozenset()), derive) if kind.derive_keys else derive()
