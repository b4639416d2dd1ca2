"""An atlas from its label image and label table, bundled or the user's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from neurofuse.atlas.label_tables import read_labels
from neurofuse.atlas.regions import Regions
from neurofuse.atlas.warping import warped
from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.fingerprints import content_digest
from neurofuse.io.grids import Grid
from neurofuse.io.images import open_image
from neurofuse.io.tables import read_table
from neurofuse.paths import WORKFLOW
from neurofuse.settings import Settings

BUNDLED = ("aal90", "aal116")
BUNDLED_FOLDER = WORKFLOW / "atlases"
# Scaled integers and single precision leave codes slightly off; interpolation leaves them far off.
_CODE_TOLERANCE = 0.01


class AtlasFiles(Settings):
    """A user's atlas, or a bundled one by `name`, with any transform to the scans' template."""

    image: str | None = None
    """A 3D NIfTI of whole-number codes, with 0 for the background."""
    labels: str | None = None
    """The table that names those codes."""
    name: Literal["aal90", "aal116"] | None = None
    """A bundled atlas, in place of `image` and `labels`."""
    space: str | None = None
    """The template on which it was drawn. By default, what `tpl-` or `space-` in the image's name
    says."""
    transform: str | None = None
    """The file with which `antsApplyTransforms` would resample it onto the scans' template: `.h5`,
    `.mat`, `.txt` or an ITK displacement field."""

    @model_validator(mode="after")
    def _is_one_atlas(self) -> Self:
        if not bool(self.image) == bool(self.labels) != bool(self.name):
            raise UserError("needs `image` and `labels`, or else the `name` of a bundled atlas.")
        return self


def _checked_choice(given: Any) -> Any:
    if isinstance(given, dict | AtlasFiles):
        return AtlasFiles.model_validate(given)
    atlas_paths(str(given), BUNDLED_FOLDER)
    return given


AtlasChoice = Annotated[str | AtlasFiles, BeforeValidator(_checked_choice)]


@dataclass(frozen=True, eq=False)
class Atlas:
    image: Path
    names: tuple[str, ...]
    codes: tuple[int, ...]
    """Each region's value in the image."""
    aliases: tuple[int, ...] = ()
    """A second code for each region, by which a time series may name it; or none at all."""
    bundled: bool = False
    space: str = ""
    """The template that it was drawn on, if that is known."""
    transform: Path | None = None

    @cached_property
    def regions(self) -> Regions:
        """The regions, numbered in the order of `names`. The image is read on first use."""
        grid, values = read_shared_volume(self.image)
        if self.bundled:
            numbering = np.zeros(256, np.uint8)
            numbering[list(self.codes)] = range(1, len(self.codes) + 1)
            return self.placed(Regions(grid, numbering[values], len(self.codes)))
        return self.placed(Regions(grid, self._checked_numbers(values), len(self.codes)))

    def placed(self, regions: Regions) -> Regions:
        """Regions of the atlas's own template, in the scans' one."""
        return warped(regions, self.transform) if self.transform else regions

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


def atlas_paths(choice: str | AtlasFiles, base: Path) -> tuple[Path, ...]:
    """The label image, the label table and any transform."""
    if isinstance(choice, AtlasFiles):
        own = [base / path for path in (choice.image, choice.labels, choice.transform) if path]
        return (*atlas_paths(choice.name, base), *own) if choice.name else tuple(own)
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
    transform = base / choice.transform if choice.transform else None
    if transform and not transform.is_file():
        raise UserError(f"there is no {transform}. Check the path.")
    if choice.name:
        return bundled_atlas(choice.name, transform)
    image, labels, *_ = paths = atlas_paths(choice, base)
    contents = tuple(map(content_digest, paths))
    return _users_atlas(image, labels, choice.space, transform, contents)


@lru_cache(maxsize=4)
def _users_atlas(
    image: Path, labels: Path, space: str | None, transform: Path | None, contents: tuple[str, ...]
) -> Atlas:
    """One object for as long as the files' `contents` last, since its maps are cached under it."""
    problems: list[str] = []
    in_image: set[int] = set()
    with collecting(problems):
        in_image = set(map(round, np.unique(read_shared_volume(image)[1]).tolist())) - {0}
    with collecting(problems):
        codes, names = zip(*read_labels(labels, in_image), strict=True)
    if problems:
        raise UserError(*problems)
    named = re.search(r"(?:tpl|space)-([A-Za-z0-9]+)", image.name)
    atlas = Atlas(image, names, codes, space=space or (named[1] if named else ""))
    _ = atlas.regions
    return replace(atlas, transform=transform) if transform else atlas


@cache
def bundled_atlas(name: str, transform: Path | None = None) -> Atlas:
    image, labels = atlas_paths(name, BUNDLED_FOLDER)
    table = read_table(labels, "index")
    codes, aliases = (tuple(map(int, table.text(column))) for column in ("index", "alias"))
    return Atlas(image, tuple(table.text("name")), codes, aliases, True, "MNIColin27", transform)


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
