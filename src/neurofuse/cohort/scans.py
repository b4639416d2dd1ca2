"""Finding each participant's files, without opening one."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

from neurofuse.cohort.ids import refuse_near_misses
from neurofuse.cohort.patterns import DATE, Folders, Pattern, Values
from neurofuse.cohort.people import Participant, People
from neurofuse.cohort.visits import nearest
from neurofuse.errors import UserError, listing
from neurofuse.features.base import Kind, ScanKind
from neurofuse.io.cells import is_missing

Roles = Mapping[str, str]
"""Paths by role, relative to the config's folder unless the config made them absolute."""

_FURTHER_SCAN = re.compile(r" \(scan \d+\)$")
_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9+]+)")
_OWN_FIELDS = {"subject", "sub", "date"}


def owner(scan: str) -> str:
    """The id behind a scan's key. Under `several: mean`, further scans' keys are numbered."""
    return _FURTHER_SCAN.sub("", scan)


def matching_files(kind: ScanKind, people: People, folders: Folders) -> dict[str, list[str]]:
    """By id, all that the kind's path and entities allow."""
    pattern, values = Pattern(kind.path), _values(kind, people)
    return {
        p.id: [x for x in _scans_among(pattern.matches(own, folders)) if _fits(x, kind, p, own)]
        for p in people.included
        if (own := values.get(p.id)) is not None
    }


def find_scans(kind: ScanKind, people: People, folders: Folders) -> dict[str, Roles]:
    """Files by scan key. A further required file is listed even if absent."""
    found, values = matching_files(kind, people, folders), _values(kind, people)
    patterns = {role: Pattern(text) for role, text in kind.patterns().items()}
    if kind.within_days is not None:
        found = _by_date(found, people.included, kind.within_days)
    _refuse_unmatched(patterns.pop("path"), people, found, values, folders)
    scans: dict[str, Roles] = {}
    for id_, paths in _chosen(found, kind.several).items():
        for number, path in enumerate(paths, start=1):
            roles = {r: _partner(path, each, values[id_], folders) for r, each in patterns.items()}
            key = id_ if number == 1 else f"{id_} (scan {number})"
            scans[key] = with_companions(kind, {"path": path, **roles}, folders.base)
    kind.check_found({role for roles in scans.values() for role in roles})
    return scans


def with_companions(kind: Kind, roles: Roles, base: Path) -> Roles:
    """Add the files that lie beside the main one and are read with it."""
    beside = kind.all_companions(located(roles, base))
    found = {role: str(path) for role, path in beside.items() if path.exists()}
    return {**roles, **{role: path.removeprefix(f"{base}/") for role, path in found.items()}}


def shared_roles(kind: Kind, base: Path) -> Roles:
    return with_companions(kind, kind.shared_files(), base)


def located(roles: Roles, base: Path) -> dict[str, Path]:
    return {role: base / path for role, path in roles.items()}


def entities_of(path: str) -> dict[str, str]:
    return dict(_ENTITY.findall(path.rpartition("/")[2]))


def _values(kind: ScanKind, people: People) -> dict[str, Values]:
    """What fills each participant's placeholders. Someone with an empty cell has no scan."""
    patterns = {role: Pattern(text) for role, text in kind.patterns().items()}
    for role, pattern in patterns.items():
        if not pattern.fields - {"date"} or ("id" in pattern.fields and not people.table.has("id")):
            raise UserError(
                f"`{role}` must hold {{subject}}, which stands for the id: {pattern.text}"
            )
    if ("date" in patterns["path"].fields) != (kind.within_days is not None):
        raise UserError("`within_days` and a {date} in `path` go together. Give both or neither.")
    wanted = [Pattern(value) for own in kind.entities.values() for value in own if value]
    fields = {field for pattern in (*patterns.values(), *wanted) for field in pattern.fields}
    columns = {field: people.table.text(field) for field in sorted(fields - _OWN_FIELDS)}
    values = {}
    for row, person in enumerate(people.included):
        own = {field: cells[row] for field, cells in columns.items()}
        if not any(map(is_missing, own.values())):
            label = re.sub(
                "[^0-9A-Za-z+]", "", person.subject.removeprefix("sub-").split("_ses-")[0]
            )
            values[person.id] = {**own, "subject": person.subject, "sub": f"sub-{label}"}
    return dict(values)


def _scans_among(paths: Sequence[str]) -> list[str]:
    """A wildcard also catches sidecars, and both halves of a pair."""
    return [
        path
        for path in paths
        if not path.endswith(".json") and not (path.endswith(".hdr") and f"{path[:-3]}img" in paths)
    ]


