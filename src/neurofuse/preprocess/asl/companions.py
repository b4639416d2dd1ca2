"""The files that BIDS keeps beside an ASL series. Planning looks for them, so nothing raises."""

from contextlib import suppress
from glob import escape
from pathlib import Path

from neurofuse.errors import UnusableScan
from neurofuse.io.images import image_stem
from neurofuse.io.sidecars import applicable, read_sidecars, sidecar_roles


def find_context(scan: Path) -> Path | None:
    stem = _sibling_stem(scan, "aslcontext")
    with suppress(OSError):
        if (own := scan.parent / f"{stem}.tsv").exists():
            return own
        return next(applicable(scan, stem, ".tsv"), None)
    return None


def find_m0(scan: Path) -> Path | None:
    """The m0scan with the scan's own name, or else the only one that is `IntendedFor` it."""
    with suppress(OSError):
        for extension in (".nii.gz", ".nii"):
            if (own := scan.parent / (_sibling_stem(scan, "m0scan") + extension)).exists():
                return own
        if scan.parent.name != "perf":
            return None
        pattern = f"{escape(scan.name.partition('_')[0])}_*m0scan.nii*"
        for folder in (scan.parent, scan.parent.with_name("fmap")):
            if intended := [m0 for m0 in folder.glob(pattern) if _is_intended(m0, scan)]:
                return intended[0] if len(intended) == 1 else None
    return None


def _sibling_stem(scan: Path, suffix: str) -> str:
    parts = image_stem(scan).split("_")
    return "_".join([*(parts[:-1] if parts[-1] == "asl" else parts), suffix])


def _is_intended(m0: Path, scan: Path) -> bool:
    sidecars = sidecar_roles(m0, image_stem(m0))
    try:
        fields = read_sidecars({role: path for role, path in sidecars.items() if path.exists()})
    except UnusableScan:
        return False
    targets = fields.get("IntendedFor")
    targets = targets if isinstance(targets, list) else [targets]
    return any(image_stem(Path(str(target))) == image_stem(scan) for target in targets)
