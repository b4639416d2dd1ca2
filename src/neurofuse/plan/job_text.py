"""What a job is told, as one JSON text.

Snakemake reruns a job when that text changes. So it holds all that the job's result depends on,
other than the job's input artifacts, and nothing else. Other users of a machine can see a
command line, so labels and clinical values enter it only as a fingerprint.
"""

from neurofuse.io.fingerprints import canonical_json, code_digest, digest


def code_of(stage: str, *plugins: object) -> str:
    return code_digest(f"neurofuse.stages.{stage}", *(type(p).__module__ for p in plugins))


def job_text(code: str, depends_on: object = None, **arguments: object) -> str:
    return canonical_json({"arguments": arguments, "fingerprint": digest([code, depends_on])})
