"""`kind: regions`: a table per participant with a row per region, such as FreeSurfer's .stats."""

import re
from pathlib import Path
from typing import ClassVar

import numpy as np

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan, UserError
from neurofuse.features.base import Files, ScanKind
from neurofuse.io.tables import Table, read_table
from neurofuse.io.text import read_text

_ETIV = re.compile(r"^# Measure \w*IntraCranialVol,.*, ([\d.]+), mm\^3", re.MULTILINE)
_ROW_COUNT = re.compile(r"^# NRows (\d+)", re.MULTILINE)
_MEASURE = re.compile(r"^# Measure \w+, (\w+),.*, ([-\d.]+), mm\^3", re.MULTILINE)
_UNITS = {"volume_mm3": "mm3", "grayvol": "mm3", "surfarea": "mm2", "thickavg": "mm"}
_NO_REGION = {"background", "unknown"}


class RegionTable(ScanKind):
    names: str = "StructName"
    """The column that names the regions."""
    values: str = "Volume_mm3"
    """The column to read, such as `ThickAvg` or `GrayVol`."""
    adjust_head_size: bool = True
    """Each training fold regresses eTIV out of FreeSurfer's volumes and areas."""

    fold_keys: ClassVar[frozenset[str]] = ScanKind.fold_keys | {"adjust_head_size"}
    uses_atlas: ClassVar[bool] = False

    def nuisance(self) -> str | None:
        grows_with_head = _UNITS.get(self.values.lower()) in ("mm3", "mm2")
        adjusted = self.adjust_head_size and grows_with_head and self.path.endswith(".stats")
        return "icv_ml" if adjusted else None

    def companions(self, path: Path) -> dict[str, Path]:
        return {"right": path.with_name(f"rh{path.name[2:]}")} if _hemisphere(path) == "lh_" else {}

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        if _hemisphere(files["path"]) == "lh_" and "right" not in files:
            raise UnusableScan(f"{files['path'].name} has no rh file beside it. Restore that.")
        found: dict[str, float] = {}
        quality: dict[str, float] = {}
        for path in files.values():
            path.stat()  # A file that has vanished is a passing fault, and must exclude nobody.
            try:
                table, quality = (
                    _stats(path) if path.suffix == ".stats" else (read_table(path, self.names), {})
                )
                rows = zip(table.ids(self.names), table.numbers([self.values])[:, 0], strict=True)
            except UserError as error:
                raise UnusableScan(*error.problems) from None
            found |= {_hemisphere(path) + n: v for n, v in rows if n.lower() not in _NO_REGION}
        if np.isnan(values := np.array(list(found.values()))).all():
            raise UnusableScan(f"{files['path'].name} holds no value. Check that it is complete.")
        unit = _UNITS.get(self.values.lower(), self.values)
        return Extraction(values, unit, quality, features=tuple(found))


def _hemisphere(path: Path) -> str:
    return f"{path.name[:2]}_" if re.fullmatch(r"[lr]h\..*\.stats", path.name) else ""


def _stats(path: Path) -> tuple[Table, dict[str, float]]:
    """Its table, and the head's size. A file with no table gives its whole-brain volumes."""
    text = read_text(path)
    lines = list(enumerate(text.splitlines(), start=1))
    body = {number: line.split() for number, line in lines if line.strip()[:1] not in ("", "#")}
    header = next((line.split()[2:] for _, line in lines if line.startswith("# ColHeaders")), None)
    if header is None:
        header, body = ["StructName", "Volume_mm3"], dict(enumerate(_MEASURE.findall(text)))
    stated = _ROW_COUNT.search(text)
    is_ragged = any(len(row) != len(header) for row in body.values())
    if is_ragged or (stated and int(stated[1]) != len(body)):
        raise UserError(f"{path.name} is cut short or damaged. Write it again with FreeSurfer.")
    quality = {"icv_ml": float(etiv[1]) / 1000} if (etiv := _ETIV.search(text)) else {}
    return Table(path, header, list(body.values()), list(body)), quality
