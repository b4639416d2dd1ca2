"""An atlas's codes and names, as TemplateFlow, AAL, FSL and FreeSurfer ship them."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from neurofuse.errors import UserError, listing
from neurofuse.io.series import whole_number
from neurofuse.io.tables import read_table
from neurofuse.io.text import read_text

Labels = list[tuple[int, str]]


def read_labels(path: Path, in_image: Collection[int]) -> Labels:
    """Codes with their names, in order of code and without the background."""
    if path.suffix.lower() == ".xml":
        labels = _from_xml(path)
    elif path.suffix.lower() == ".xlsx" or re.search(r"(?i)\bindex\b", _uncommented(path)[:2000]):
        labels = _from_named_columns(path)
    else:
        labels = _from_bare_columns(path, in_image)
    labels = sorted(label for label in labels if label[0] != 0)
    # A lookup table such as FreeSurfer's serves many images, so it names far more than any has.
    if len(labels) > 2 * len(in_image) > 0:
        labels = [label for label in labels if label[0] in in_image]
    problems = [] if labels else [f"{path} names no region. List an index and a name per row."]
    if blank := [code for code, name in labels if not name]:
        problems.append(f"{path}: 'name' is empty for index {listing(blank)}. Fill it in.")
    for column, cells in zip(("index", "name"), zip(*labels, strict=True), strict=False):
        if repeated := [cell for cell, n in Counter(cells).items() if cell and n > 1]:
            problems.append(
                f"{path}: duplicate {column}: {listing(repeated)}. Give each region its own."
            )
    if problems:
        raise UserError(*problems)
    return labels


def _uncommented(path: Path) -> str:
    return re.sub(r"(?m)^\s*#.*$", "", read_text(path))


def _from_named_columns(path: Path) -> Labels:
    table = read_table(path, "index")
    codes = table.numbers(["index"])[:, 0].tolist()
    if bad := [
        line for code, line in zip(codes, table.lines, strict=True) if not code.is_integer()
    ]:
        raise UserError(f"{path}: 'index' is no whole number on row {listing(bad)}.")
    return list(zip(map(int, codes), table.text("name"), strict=True))


def _from_bare_columns(path: Path, in_image: Collection[int]) -> Labels:
    """The codes are the numbers that fit the image best. The names are the text nearest them."""
    lines = [line for line in _uncommented(path).splitlines() if line.strip()]
    separator = next((s for s in "\t;," if all(s in line for line in lines)), None)
    rows = [[cell.strip(' "') for cell in line.split(separator)] for line in lines]
    columns = list(zip(*rows, strict=False))
    numbers = [list(map(whole_number, column)) for column in columns]
    codes = {at: [n or 0 for n in own] for at, own in enumerate(numbers) if None not in own}
    texts = [at for at in range(len(columns)) if at not in codes]
    # Between spaces, two columns of text may well be one name of two words.
    if not codes or not texts or (not separator and (texts[1:] or len(set(map(len, rows))) > 1)):
        raise UserError(
            f"{path} is no label table, or its names hold spaces. "
            "Separate its columns by tabs, and head them `index` and `name`."
        )
    fitting = max(codes, key=lambda at: len(set(codes[at]) & set(in_image)))
    names = columns[min(texts, key=lambda at: (abs(at - fitting), -at))]
    return list(zip(codes[fitting], names, strict=True))


def _from_xml(path: Path) -> Labels:
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
        # FSL numbers a probabilistic atlas's volumes from 0, and its label image holds one more.
        offset = root.findtext("header/type", "").lower().startswith("probab")
        return [
            (
                int(label.get("index") or label.findtext("index", "")) + offset,
                (label.findtext("name") or label.text or "").strip(),
            )
            for label in root.iter("label")
        ]
    except (ElementTree.ParseError, ValueError) as error:
        raise UserError(f"{path} is no FSL or SPM label file ({error}). Check it.") from None
