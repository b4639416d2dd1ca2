"""What a job is told, as one JSON text.

Snakemake reruns a job when that text changes. So it holds all that the job's result depends on,
other than the job's input artifacts, and nothing else. Other users of a machine can see a
command line, so labels and clinical values enter it only as a fingerprint.
"""

import re
from collections.abc import Iterable

from neurofuse.io.fingerprints import canonical_json, code_digest, digest


class JobText(str):
    """Snakemake records, compares and shows the repr: a short digest of each ingredient."""

    stage = summary = ""

    def __repr__(self) -> str:
        return self.summary


def changed_between(before: Iterable[str], now: Iterable[str]) -> list[str]:
    """The ingredients that differ between such reprs."""
    old, new = (set(re.findall(r"(\w+):(\w+)", " ".join(texts))) for texts in (before, now))
    return sorted({name for name, _ in old ^ new})


def code_of(stage: str, *plugins: object) -> str:
    return code_digest(f"neurofuse.stages.{stage}", *(type(p).__module__ for p in plugins))


def job_text(code: str, depends_on: object = None, **arguments: object) -> str:
    fingerprint = digest([code, depends_on])
    text = JobText(canonical_json({"arguments": arguments, "fingerprint": fingerprint}))
    assert arguments.keys().isdisjoint(("code", "data"))
    ingredients = {"code": code, "data": depends_on, **dict(sorted(arguments.items()))}
    text.summary = " ".join(f"{name}:{digest(value)[:10]}" for name, value in ingredients.items())
    return text
