"""What the workflow says to the user: directly, or through a launcher that hides the log."""

import json
import os
import sys
from typing import NoReturn

from neurofuse.errors import UserError

LAUNCHER = "NEUROFUSE_LAUNCHER"
"""In the environment: the process id of the `neurofuse` command that started Snakemake."""
RELAYED = "NEUROFUSE_RELAYED"
"""In the environment: set if that command reads Snakemake's output in the user's place."""
_MARK = "\x1eneurofuse "


def is_relayed() -> bool:
    return RELAYED in os.environ


def tell(note: str) -> None:
    _say(note, {"note": note})


def exit_with(error: UserError) -> NoReturn:
    # Snakemake would wrap any other exception in a traceback.
    _say(f"Error: {error}", {"problems": error.problems})
    sys.exit(1)


def message_in(line: str) -> dict | None:
    """A relayed `note`, or `problems`."""
    _, mark, text = line.partition(_MARK)
    return json.JSONDecoder().raw_decode(text)[0] if mark else None


def _say(text: str, message: object) -> None:
    sys.stdout.flush()
    sys.stderr.write(f"{_MARK}{json.dumps(message)}\n" if is_relayed() else f"{text}\n")
