"""A commented config for a folder. What it had to guess, it says."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from neurofuse.cohort.patterns import Folders
from neurofuse.config.layouts import escaped
from neurofuse.discovery.scans import Found, modalities_in
from neurofuse.discovery.tables import (
    control_label,
    id_columns,
    is_named_like_label,
    label_columns,
    tables_in,
    visit_column,
)
from neurofuse.errors import UserError, listing
from neurofuse.io.cells import is_missing, one_spelling
from neurofuse.io.tables import Table
from neurofuse.paths import WORKFLOW
from neurofuse.splits import Folds


@dataclass(frozen=True)
class Guess:
    table: Table
    id: str
    modalities: list[Found]

    @property
    def merit(self) -> tuple[int, bool]:
        scanned = frozenset().union(*(found.subjects for found in self.modalities))
        return len(scanned), any(map(is_named_like_label, label_columns(self.table)))


def drafted_config(folder: Path, config_folder: Path) -> tuple[str, str]:
    """The config's text, and a sentence on what was found."""
    if not folder.is_dir():
        raise UserError(f"{folder} is no folder. Name the one that holds the study's data.")
    starter = (WORKFLOW / "config" / "starter.yaml").read_text("utf-8")
    folders = Folders(folder.resolve())
    guesses = [
        Guess(
            table,
            column,
            modalities_in(folders, _subjects(table, column), bool(visit_column(table))),
        )
        for table in tables_in(folder)
        for column in id_columns(table)
    ]
    best = max(guesses, key=lambda guess: guess.merit, default=None)
    if best is None or not best.modalities:
        return starter, "Found no table whose ids lead to scans, so this is a template to fill in."
    rivals = [
        g.id for g in guesses if g is not best and (g.table, g.merit) == (best.table, best.merit)
    ]
    lines = _cohort(best, listing(rivals), folder, config_folder)
    head, tail = starter[: starter.index("cohorts:")], starter[starter.index("# The defaults") :]
    kinds = listing(f"{found.keys['kind']} for {len(found.subjects)}" for found in best.modalities)
    text = "\n".join([f"{head}cohorts:", *lines, "", tail])
    return text, f"Found {best.table.path.name}, and {kinds}."


def _subjects(table: Table, column: str) -> list[str]:
    return sorted({cell for cell in table.text(column) if not is_missing(cell)})


def _cohort(guess: Guess, rivals: str, folder: Path, config_folder: Path) -> Iterator[str]:
    def relative(path: Path) -> str:
        nearby = os.path.relpath(path.resolve(), config_folder.resolve())
        return str(path.resolve()) if nearby.startswith("../..") else nearby

    table, labels = guess.table, label_columns(guess.table)
    label = next(filter(is_named_like_label, labels), None)
    repeated = sorted(cell for cell, n in Counter(table.text(guess.id)).items() if n > 1 and cell)
    yield f"  {_flow(folder.resolve().name[:40] or 'study')}:"
    yield "    participants:"
    yield f"      path: {_flow(relative(table.path))}"
    yield f"      id: {_flow(guess.id)}" + _comment(rivals and f"CHECK: {rivals} would fit too")
    others = _comment(f"columns with a few values: {listing(labels)}" if labels else "")
    yield f"      label: {_flow(label)}{others}" if label else f"      # label: diagnosis{others}"
    if visit := repeated and visit_column(table):
        yield f"      visit: {_flow(visit)}  # all visits are used; keep one with `where`"
    elif repeated:
        yield f"      exclude: {_flow(repeated)}  # on several rows; for visits, set `visit`"
    yield "    modalities:"
    names: Counter[str] = Counter()
    for found in guess.modalities:
        keys = dict(found.keys)
        key, prefix = "root" if "root" in keys else "path", relative(folder)
        keys[key] = str(Path(prefix if key == "root" else escaped(prefix), keys[key]))
        names[keys["kind"]] += 1
        name = keys["kind"] + (str(names[keys["kind"]]) if names[keys["kind"]] > 1 else "")
        needs_tr = "add tr, in seconds, unless sidecars give it" * (keys["kind"] == "timeseries")
        remark = "; ".join(filter(None, [f"{len(found.subjects)} found", found.remark, needs_tr]))
        yield f"      {name}: {_flow(keys)}{_comment(remark)}"
    yield from (
        _tasks(guess, label)
        if label
        else ["    # tasks: {ad_vs_cn: {positive: [AD], negative: [CN]}}"]
    )


def _tasks(guess: Guess, label: str) -> Iterator[str]:
    """Each label against the controls, among people who have every modality."""
    complete = frozenset.intersection(*(found.subjects for found in guess.modalities))
    ids = guess.table.text(guess.id)
    table = guess.table.take([row for row, id_ in enumerate(ids) if id_ in complete])
    everyone = label_columns(guess.table)[label]
    counts = Counter(one_spelling(table.text(label)))
    known = control_label(everyone)
    control = known or max(sorted(everyone), key=everyone.__getitem__)
    pairs = {
        other: min(counts[other], counts[control]) for other in sorted(everyone) if other != control
    }
    fewest = Folds(folds=3, inner_folds=2).people_per_class
    smallest = min((size for size in pairs.values() if size >= fewest), default=0)
    if 0 < smallest < Folds().people_per_class:
        folds = min(smallest, 5)
        inner = max(
            n for n in (2, 3) if Folds(folds=folds, inner_folds=n).people_per_class <= smallest
        )
        yield f"    validation: {{folds: {folds}, inner_folds: {inner}}}  # the classes are small"
    sizes = listing(f"{name} (n = {counts[name]})" for name in sorted(everyone))
    doubt = "" if known else "; check which class is the positive one"
    yield f"    {'' if smallest else '# '}tasks:{_comment(f'with every modality: {sizes}{doubt}')}"
    for other, size in pairs.items():
        name = _flow(f"{other}_vs_{control}".lower()[:40])
        task = f"{name}: {_flow({'positive': [other], 'negative': [control]})}"
        yield f"      {task}" if size >= fewest else f"    #   {task}"


def _flow(value: Any) -> str:
    text = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return text.strip()[1:-1]


def _comment(text: str) -> str:
    return f"  # {' '.join(text.split())}" if text else ""
