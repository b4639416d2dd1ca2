"""Path patterns: `{column}`, `*`, `**`, an `[optional]` part, and ` | ` between alternatives."""

import glob
import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path

from neurofuse.errors import UserError

_DATE = r"(?<!\d)(\d{4}-?\d\d-?\d\d)"
_TOKEN = re.compile(r"(\{\{|\}\}|\{[^{}]+\}|\*)")
_IDS = {"{subject}", "{sub}"}
_ESCAPES = {"{{": "{", "}}": "}", "{[}": "["}
_OPTIONAL = re.compile(r"\[([^\[\]]*)\]")
_MOST_LEVELS, _MOST_SPELLINGS = 4, 500

Values = Mapping[str, str]


class Folders:
    """Listings under the config's folder, each read once."""

    def __init__(self, base: Path) -> None:
        self.base, self._prefix = base, f"{base}/"
        self._listings: dict[str, list[str]] = {}

    def exists(self, path: str) -> bool:
        # A dangling link is a scan that failed, not one that was never acquired.
        return os.path.lexists(path if path.startswith("/") else self._prefix + path)

    def names(self, folder: str, start: str, holding: str) -> list[str]:
        """Those with a start, and some text after it. A folder may have thousands."""
        if folder not in self._listings:
            try:
                names = os.listdir(folder if folder.startswith("/") else self._prefix + folder)  # noqa: PTH208
            except (FileNotFoundError, NotADirectoryError):
                names = []
            self._listings[folder] = sorted(name for name in names if not name.startswith("."))
        names = self._listings[folder]
        starting = names[bisect_left(names, start) : bisect_left(names, f"{start}\U0010ffff")]
        return [name for name in starting if holding in name] if holding else starting


class Pattern:
    def __init__(self, text: str) -> None:
        self.text = text
        self.fields = {token[1:-1] for token in _TOKEN.findall(text) if _is_field(token)}
        self.dates: dict[str, str] = {}
        """What `{date}` stood for, in each path that `matches` has given."""
        self._alternatives = [
            [[_tokens(part) for part in spelling.split("/")] for spelling in _spellings(each)]
            for each in text.split(" | ")
        ]

    def filled(self, values: Values) -> str:
        """The pattern with a participant's values, for messages."""
        return "".join(_literal(token, values) or token for token in _tokens(self.text))

    def matches(self, values: Values, folders: Folders) -> list[str]:
        """From the first alternative that has any. A `{date}` without a value matches any date."""
        for spellings in self._alternatives:
            if found := dict(hit for parts in spellings for hit in _walk(parts, values, folders)):
                self.dates |= found
                return sorted(found)
        return []

    def subjects(self, base: Path, whole: bool = False) -> Iterator[str]:
        """What stands on disk where the id should. Unless `whole`, the rest may be absent."""
        spellings = [parts for alternative in self._alternatives for parts in alternative]
        for parts in dict.fromkeys(tuple(p if whole else _up_to_id(p)) for p in spellings):
            tokens = [token for part in parts for token in (*part, "/")][:-1]
            literals = [_literal(token, {}) for token in tokens]
            wide = re.sub(r"\*+", "*", "".join(glob.escape(x) if x else "*" for x in literals))
            shape = [re.escape(x) if x else "[^/]*" for x in literals]
            if places := [n for n, token in enumerate(tokens) if token in _IDS]:
                shape[places[0]] = "([^/]+)"
                found = glob.iglob(wide, root_dir=base)  # noqa: PTH207
                open_ended = tokens[places[0] + 1 :][:1] == ["*"]
                for match in filter(None, map(re.compile("".join(shape)).fullmatch, found)):
                    # Before a wildcard, the id may end at any punctuation.
                    ends = re.finditer(r"[\W_]|$" if open_ended else "$", match[1])
                    yield from (match[1][: end.start()] for end in ends)


def _up_to_id(parts: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return parts[: next((n + 1 for n, part in enumerate(parts) if _IDS & set(part)), 0)]


def _is_field(token: str) -> bool:
    return len(token) > 2 and token not in _ESCAPES and token[0] == "{" and token[-1] == "}"


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(token for token in _TOKEN.split(text) if token)


def _literal(token: str, values: Values) -> str | None:
    """None for a wildcard."""
    if _is_field(token):
        return values.get(token[1:-1])
    return None if token == "*" else _ESCAPES.get(token, token)


def _spellings(text: str) -> list[str]:
    """With and without each optional part, and with `**` as each number of folders."""
    pieces = _OPTIONAL.split(text)
    if 2 ** (len(pieces) // 2) * (_MOST_LEVELS + 1) ** text.count("**/") > _MOST_SPELLINGS:
        raise UserError(f"{text} has too many optional parts and `**`. Spell more of it out.")
    options = [
        # Brackets around anything but a folder or an ending are part of a name.
        ([piece, ""] if piece.endswith("/") or piece[:1] in ("_", ".") else [f"[{piece}]"])
        if n % 2
        else [piece]
        for n, piece in enumerate(pieces)
    ]
    spellings = ["".join(choice) for choice in product(*options)]
    for _ in range(text.count("**/")):
        spellings = [
            s.replace("**/", "*/" * n, 1) for s in spellings for n in range(_MOST_LEVELS + 1)
        ]
    return spellings


def _walk(parts: list[tuple[str, ...]], values: Values, folders: Folders) -> list[tuple[str, str]]:
    """The matching paths, each with the first date that `{date}` stood for in it."""
    found, listed = [("", "")], False
    for tokens in parts:
        literals = tuple(_literal(token, values) for token in tokens)
        if listed := None in literals:
            start, rest, holding = _name_shape(tokens, literals)
            found = [
                (f"{path}{name}/", day or "".join(match.groups()[:1]))
                for path, day in found
                for name in folders.names(path, start, holding)
                if (match := re.fullmatch(rest, name[len(start) :]))
            ]
        else:
            found = [(f"{path}{''.join(filter(None, literals))}/", day) for path, day in found]
        if not found:
            return []
    found = [(path.rstrip("/"), day) for path, day in found]
    return [(path, day) for path, day in found if listed or folders.exists(path)]


@lru_cache(maxsize=64)
def _name_shape(tokens: tuple[str, ...], literals: tuple[str | None, ...]) -> tuple[str, str, str]:
    """A name's fixed start, a regex for its rest, and any participant's value in that rest.

    An id is usually in the start, so that one compiled regex serves everyone.
    """
    first, pieces, holding = literals.index(None), [], ""
    for n, (token, literal) in enumerate(zip(tokens, literals, strict=True)):
        # A wildcard must not lengthen an id, or sub-1 would be given the scans of sub-10.
        if literal is None:
            after_id = n > 0 and _is_field(tokens[n - 1]) and literals[n - 1] is not None
            pieces.append(r"(?![^\W_]|-\d)" * after_id + ".*?" if token == "*" else _DATE)
        elif n > first:
            if _is_field(token) and tokens[n - 1] == "*":
                pieces.append(r"(?<![^\W_])" if literal[:1].isdigit() else r"(?<![^\W\d_])")
            pieces.append(re.escape(literal))
            holding = literal if _is_field(token) else holding
    return "".join(filter(None, literals[:first])), "".join(pieces), holding
