"""The manual's pages, and the code and links in them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Code(NamedTuple):
    page: str
    language: str
    """`inline` for code within a line or a table."""
    text: str

    def __str__(self):
        return f"{self.page}: {' '.join(self.text.split())[:70]}"


def tokens(path):
    """Each block, followed by the spans inside it."""
    blocks = MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


@cache
def anchors(path):
    """As GitHub names the headings. A repeated one is numbered, and should not be linked to."""
    found = tokens(path)
    titles = [found[n + 1].content for n, t in enumerate(found) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


CODE = [
    Code(page.name, token.info if token.type == "fence" else "inline", token.content)
    for page in PAGES
    for token in tokens(page)
    if token.type in ("fence", "code_inline")
]


def code_in(*languages):
    return [code for code in CODE if code.language in languages]


def named_file(code):
    """A block that starts with `# new.yaml` is that file, for its page's commands."""
    return (match := re.match(r"# (\S+\.\w+)\n", code.text)) and match[1]
