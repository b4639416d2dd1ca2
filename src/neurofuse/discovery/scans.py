"""The modalities in a folder: by known layouts first, and else by ids in file names."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from neurofuse.cohort.patterns import Folders, Pattern
from neurofuse.cohort.people import Participant, People
from neurofuse.cohort.scans import entities_of, matching_files
from neurofuse.config.layouts import escaped, layouts, with_layout
from neurofuse.features import KINDS
from neurofuse.features.base import ScanKind
from neurofuse.io.images import is_image_name

_MOST_FILES, _MOST_ROOTS = 50_000, 40
# The first that fits a path names the kind.
_KIND_BY_NAME = {
    r"mw[cp]1": {"kind": "gm"},
    r"\.1D$": {"kind": "timeseries"},
    r"cbf|perfusion": {"kind": "cbf"},
    r"(?<![a-z])asl(?![a-z])": {"kind": "asl"},
    r"pet|fdg|av45|suvr": {"kind": "pet"},
    r"bold|rest|fmri": {"kind": "bold"},
    r"t1|mprage": {"kind": "t1w"},
}


@dataclass(frozen=True)
class Found:
    keys: dict[str, Any]
    """The modality's config, with paths relative to the folder."""
    subjects: frozenset[str]
    remark: str = ""


def modalities_in(folders: Folders, subjects: Sequence[str], has_visits: bool) -> list[Found]:
    people = People([Participant(s, s, "", s, "", "", None, "") for s in subjects])
    return list(_by_layout(folders, people, has_visits)) or list(_by_name(folders.base, subjects))


def _by_layout(folders: Folders, people: People, has_visits: bool) -> Iterator[Found]:
    claimed: set[str] = set()
    for root in _roots(folders.base):
        # Raw BIDS comes last, as its patterns also fit the names of derivatives.
        for layout in sorted(layouts(), key=lambda layout: layout == "bids"):
            for name in layouts()[layout]:
                keys = {"kind": name, "layout": layout, "root": root}
                kind = KINDS[name].model_validate(with_layout(keys))
                assert isinstance(kind, ScanKind)
                if next(Pattern(kind.path).subjects(folders.base, whole=True), None) is None:
                    continue
                files = matching_files(Pattern(kind.path), kind, people, folders)
                paths = {path for own in files.values() for path in own}
                derived = layout == "bids" and any("desc" in entities_of(path) for path in paths)
                if paths and paths.isdisjoint(claimed) and not derived:
                    claimed |= paths
                    yield _narrowed(keys, _by_session(files) if has_visits else files)


def _by_session(files: dict[str, list[str]]) -> dict[str, list[str]]:
    """The table's visits choose among sessions, so each person's first stands for the rest."""
    return {
        id_: [
            path for path in own if entities_of(path).get("ses") == entities_of(own[0]).get("ses")
        ]
        for id_, own in files.items()
    }


def _roots(base: Path) -> list[str]:
    below = [*sorted(base.glob("*/")), *sorted(base.glob("derivatives/*/"))]
    folders = [path for path in below if not path.name.startswith((".", "sub-"))]
    return [".", *(str(path.relative_to(base)) for path in folders[:_MOST_ROOTS])]


def _narrowed(keys: dict[str, Any], files: dict[str, list[str]]) -> Found:
    """Where people have several files, choose the commonest value of each entity that differs."""
    entities, remarks = {}, []
    while crowded := next((own for own in files.values() if len(own) > 1), None):
        named = list(map(entities_of, crowded))
        key = next((k for own in named for k in own if len({n.get(k) for n in named}) > 1), None)
        if key is None:
            keys = keys | {"several": "first"}
            remarks.append("some people have several files")
            break
        counts = Counter(entities_of(path).get(key) for own in files.values() for path in own)
        entities[key] = max(sorted(counts, key=str), key=lambda v: (v == "rest", counts[v]))
        remarks.append(
            f"{key} could also be {', '.join(sorted(str(v) for v in counts if v != entities[key]))}"
        )
        files = {
            i: [p for p in own if entities_of(p).get(key) == entities[key]]
            for i, own in files.items()
        }
    subjects = frozenset(id_ for id_, own in files.items() if own)
    return Found(keys | ({"entities": entities} if entities else {}), subjects, "; ".join(remarks))


def _by_name(base: Path, subjects: Sequence[str]) -> Iterator[Found]:
    """Each path's longest id becomes {subject}, and paths that then agree are one modality."""
    known, lengths = set(subjects), sorted(set(map(len, subjects)), reverse=True)
    patterns: dict[str, set[str]] = {}
    for path in islice(_scan_paths(base), _MOST_FILES):
        pieces = (path[start : start + n] for n in lengths for start in range(len(path) - n + 1))
        if subject := next((piece for piece in pieces if piece in known), None):
            patterns.setdefault(escaped(path).replace(subject, "{subject}"), set()).add(subject)
    most = max(map(len, patterns.values()), default=0)
    for pattern, own in sorted(patterns.items()):
        keys = next(
            (k for name, k in _KIND_BY_NAME.items() if re.search(name, pattern, re.I)), None
        )
        if keys and len(own) > most / 4:
            in_doubt = keys["kind"] in ("pet", "cbf", "bold")
            remark = (
                "taken to be in template space; otherwise add space: native" if in_doubt else ""
            )
            yield Found(keys | {"path": pattern}, frozenset(own), remark)


def _scan_paths(base: Path) -> Iterator[str]:
    for folder, below, names in os.walk(base):
        below[:] = sorted(name for name in below if not name.startswith("."))
        for name in sorted(names):
            if (
                name[0] != "."
                and not name.endswith(".hdr")
                and (is_image_name(name) or name.endswith(".1D"))
            ):
                yield os.path.relpath(Path(folder, name), base)
