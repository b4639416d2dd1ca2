"""What a cohort's artifacts say was done."""

from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from neurofuse.classification import CLASSIFIERS
from neurofuse.cohort.people import pooled_id
from neurofuse.evaluation.analysis_names import is_whole, method_of, subset_of
from neurofuse.features import KINDS
from neurofuse.features.base import Kind, ScanKind
from neurofuse.features.image import ImageKind
from neurofuse.io.artifacts import Record, grouped, read_records
from neurofuse.io.images import is_image_name
from neurofuse.io.names import file_name
from neurofuse.report.methods.phrases import is_worth_stating
from neurofuse.search.auto import AUTO, auto_plugins
from neurofuse.selection import SELECTORS

_COUNTS = ("listed", "analysed", "missing", "failed", "excluded", "persons", "incomplete")


@dataclass(frozen=True)
class Modality:
    name: str
    cohort: "Cohort"
    """The one whose settings apply."""
    scans: list[Record]
    """The qc rows of those who were analysed."""
    failed: int
    features: list[str]

    @property
    def width(self) -> int:
        return len(self.features)

    @property
    def settings(self) -> dict[str, Any]:
        return self.cohort.settings["modalities"][self.name]

    @cached_property
    def kind(self) -> Kind:
        return KINDS.load({self.settings["kind"]: self.settings})

    @property
    def is_image(self) -> bool:
        return isinstance(self.kind, ImageKind)

    @property
    def is_native(self) -> bool:
        return isinstance(self.kind, ImageKind) and self.kind.is_native

    @property
    def atlas(self) -> dict[str, Any] | None:
        if not (isinstance(self.kind, ScanKind) and self.kind.uses_atlas):
            return None
        choice = self.settings["atlas"] or self.cohort.settings["atlas"]
        return choice if isinstance(choice, dict) else {"name": choice, "transform": None}

    @property
    def takes_combat(self) -> bool:
        return any("combat" in step for step in self.kind.steps([{"combat": {}}]))

    @property
    def from_dicom(self) -> bool:
        own = (row for row in self.cohort.table("scans") if row["modality"] == self.name)
        paths = (row["path"] for row in own if row["role"] == "path")
        return self.is_image and not all(map(is_image_name, paths))

    @property
    def own_settings(self) -> dict[str, Any]:
        """Those that its kind adds to the common ones, less any that name files."""
        files = self.kind.shared_files()
        files |= self.kind.patterns() if isinstance(self.kind, ScanKind) else {}
        common = (ImageKind if self.is_image else ScanKind).model_fields
        return {
            key: value
            for key, value in self.settings.items()
            if key not in common and value not in files.values() and is_worth_stating(value)
        }

    def recorded(self, column: str) -> list[str]:
        """A quality figure, for the scans that have it."""
        return [row[column] for row in self.scans if row.get(column)]

    def above(self, column: str, limit: float) -> int:
        return sum(float(value) > limit for value in self.recorded(column))


@dataclass(frozen=True)
class Task:
    name: str
    cohort: "Cohort"

    @property
    def settings(self) -> dict[str, Any]:
        return self.cohort.settings["tasks"][self.name]

    @property
    def modalities(self) -> list[str]:
        return sorted(self.settings["modalities"] or self.cohort.settings["modalities"])

    @cached_property
    def classes(self) -> list[Record]:
        """Of two, the second is the positive one."""
        return read_records(self.folder / "classes.tsv", _COUNTS)

    @cached_property
    def people(self) -> list[Record]:
        return read_records(self.folder / "people.tsv")

    def distinct(self, column: str) -> int:
        return len({row[column] for row in self.people} - {""})

    @property
    def folds(self) -> list[int]:
        """How many each repeat has."""
        return [len(set(folds) - {""}) for folds in self._tested_by]

    @property
    def untested(self) -> list[int]:
        return [folds.count("") for folds in self._tested_by]

    @property
    def tested(self) -> list[int]:
        return [len(self.people) - count for count in self.untested]

    @cached_property
    def _tested_by(self) -> list[list[str]]:
        by_repeat = grouped(read_records(self.folder / "splits.tsv"), "repeat")
        return [[row["fold"] for row in rows] for rows in by_repeat.values()]

    @cached_property
    def metrics(self) -> list[Record]:
        return [row for row in self.cohort.table("metrics") if row["task"] == self.name]

    @property
    def folder(self) -> Path:
        return self.cohort.folder / "tasks" / file_name(self.name)


