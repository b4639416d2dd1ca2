import subprocess
import sys

import pytest

from tests.docs.pages import CODE, PAGES, ROOT, anchors, tokens


def test_the_reference_is_what_the_schema_gives():
    """The generator also fails for a key without a meaning."""
    done = subprocess.run([sys.executable, "docs/reference.py"], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert page == done.stdout.decode(), "Run: python docs/reference.py > docs/reference.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    links = {token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)} - {None}
    broken = []
    for link in (link for link in links if "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_every_block_is_in_a_language_that_is_run():
    """`text` is for formulas and diagrams. tests/workflow/test_launching.py runs the Snakefile."""
    known = "inline", "sh", "console", "yaml", "python", "snakemake", "text"
    assert [str(code) for code in CODE if code.language not in known] == []
