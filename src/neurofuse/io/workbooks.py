"""An xlsx workbook as rows of text, the way its cells are shown."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from neurofuse.errors import UserError

_ZERO_PADDED = re.compile("00+")


def read_sheets(path: Path, most_bytes: int, most_cells: int) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    too_large = UserError(
        f"{path} is too large: the limits are {most_bytes:,} bytes unpacked and {most_cells:,} "
        "cells. Save only the rows and columns that the study needs."
    )
    sheets: dict[str, list[list[str]]] = {}
    try:
        with path.open("rb") as file:
            if sum(member.file_size for member in ZipFile(file).infolist()) > most_bytes:
                raise too_large
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows.
                sheets[sheet.title] = []
                for row in sheet.iter_rows():
                    if (most_cells := most_cells - len(row)) < 0:
                        raise too_large
                    sheets[sheet.title].append(list(map(_text, row)))
    except (FileNotFoundError, PermissionError, BadZipFile, KeyError, ParseError) as error:
        raise UserError(f"cannot read the workbook {path} ({error}). Check the file.") from None
    return sheets


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, datetime):
        return cell.value.date().isoformat()
    if isinstance(cell.value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return str(cell.value)
