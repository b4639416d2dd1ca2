"""The files that stages write and read back. A file appears whole or not at all."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

Record = dict[str, Any]

MISSING = "n/a"
SCRATCH = re.compile(r"\.partial-[0-9a-f]{32}.*")
_FORMULA = re.compile(r"'*([=@]|[+-](?![\d.]*$))")
_NEEDS_QUOTES = re.compile(r'[\t\n\r"]')
_FLOATS, _BOOLEANS = (float, np.floating), (bool, np.bool_)


def scratch_beside(path: Path) -> Path:
    """A hidden name that keeps the extension, by which some writers choose their format."""
    return path.with_name(f".partial-{uuid4().hex}{''.join(path.suffixes[-2:])}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_beside(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: object) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, default=lambda array: array.tolist())
    write_text(path, text + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_tsv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Numbers keep full precision, and text that a spreadsheet would run gets a leading `'`."""
    text_cell = cache(_text_cell)  # Long tables repeat their texts.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for row in chain([header], rows):
            cells = [text_cell(x) if isinstance(x, str) else _other_cell(x) for x in row]
            file.write("\t".join(cells) + "\n")


def write_records(
    path: Path, records: Sequence[Mapping[str, object]], columns: Iterable[str] = ()
) -> None:
    """A TSV of these columns, then of any further keys in the records."""
    header = list(dict.fromkeys([*columns, *chain.from_iterable(records)]))
    write_tsv(path, header, (map(record.get, header) for record in records))


def _text_cell(text: str) -> str:
    """Before Python 3.13, `csv.writer` leaves a carriage return unquoted, which splits the row."""
    text = f"'{text}" if _FORMULA.match(text) else text or MISSING
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _other_cell(value: object) -> str:
    if isinstance(value, _FLOATS):
        return MISSING if math.isnan(value) else repr(float(value))
    if isinstance(value, _BOOLEANS):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    return MISSING if value is None else _text_cell(str(value))


def read_records(path: Path, numeric: Iterable[str] = ()) -> list[Record]:
    """A table that `write_tsv` wrote: the named columns as floats, the others as text."""
    return list(stream_records(path, numeric))


def stream_records(path: Path, numeric: Iterable[str] = ()) -> Iterator[Record]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = map(_texts, csv.reader(file, delimiter="\t"))
        header = next(rows)
        numbers = set(numeric).intersection(header)
        for row in rows:
            record: Record = dict(zip(header, row, strict=True))
            for key in numbers:
                record[key] = float(record[key] or "nan")
            yield record


def _texts(cells: list[str]) -> list[str]:
    """Most rows have nothing to undo."""
    return list(map(_text, cells)) if MISSING in cells or "'" in "".join(cells) else cells


def _text(cell: str) -> str:
    if cell == MISSING:
        return ""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def grouped(records: Iterable[Record], *keys: str) -> dict[Any, list[Record]]:
    """Records by their value of one key, or by a tuple of several, in order of appearance."""
    groups, key_of = defaultdict(list), itemgetter(*keys)
    for record in records:
        groups[key_of(record)].append(record)
    return dict(groups)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def write_tree(path: Path, tree: object) -> None:
    """Store nested dicts and lists of plain values and arrays as one .npz, without pickle.

    The file holds `tree`, a JSON outline, and one flat array per dtype. In the outline each
    array is `{"__array__": [dtype, offset, shape]}`. One zip member per array would be slow.
    """
    pools: dict[str, list[np.ndarray]] = {}
    sizes: dict[str, int] = {}

    def outline(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        pool = "text" if value.dtype.kind == "U" else value.dtype.name
        pools.setdefault(pool, []).append(value.ravel())
        offset = sizes.get(pool, 0)
        sizes[pool] = offset + value.size
        return {"__array__": [pool, offset, value.shape]}

    text = json.dumps(tree, default=outline).encode()
    members: dict[str, Any] = {
        pool: np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
        for pool, arrays in pools.items()
    }
    write_arrays(path, {"tree": np.frombuffer(text, np.uint8), **members})


def read_tree(path: Path) -> Any:
    with np.load(path) as file:
        members = dict(file)

    def fill(node: dict[str, Any]) -> object:
        if "__array__" not in node:
            return node
        pool, offset, shape = node["__array__"]
        return members[pool][offset : offset + math.prod(shape)].reshape(shape)

    return json.loads(members["tree"].tobytes(), object_hook=fill)
