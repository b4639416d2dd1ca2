"""A process that runs jobs' scripts one after another, so that libraries are loaded once.

A job that fails ends the process, as it would end a process of its own.
"""

import io
import json
import runpy
import socket
import sys


def serve(descriptor: int) -> None:
    """Each line that comes holds a script's command line and its input. A line back means done."""
    with socket.socket(fileno=descriptor) as channel:
        channel.set_inheritable(False)
        for line in channel.makefile("rb"):
            sys.argv, text = json.loads(line)
            sys.stdin = io.StringIO(text)
            runpy.run_path(sys.argv[0], run_name="__main__")
            channel.sendall(b"\n")


if __name__ == "__main__":
    serve(int(sys.argv[1]))
