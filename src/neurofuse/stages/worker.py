"""A process that runs jobs' scripts one after another, so that libraries are loaded once.

A job that fails ends the process, as it would end a process of its own.
"""

import io
import json
import logging
import runpy
import socket
import sys
import warnings
from contextlib import suppress


def serve(descriptor: int) -> None:
    """Each line that comes holds a script's command line and its input. A line back means done."""
    with socket.socket(fileno=descriptor) as channel:
        channel.set_inheritable(False)
        for line in channel.makefile("rb"):
            sys.argv, text = json.loads(line)
            sys.stdin = io.StringIO(text)
            runpy.run_path(sys.argv[0], run_name="__main__")
            _free_the_next_log()
            channel.sendall(b"\n")


def _free_the_next_log() -> None:
    """A warning is shown once, and a library's logger keeps the stream that it first saw."""
    warnings.simplefilter("default", append=True)
    for logger in map(logging.getLogger, list(logging.root.manager.loggerDict)):
        for handler in list(logger.handlers):
            if getattr(getattr(handler, "stream", None), "closed", False):
                logger.removeHandler(handler)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):  # The run has been told too.
        serve(int(sys.argv[1]))
