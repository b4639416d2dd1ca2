"""An atlas from its label image and label table, bundled or the user's."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from neurofuse.atlas.regions import Regions
from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.grids import Grid
from neurofuse.io.images import open_image
from neurofuse.io.tables import Table, read_table
from neurofuse.paths import WORKFLOW
from neurofuse.settings import Settings

BUNDLED = ("aal90", "aal116")
BUNDLED_FOLDER = WORKFLOW / "atlases"
# Scaled integers and single precision leave codes slightly off; interpolation leaves them far off.
_CODE_TOLERANCE = 0.01


class AtlasFiles(Settings):
    """A user's atlas."""

    image: str
    labels: str


@dataclass(frozen=True, eq=False)
class Atlas:
    image: Path
    names: tuple[str, ...]
    codes: tuple[int, ...]
    """Each region's value in the image."""
    aliases: tuple[int, ...] = ()
    """A second code for each region, by which a time series may name it; or none at all."""
    bundled: bool = False

    @cached_property
    def regions(self) -> Regions:
        """The regions, numbered in the order of `names`. The image is read on first use."""
        grid, values = read_shared_volume(self.image)
        if self.bundled:
            numbering = np.zeros(256, np.uint8)
            numbering[list(self.codes)] = range(1, len(self.codes) + 1)
            return Regions(grid, numbering[values], len(self.codes))
        return Regions(grid, self._checked_numbers(values), len(self.codes))

    def _checked_numbers(self, values: Array) -> Array:
        labelled = np.flatnonzero(values)
        found, which = np.unique(values[labelled], return_inverse=True)
        if (fractions := found[np.abs(found - np.rint(found)) > _CODE_TOLERANCE]).size:
            raise UserError(
                f"{self.image} holds values that are no region codes, such as {fractions[0]:.4g}. "
                "Use a label image, and resample it by nearest neighbour only."
            )
        codes = [round(code) for code in found.tolist()]
        numbering = {0: 0} | {code: number for number, code in enumerate(self.codes, start=1)}
        problems = []
        if unnamed := sorted(set(codes) - set(numbering)):
            problems.append(
                f"{self.image} holds {len(unnamed)} codes that its label table lacks: "
                f"{listing(unnamed, 20)}. Add them, or check that the two files belong together."
            )
        if absent := sorted(set(self.codes) - set(codes)):
            described = [f"{self.names[numbering[code] - 1]} ({code})" for code in absent]
            problems.append(
                f"the label table names {len(absent)} regions that {self.image} lacks: "
                f"{listing(described, 20)}. "
                "Remove them, or check that the two files belong together."
            )
        if problems:
            raise UserError(*problems)
        numbers = np.zeros(len(values), np.min_scalar_type(len(self.codes)))
        numbers[labelled] = np.array([numbering[code] for code in codes])[which]
        return numbers


def atlas_paths(choice: str | AtlasFiles, base: Path) -> tuple[Path, Path]:
    """The label image and the label table."""
    if isinstance(choice, AtlasFiles):
        return base / Path(choice.image).expanduser(), base / Path(choice.labels).expanduser()
    if choice not in BUNDLED:
        raise UserError(
            f"unknown atlas '{choice}'. {suggestion(choice, BUNDLED)} "
            "Give your own as {image: atlas.nii.gz, labels: labels.tsv}."
        )
    return BUNDLED_FOLDER / "aal" / "aal.nii.gz", BUNDLED_FOLDER / "aal" / f"{choice}.tsv"


def load_atlas(choice: str | AtlasFiles, base: Path) -> Atlas:
    """A user's image is checked against its table at once. A bundled one is read when needed."""
    if isinstance(choice, str):
        return bundled_atlas(choice)
    image, labels = atlas_paths(choice, base)
    problems: list[str] = []
    with collecting(problems), _naming_the_file(image):
        open_image(image)
    with collecting(problems):
        atlas = Atlas(image, *_read_labels(read_table(labels, "index")))
    if problems:
        raise UserError(*problems)
    _ = atlas.regions
    return atlas


@cache
def bundled_atlas(name: str) -> Atlas:
    image, labels = atlas_paths(name, BUNDLED_FOLDER)
    table = read_table(labels, "index")
    aliases = tuple(map(int, table.text("alias")))
    return Atlas(image, *_read_labels(table), aliases, bundled=True)


def read_shared_volume(path: Path) -> tuple[Grid, Array]:
    """A label image or mask, with 0 where it has no number."""
    with _naming_the_file(path):
        image = open_image(path)
        return image.grid, np.nan_to_num(image.volume(), posinf=0, neginf=0)


@contextmanager
def _naming_the_file(path: Path) -> Iterator[None]:
    """A fault in a file that all participants share stops the run, and excludes nobody."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    except UserError as error:
        raise UserError(*error.problems) from None


def _read_labels(table: Table) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Names and codes in the order of the codes, without the background."""
    indices = table.numbers(["index"])[:, 0]
    rows = list(zip(indices.tolist(), table.text("name"), table.lines, strict=True))
    if bad := [line for index, _, line in rows if not index.is_integer()]:
        raise UserError(f"{table.path}: 'index' is no whole number on row {listing(bad)}.")
    rows = sorted(row for row in rows if row[0] != 0)
    names, codes = tuple(name for _, name, _ in rows), tuple(int(index) for index, _, _ in rows)
    problems = [] if rows else [f"{table.path} names no region. List one per row."]
    if blank := [line for _, name, line in rows if not name]:
        problems.append(f"{table.path}: 'name' is empty on row {listing(blank)}. Fill it in.")
    for column, cells in (("index", codes), ("name", names)):
        if repeated := [cell for cell, n in Counter(cells).items() if cell and n > 1]:
            problems.append(
                f"{table.path}: duplicate {column}: {listing(repeated)}. Give each region its own."
            )
    if problems:
        raise UserError(*problems)
    return names, codes
