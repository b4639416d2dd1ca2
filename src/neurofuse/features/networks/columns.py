"""Which column of a time-series table is which region of the atlas."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from neurofuse.atlas.loading import Atlas, bundled_atlas
from neurofuse.data import Array
from neurofuse.errors import UnusableScan, listing
from neurofuse.io.cells import spelling_key
from neurofuse.io.series import Series, whole_number

# C-PAC writes #2001, AFNI Mean_2001 and R X2001.
_CODE_PREFIX = re.compile(r"^(#|(nz)?mean_|x)(?=\d+$)")


def regional_series(table: Series, atlas: Atlas) -> tuple[Array, tuple[str, ...]]:
    """Time by region signals in atlas order, NaN for absent regions, and any doubts."""
    if table.header is None and _starts_with_codes(table, atlas):
        table = table.under_first_row()
    if _is_symmetric(table):
        raise UnusableScan(
            f"{table.path.name} is a correlation matrix (square and symmetric), not a time "
            "series. Name the table with one row per volume."
        )
    if _known_share([row[0] for row in table.rows], atlas) > 0.9 and not _counts_rows(table):
        raise _transposed(table)
    as_r_names_them = [f"V{number}" for number in range(1, table.width + 1)]
    unnamed = not table.header or list(table.header) == as_r_names_them
    columns, flags = _by_position(table, atlas) if unnamed else _by_label(table, atlas)
    series = np.full((len(table.rows), len(atlas.names)), np.nan)
    series[:, list(columns)] = table.numbers(list(columns.values()))
    return series, flags


def _whole(atlas: Atlas) -> Atlas:
    """Pipelines write all of AAL, of which aal90 is the first 90 regions."""
    return bundled_atlas("aal116") if atlas.bundled else atlas


def _fits(count: int, atlas: Atlas) -> bool:
    return count in (len(atlas.names), len(_whole(atlas).names))


def _label(cell: str) -> str | int:
    text = _CODE_PREFIX.sub("", spelling_key(cell))
    return text if (code := whole_number(text)) is None else code


def _labellings(atlas: Atlas) -> list[Sequence[str | int]]:
    return [[_label(name) for name in atlas.names], atlas.codes, atlas.aliases]


def _known_share(cells: Sequence[str], atlas: Atlas) -> float:
    labels = set(map(_label, cells))
    return max(len(labels & set(known)) for known in _labellings(_whole(atlas))) / len(cells)


def _counts_up(codes: Sequence[object], start: int) -> bool:
    return list(codes) == list(range(start, start + len(codes)))


def _counts_rows(table: Series) -> bool:
    numbers = [whole_number(row[0]) for row in table.rows]
    return _counts_up(numbers, 0) or _counts_up(numbers, 1)


def _starts_with_codes(table: Series, atlas: Atlas) -> bool:
    """Whether a first row of bare numbers labels the columns, rather than being a volume."""
    cells = [cell for cell in table.rows[0] if cell]
    codes = [whole_number(cell) for cell in cells]
    if None in codes or len(set(codes)) <= len(codes) / 2:
        return False
    if _counts_up(codes, 0) or _counts_up(codes, 1) or _known_share(cells, atlas) > 0.75:
        return True
    # Codes of another atlas are whole where the signals are not, and far outside their range.
    numbers = table.numbers([column for column, cell in enumerate(table.rows[0]) if cell])
    first, rest = numbers[0], numbers[1:]
    outlying = np.abs(first - rest.mean(axis=0)) > 2 * np.ptp(rest, axis=0)
    return bool((rest % 1 > 0).any() and outlying.mean() > 0.5)


def _is_symmetric(table: Series) -> bool:
    if (n_label_columns := table.width - len(table.rows)) not in (0, 1):
        return False
    try:
        square = table.numbers(range(n_label_columns, table.width))
    except UnusableScan:
        return False  # Text is refused later, if it is in a region's column.
    return bool(np.allclose(square, square.T, equal_nan=True))


def _by_position(table: Series, atlas: Atlas) -> tuple[dict[int, int], tuple[str, ...]]:
    if not _fits(table.width, atlas):
        raise _mismatch(
            table,
            atlas,
            f"has {table.width} columns and no header, but the atlas has {len(atlas.names)} "
            "regions",
        )
    doubt = f"{table.path.name} would fit the atlas transposed too; its rows were read as volumes"
    flags = (doubt,) if _fits(len(table.rows), atlas) else ()
    return {region: region for region in range(len(atlas.names))}, flags


def _by_label(table: Series, atlas: Atlas) -> tuple[dict[int, int], tuple[str, ...]]:
    labelled = [(_label(cell), column) for column, cell in enumerate(table.header or ()) if cell]
    labels, column_of = [label for label, _ in labelled], dict(labelled)
    if _counts_up(labels, 0):
        # pandas numbers unnamed columns from 0. Read as codes, each would be off by one.
        if _fits(len(labels), atlas):
            return {region: column_of[region] for region in range(len(atlas.names))}, ()
        if not _fits(len(labels) - 1, atlas):
            raise _mismatch(table, atlas, f"has {len(labels)} columns that are numbered from 0")
    if _counts_up(labels, 1) and not _fits(len(labels), atlas):
        # Every atlas has a region 1, and so has a row of volume numbers.
        near_aal = 0.9 * len(atlas.names) <= len(labels) <= len(_whole(atlas).names)
        if _fits(len(table.rows), atlas) or (atlas.bundled and not near_aal):
            raise _mismatch(table, atlas, f"has {len(labels)} columns that are numbered from 1")
    which = int(np.argmax([len(set(known) & set(labels)) for known in _labellings(atlas)]))
    known, all_known = _labellings(atlas)[which], {0, *_labellings(_whole(atlas))[which]}
    columns = {region: column_of[label] for region, label in enumerate(known) if label in column_of}
    if not columns:
        raise _mismatch(table, atlas, f"names no region of the atlas: it has {listing(labels, 4)}")
    if repeated := [label for label, n in Counter(labels).items() if n > 1 and label in known]:
        raise UnusableScan(f"{table.path.name} has several columns for {listing(repeated)}.")
    foreign = [label for label in labels if isinstance(label, int) and label not in all_known]
    if not foreign:
        return columns, ()
    fault = f"has codes that the atlas lacks: {listing(foreign)}"
    if atlas.bundled and len(foreign) > len(labels) / 10:  # Another atlas, sharing codes by chance.
        raise _mismatch(table, atlas, fault)
    return columns, (f"{table.path.name} {fault}",)


def _mismatch(table: Series, atlas: Atlas, fault: str) -> UnusableScan:
    if _fits(len(table.rows), atlas) and not _fits(table.width, atlas):
        return _transposed(table)
    return UnusableScan(
        f"{table.path.name} {fault}. Set atlas to the one that the table was made with, or head "
        f"its columns with region names, such as {atlas.names[0]}."
    )


def _transposed(table: Series) -> UnusableScan:
    return UnusableScan(
        f"{table.path.name} looks transposed: its {len(table.rows)} rows fit the atlas's regions "
        f"and its {table.width} columns do not. Save it with a row per volume."
    )
