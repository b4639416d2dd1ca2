"""The works that a text cites: inline, as a list and as BibTeX."""

import re
from collections.abc import Mapping
from typing import Any

from neurofuse.report.methods.phrases import listed

Fields = Mapping[str, Any]
"""BibTeX's fields. `author` lists names as `Family, I. N.`, and may end with `others`."""

_TEX = {"ö": r"{\"o}", "&": r"\&"}


class Bibliography:
    def __init__(self, works: Mapping[str, Fields]) -> None:
        self._works = works
        self._cited: set[str] = set()

    def cite(self, *keys: str) -> str:
        """As in `Yuan and Lin, 2006; Hao et al., 2020`."""
        return "; ".join("{}, {}".format(*self._author_and_year(key)) for key in keys)

    def cite_in_text(self, key: str) -> str:
        """As in `Hao et al. (2020)`."""
        return "{} ({})".format(*self._author_and_year(key))

    def references(self) -> list[str]:
        return [_reference(self._works[key]) for key in self._in_order()]

    def bibtex(self) -> str:
        return "\n".join(_entry(key, self._works[key]) for key in self._in_order())

    def _author_and_year(self, key: str) -> tuple[str, int]:
        self._cited.add(key)
        families = [name.partition(",")[0] for name in self._works[key]["author"]]
        many = len(families) > 2 or "others" in families
        return f"{families[0]} et al." if many else listed(families), self._works[key]["year"]

    def _in_order(self) -> list[str]:
        """A key is the first author's name and the year, in ASCII."""
        return sorted(self._cited)


def _reference(work: Fields) -> str:
    authors = ", ".join("et al." if name == "others" else name for name in work["author"])
    volume = f"{work.get('volume', '')}" + (f"({work['number']})" if "number" in work else "")
    pages = str(work.get("pages", "")).replace("--", "\N{EN DASH}")
    source = ", ".join(filter(None, [work.get("journal") or work.get("booktitle"), volume, pages]))
    parts = [f"{authors} ({work['year']})", work["title"], source, work.get("publisher")]
    parts += [f"[{work['note']}]"] if "note" in work else []
    link = f" https://doi.org/{work['doi']}" if "doi" in work else ""
    return ". ".join(filter(None, parts)) + "." + link


def _entry(key: str, work: Fields) -> str:
    kind = "article" if "journal" in work else "incollection" if "booktitle" in work else "misc"
    # Braces keep a style from lowering the capitals of names and acronyms.
    title = re.sub(r"(?<!^)\b\w*[A-Z]\w*|^\w+[A-Z]\w*", r"{\g<0>}", work["title"])
    fields = {**work, "author": " and ".join(work["author"]), "title": title}
    lines = [f"  {name} = {{{value}}},\n" for name, value in fields.items()]
    return f"@{kind}{{{key},\n{''.join(lines)}}}\n".translate(str.maketrans(_TEX))
