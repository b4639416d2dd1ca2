"""Runs a stage function from a rule's command line.

The command is `script.py --log FILE --name PATH...`, with the job's settings as JSON on standard
input. Both become the function's keyword arguments, converted by its annotations.
"""

import argparse
import inspect
import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import get_origin

from pydantic import validate_call

from neurofuse.errors import UserError
from neurofuse.process import exit_without_collecting
from neurofuse.stages.failures import forget_failure, record_failure
from neurofuse.stages.planned import require_as_planned
from neurofuse.stages.run_lock import part_of_run


def main(stage: Callable[..., None]) -> None:
    exit_without_collecting()
    text = sys.stdin.read().removesuffix("\n")
    settings = json.loads(text)
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--log", type=Path, required=True)
    for name, parameter in inspect.signature(stage).parameters.items():
        if name not in settings["arguments"]:
            many = get_origin(parameter.annotation) is list
            parser.add_argument(f"--{name}", nargs="*" if many else None, required=True)
    paths = vars(parser.parse_args())
    log = paths.pop("log")
    try:
        forget_failure(log)  # That of an earlier attempt.
        with part_of_run(), log.open("w", encoding="utf-8") as file, redirect_stderr(file):
            print(json.dumps(settings, indent=2), file=file, flush=True)
            with _outcome_logged():
                require_as_planned(log, text)
                validate_call(stage)(**settings["arguments"], **paths)
    except Exception as error:
        record_failure(log, _explanation(error))
        sys.exit(1)


@contextmanager
def _outcome_logged() -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    except Exception:
        traceback.print_exc()
        raise
    print(f"Finished in {time.perf_counter() - started:.2f} s.", file=sys.stderr)


def _explanation(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    passing = isinstance(error, OSError | MemoryError)
    advice = "Put that right and run again" if passing else "This is a fault in neurofuse"
    return f"{type(error).__name__}: {error}. {advice}."
