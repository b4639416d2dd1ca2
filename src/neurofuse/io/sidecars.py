"""The BIDS JSON file beside a scan."""

import json
from pathlib import Path
from typing import Any

from neurofuse.errors import UnusableScan
from neurofuse.io.images import image_stem


def sidecar_path(scan: Path) -> Path:
    return scan.with_name(f"{image_stem(scan)}.json")


def read_sidecar(path: Path | None) -> dict[str, Any]:
    """Its fields, or none if the scan has no sidecar."""
    if path is None:
        return {}
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UnusableScan(f"{path.name} is not valid JSON ({error}). Correct it.") from None
    if not isinstance(fields, dict):
        raise UnusableScan(f"{path.name} holds no named fields, as a BIDS sidecar must.")
    return fields