class Cohort:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        config = yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))
        ((self.name, self.settings),) = config["cohorts"].items()
        self.tasks = [Task(name, self) for name in self.settings["tasks"]]
        self.methods = list(map(_in_full, self.settings["methods"]))
        self._tables: dict[str, list[Record]] = {}

    def table(self, name: str) -> list[Record]:
        """One of the cohort's tables. A run that does not write it gives no rows."""
        if name not in self._tables:
            path = self.folder / f"{name}.tsv"
            self._tables[name] = read_records(path) if path.exists() else []
        return self._tables[name]

    @cached_property
    def sources(self) -> list["Cohort"]:
        """Where people were chosen and features extracted: here, or in each cohort of a pool."""
        pool = self.settings["pool"]
        return [Cohort(self.folder.parent / file_name(name)) for name in pool] if pool else [self]

    @cached_property
    def modalities(self) -> list[Modality]:
        """Those that some task uses, with the settings that the folds apply."""
        used = {name for task in self.tasks for name in task.modalities}
        return [self._modality(name, self) for name in sorted(used or self.settings["modalities"])]

    @cached_property
    def extracted(self) -> list[Modality]:
        """The same, once for each source, since a pool's cohorts may differ in their settings."""
        found = (self._modality(m.name, source) for m in self.modalities for source in self.sources)
        return [modality for modality in found if modality.scans]

    @property
    def registers_t1s(self) -> bool:
        """For their own features, or to carry other scans to the template."""
        scans = self.extracted
        return any(m.settings["kind"] == "t1w" or "t1" in m.recorded("route") for m in scans)

    @property
    def versions(self) -> dict[str, str]:
        return {row["package"]: row["version"] for row in self.table("versions")}

    @property
    def fell_back(self) -> bool:
        """Whether some chosen selection was empty, so that the top-ranked feature stood in."""
        return any(
            row.get("fell_back") == "true"
            for task in self.tasks
            for method in {row["method"] for row in task.metrics}
            for row in read_records(task.folder / file_name(method) / "parameters.tsv")
        )

    @property
    def has_visits(self) -> bool:
        return any(task.distinct("person") < len(task.people) for task in self.tasks)

    @property
    def subsets(self) -> dict[str, list[str]]:
        """By method, what follows the @ in the names of its further analyses."""
        subsets: dict[str, list[str]] = {}
        for name in filterfalse(is_whole, grouped(self.table("metrics"), "method")):
            subsets.setdefault(method_of(name), []).append(subset_of(name))
        return subsets

    def _modality(self, name: str, source: "Cohort") -> Modality:
        prefix = "" if source is self else pooled_id(source.name, "")
        qc = read_records(self.folder / "qc" / file_name(name, ".tsv"))
        rows = [row for row in qc if row["participant_id"].startswith(prefix)]
        users = [task for task in self.tasks if name in task.modalities]
        analysed = {row["participant_id"] for task in users for row in task.people}
        usable = [row for row in rows if row["status"] == "ok"]
        scans = [row for row in usable if not users or row["participant_id"] in analysed]
        with np.load(self.folder / "features" / file_name(name, ".npz")) as arrays:
            features = arrays["features"].tolist()
        return Modality(name, source, scans, sum(r["status"] == "failed" for r in rows), features)


def _in_full(entry: dict[str, Any]) -> dict[str, Any]:
    """config.yaml gives `auto` only the settings that differ from each part's defaults."""
    entry = entry | {"title": entry["name"] or entry["method"]}
    if entry["method"] != AUTO:
        return entry
    selectors, classifiers = auto_plugins(entry["grids"])
    grids: dict[str, dict[str, Any]] = {}
    for dumped in (*map(SELECTORS.dump, selectors), *map(CLASSIFIERS.dump, classifiers)):
        ((name, own),) = dumped.items()
        first = grids.get(name, own)  # A part that is tried twice has both values.
        grids[name] = {key: v if v == first[key] else [first[key], v] for key, v in own.items()}
    return entry | {"grids": grids}
