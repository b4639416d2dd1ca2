"""Stage `features`: one part of a modality's scans, each reduced to regional values."""

import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from neurofuse.atlas import Atlas, load_atlas
from neurofuse.cohort.scans import Roles, located, shared_roles
from neurofuse.config.fields import AtlasChoice, Modality
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan
from neurofuse.features.base import ScanKind
from neurofuse.io.artifacts import write_tree, write_tsv
from neurofuse.io.fingerprints import stamp
from neurofuse.stages.scan_cache import remembered


def run(
    base: Path,
    kind: Modality,
    atlas: AtlasChoice,
    context: str,
    scans: dict[str, dict[str, str]],
    series: Path,
    extractions: Path,
) -> None:
    """`context` fingerprints what all scans share: the code, the atlas and any mask."""
    assert isinstance(kind, ScanKind)
    regions, shared = load_atlas(atlas, base), shared_roles(kind, base)
    outcomes: dict[str, dict[str, object]] = {}
    for id_, roles in scans.items():
        try:
            extraction = _extract(kind, roles, located(shared, base), base, regions, context)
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
    kind: ScanKind, roles: Roles, shared: Mapping[str, Path], base: Path, atlas: Atlas, context: str
) -> Extraction:
    files = {**shared, **located(roles, base)}
    stamps = {role: stamp(files[role]) for role in roles}
    for role, path in roles.items():
        if stamps[role] == "absent":
            what = "the scan" if role == "path" else f"its {role} file"
            raise UnusableScan(f"{what} {path} cannot be found. Restore it or correct the path.")

    def key(ignored: frozenset[str]) -> object:
        read = {role: (roles[role], stamps[role]) for role in roles.keys() - ignored}
        return context, read, kind.model_dump(mode="json", exclude=set(ignored))

    def measure() -> Extraction:
        print(f"Reading {roles['path']}", file=sys.stderr)
        return kind.extract(files, atlas)

    def derive() -> Extraction:
        return kind.derive(remembered(key(kind.derive_keys), measure), files, atlas)

    return remembered(key(frozenset()), derive) if kind.derive_keys else derive()
