"""Finding each participant's files, without opening one."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path

from neurofuse.cohort.ids import refuse_near_misses
from neurofuse.cohort.patterns import Folders, Pattern, Values
from neurofuse.cohort.people import Participant, People, visit_days
from neurofuse.cohort.visits import nearest
from neurofuse.errors import UserError, listing
from neurofuse.features.base import Kind, ScanKind
from neurofuse.io.cells import is_missing

Roles = Mapping[str, str]
"""Paths by role, relative to the config's folder unless the config made them absolute."""

_FURTHER_SCAN = re.compile(r" \(scan \d+\)$")
_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9+]+)")
_SESSION = re.compile(r"(?:^|[_/])ses-([A-Za-z0-9+]+)")
_OWN_FIELDS = {"subject", "sub", "date"}


def owner(scan: str) -> str:
    """The id behind a scan's key. Under `several: mean`, further scans' keys are numbered."""
    return _FURTHER_SCAN.sub("", scan)


def matching_files(
    pattern: Pattern, kind: ScanKind, people: People, folders: Folders
) -> dict[str, list[str]]:
    """By id, all that the kind's path and entities allow."""
    values = _values(kind, people)
    return {
        p.id: [x for x in _scans(pattern, own, folders) if _fits(x, kind, p, own)]
        for p in people.included
        if (own := values.get(p.id)) is not None
    }


def find_scans(kind: ScanKind, people: People, folders: Folders) -> dict[str, Roles]:
    """Files by scan key. A further required file is listed even if absent."""
    patterns = {role: Pattern(text) for role, text in kind.patterns().items()}
    main, values = patterns.pop("path"), _values(kind, people)
    found = matching_files(main, kind, people, folders)
    if kind.within_days is not None:
        found = _by_date(found, main.dates, people.included, kind.within_days)
    found = _unshared(found, main, people, folders)
    _refuse_unmatched(main, people, found, values, folders)
    scans: dict[str, Roles] = {}
    for id_, paths in _chosen(found, kind.several).items():
        for number, path in enumerate(paths, start=1):
            own = {**values[id_], "date": main.dates[path]}
            roles = {r: _partner(path, each, own, folders) for r, each in patterns.items()}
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
    """Those in the file's name, and the session of its folder if that has the only mention."""
    folder, _, name = path.rpartition("/")
    return dict([("ses", label) for label in _SESSION.findall(folder)] + _ENTITY.findall(name))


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
            values[person.id] = {**own, **_id_fields(person.subject)}
    return dict(values)


def _id_fields(subject: str) -> dict[str, str]:
    label = re.split("_(?:ses|run)-", subject.removeprefix("sub-"))[0]
    return {"subject": subject, "sub": f"sub-{re.sub('[^0-9A-Za-z+]', '', label)}"}


def _scans(pattern: Pattern, values: Values, folders: Folders) -> list[str]:
    """A wildcard also catches sidecars, and both halves of a pair."""
    paths = pattern.matches(values, folders)
    if pattern.text.endswith(".json"):
        return paths
    return [
        path
        for path in paths
        if not path.endswith(".json") and not (path.endswith(".hdr") and f"{path[:-3]}img" in paths)
    ]


def _fits(path: str, kind: ScanKind, person: Participant, values: Values) -> bool:
    own = entities_of(path)
    wanted = kind.wanted_entities(own)
    return _is_own_visit(path, person, wanted.keys()) and all(
        any(
            _same(own.get(key), Pattern(v).filled(values) if v and "{" in v else v, key)
            for v in choices
        )
        for key, choices in wanted.items()
    )


def _is_own_visit(path: str, person: Participant, overruled: Container[str] = ()) -> bool:
    """A row's visit, or the session and run in its id, must be the file's if that names any."""
    own = entities_of(path)
    implied = entities_of(person.subject) | ({"ses": person.visit} if person.visit else {})
    keys = [key for key in ("ses", "run") if key in own and key in implied and key not in overruled]
    return all(_same(own[key], implied[key], key) for key in keys)


def _same(found: str | None, wanted: str | None, key: str) -> bool:
    if found is None or wanted is None:
        return found == wanted
    found, wanted = (text.lower().removeprefix(f"{key}-") for text in (found, wanted))
    return fnmatchcase(found, wanted) or ((found + wanted).isdigit() and int(found) == int(wanted))


def _by_date(
    found: Mapping[str, list[str]],
    dates: Mapping[str, str],
    people: Sequence[Participant],
    within_days: float,
) -> dict[str, list[str]]:
    if not (visits := visit_days(people, (person.subject for person in people))):
        raise UserError(
            "`within_days` needs the visits' dates. Name their column as participants.date."
        )
    matched: dict[str, list[str]] = {}
    for own in visits.values():
        paths = sorted({path for id_ in own for path in found.get(id_, ())})
        matched |= nearest(own, ((_date(dates[path], path), path) for path in paths), within_days)
    return matched


def _date(text: str, path: str) -> date:
    try:
        return date.fromisoformat(text.replace("-", ""))
    except ValueError:
        raise UserError(f"{path} holds no valid date where `path` has {{date}}.") from None


def _unshared(
    found: Mapping[str, list[str]], pattern: Pattern, people: People, folders: Folders
) -> dict[str, list[str]]:
    """A file that fits P1 and P1_2 is the latter's, even if they are left out of the study."""
    claims = defaultdict(list)
    for person in people.everyone:
        paths = found.get(person.id, [])
        if person.excluded and pattern.fields <= _OWN_FIELDS:
            own = _id_fields(person.subject)
            paths = [p for p in pattern.matches(own, folders) if _is_own_visit(p, person)]
        for path in paths:
            claims[path].append(person)
    owners = {
        path: [p for p in own if not any(p.subject in q.subject != p.subject for q in own)]
        for path, own in claims.items()
    }
    if shared := [
        f"{path} ({listing((person.id for person in own), 3)})"
        for path, own in owners.items()
        if len(own) > 1 and not all(person.excluded for person in own)
    ]:
        raise UserError(
            f"a file matches several participants or visits: {listing(shared, 3)}. "
            "Make `path` tell them apart, with a column such as the visit."
        )
    return {i: [path for path in own if owners[path][0].id == i] for i, own in found.items()}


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
    """The file of a further role that has none but the scan's own entities."""
    own = entities_of(scan)
    fitting = [
        path
        for path in _scans(pattern, values, folders)
        if all(own.get(k) == v for k, v in entities_of(path).items() if k != "desc")
    ]
    if len(fitting) > 1:
        raise UserError(
            f"several files could go with {scan}: {listing(fitting)}. Narrow the pattern."
        )
    return fitting[0] if fitting else pattern.filled(values)