def _fits(path: str, kind: ScanKind, person: Participant, values: Values) -> bool:
    """A visit and a named space are entities too, for the files that have them."""
    own = entities_of(path)
    implied = {"ses": person.visit or entities_of(person.subject).get("ses", "")}
    wanted: dict[str, Sequence[str | None]] = {
        key: (value,) for key, value in implied.items() if value and key in own
    }
    wanted |= kind.wanted_entities(own)
    return all(
        any(
            _same(
                own.get(key),
                Pattern(value).filled(values) if value and "{" in value else value,
                key,
            )
            for value in choices
        )
        for key, choices in wanted.items()
    )


def _same(found: str | None, wanted: str | None, key: str) -> bool:
    if found is None or wanted is None:
        return found == wanted
    found, wanted = (text.lower().removeprefix(f"{key}-") for text in (found, wanted))
    return fnmatchcase(found, wanted) or ((found + wanted).isdigit() and int(found) == int(wanted))


def _by_date(
    found: Mapping[str, list[str]], people: Sequence[Participant], within_days: float
) -> dict[str, list[str]]:
    if not any(person.day for person in people):
        raise UserError(
            "`within_days` needs the visits' dates. Name their column as participants.date."
        )
    visits: dict[str, dict[str, date]] = defaultdict(dict)
    for person in people:
        visits[person.subject] |= {person.id: person.day} if person.day else {}
    matched: dict[str, list[str]] = {}
    for own in visits.values():
        paths = sorted({path for id_ in own for path in found.get(id_, ())})
        matched |= nearest(own, ((_date_in(path), path) for path in paths), within_days)
    return matched


def _date_in(path: str) -> date:
    for digits in DATE.findall(path)[::-1]:
        with suppress(ValueError):
            return date(*map(int, digits))
    raise UserError(f"{path} holds no valid date where `path` has {{date}}.")


def _refuse_unmatched(
    pattern: Pattern,
    people: People,
    found: Mapping[str, list[str]],
    values: Mapping[str, Values],
    folders: Folders,
) -> None:
    matched = {person.subject for person in people.included if found.get(person.id)}
    if unmatched := sorted({person.subject for person in people.included} - matched):
        claimed = {text for own in values.values() for text in own.values()}
        unclaimed = (
            set(pattern.subjects(folders.base)) - claimed - {p.subject for p in people.everyone}
        )
        refuse_near_misses(unmatched, unclaimed, pattern.text)
    if matched or not people.included:
        return
    if unfit := next((x for own in values.values() for x in pattern.matches(own, folders)), None):
        raise UserError(
            f"the path matches nobody: files such as {unfit} exist, "
            "but `entities`, `space`, the visit or `within_days` rules them all out."
        )
    example = folders.base / pattern.filled(next(iter(values.values()), {}))
    raise UserError(
        f"the path matches nobody: there is no {example}. "
        "Relative paths start at the config file's folder."
    )


def _chosen(found: Mapping[str, list[str]], several: str | None) -> dict[str, list[str]]:
    claims = defaultdict(list)
    for id_, paths in found.items():
        for path in paths:
            claims[path].append(id_)
    if shared := [f"{path} ({listing(ids, 3)})" for path, ids in claims.items() if len(ids) > 1]:
        raise UserError(
            f"a file matches several participants or visits: {listing(shared, 3)}. "
            "Make `path` tell them apart, with a column such as the visit."
        )
    many = {id_: paths for id_, paths in found.items() if len(paths) > 1}
    if many and not several:
        lists = "".join(f"\n    {id_}: {listing(many[id_], 6)}" for id_ in list(many)[:5])
        raise UserError(
            f"{len(many)} of the participants have several matches. Choose with `entities`, "
            f"such as {{ses: 1}}, or set `several` to first, last or mean.{lists}"
        )
    taken = {"first": slice(1), "last": slice(-1, None)}.get(several or "", slice(None))
    return {id_: sorted(paths, key=_natural)[taken] for id_, paths in found.items() if paths}


def _natural(path: str) -> list[str]:
    """So that ses-2 comes before ses-10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]


def _partner(scan: str, pattern: Pattern, values: Values, folders: Folders) -> str:
    """The file of a further role that names no other session, task or run than the scan."""
    own = entities_of(scan)
    if (dated := DATE.search(scan)) and "date" in pattern.fields:
        values = {**values, "date": dated[0]}
    fitting = [
        path
        for path in _scans_among(pattern.matches(values, folders))
        if all(own.get(k, v) == v for k, v in entities_of(path).items() if k != "desc")
    ]
    if len(fitting) > 1:
        raise UserError(
            f"several files could go with {scan}: {listing(fitting)}. Narrow the pattern."
        )
    return fitting[0] if fitting else pattern.filled(values)
