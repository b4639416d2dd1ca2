"""Stage `features`: one part of a modality's scans, each reduced to regional values."""

import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from neurofuse.atlas import Atlas, load_atlas
from neurofuse.cohort.scans import located, shared_roles
from neurofuse.config.fields import AtlasChoice, Modality
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan
from neurofuse.features.base import ScanKind
from neurofuse.io.artifacts import write_tree, write_tsv
from neurofuse.io.fingerprints import ABSENT
from neurofuse.stages.scan_cache import remembered

Stamped = dict[str, tuple[str, str]]
"""Each file's path and stamp, by role."""


def run(
    base: Path,
    kind: Modality,
    atlas: AtlasChoice,
    context: str,
    scans: dict[str, Stamped],
    series: Path,
    extractions: Path,
) -> None:
    """`context` fingerprints what all scans share: the code, the atlas and any mask."""
    assert isinstance(kind, ScanKind)
    regions, shared = load_atlas(atlas, base), shared_roles(kind, base)
    outcomes: dict[str, dict[str, object]] = {}
    for id_, stamped in scans.items():
        try:
            extraction = _extract(kind, stamped, located(shared, base), base, regions, context)
        except UnusableScan as error:
            outcomes[id_] = {"reason": str(error)}
            continue
        outcomes[id_] = {**vars(extraction), "series": None}
        if extraction.series is not None:
            write_tsv(series / series_name(id_), regions.names, extraction.series.tolist())
    write_tree(extractions, {"features": regions.names, "scans": outcomes})


def series_name(id_: str) -> str:
    return quote(id_, safe="") + ".tsv"


def _extract(
    kind: ScanKind,
    stamped: Stamped,
    shared: Mapping[str, Path],
    base: Path,
    atlas: Atlas,
    context: str,
) -> Extraction:
    files = {**shared, **{role: base / path for role, (path, _) in stamped.items()}}
    for role, (path, stamp) in stamped.items():
        if stamp == ABSENT:
            what = "the scan" if role == "path" else f"its {role} file"
            raise UnusableScan(f"{what} {path} cannot be found. Restore it or correct the path.")

    def key(ignored: frozenset[str]) -> object:
        read = {role: file for role, file in stamped.items() if role.split()[0] not in ignored}
        return context, read, kind.model_dump(mode="json", exclude=set(ignored))

    def measure() -> Extraction:
        print(f"Reading {stamped['path'][0]}", file=sys.stderr)
        return kind.extract(files, atlas)

    def derive() -> Extraction:
        return kind.derive(remembered(key(kind.derive_keys), measure), files, atlas)

    return remembered(key(frozenset()), derive) if kind.derive_keys else derive()
