"""Numbers, names and lists, as a sentence needs them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_LIKE_A_FILE = re.compile(r"[/\\]|\.[a-zA-Z]\w*$")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float) -> str:
    mantissa, _, exponent = f"{value:,.10g}".partition("e")
    if not exponent:
        return mantissa
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if mantissa == "1" else f"{mantissa} \N{MULTIPLICATION SIGN} {power}"


def percent(share: float) -> str:
    return f"{number(100 * share)}%"


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def named(names: str | Iterable[str], conjunction: str = "and") -> str:
    """Users' names, in quotation marks."""
    names = [names] if isinstance(names, str) else names
    return listed((f"“{name}”" for name in names), conjunction)


def span(values: Iterable[float | str]) -> str:
    """The one value that all have, or their range. Measured fractions keep three decimals."""
    numbers = [round(float(value), 3) for value in values]
    return " to ".join(dict.fromkeys([number(min(numbers)), number(max(numbers))]))


def alternatives(values: Sequence[str], wording: Mapping[str, str]) -> str:
    """What was done to all, or each thing that was done and to how many."""
    counts = Counter(wording.get(value, named(value)) for value in values).most_common()
    if len(counts) == 1:
        return counts[0][0]
    return listed((f"{phrase} (n = {number(count)})" for phrase, count in counts), "or")


def setting(value: Any, symbol: str) -> str:
    """A parameter with its value, with the values that were searched, or with each modality's."""
    if isinstance(value, dict):
        return listed(f"{setting(own, symbol)} for {named(key)}" for key, own in value.items())
    values = [_literal(each) for each in (value if isinstance(value, list) else [value])]
    return f"{symbol} = {values[0]}" if len(values) == 1 else f"{symbol} ∈ {{{', '.join(values)}}}"


def is_worth_stating(value: Any) -> bool:
    """Whether a setting that has no wording of its own is set, and names no file."""
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return bool(value) and all(map(is_worth_stating, parts))
    return value is not None and not (isinstance(value, str) and _LIKE_A_FILE.search(value))


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return number(value) if isinstance(value, int | float) else str(value)
