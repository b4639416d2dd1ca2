"""How our own processes end."""

import atexit
import gc
import os
import threading
import time
from collections.abc import Callable
from functools import cache


@cache
def exit_without_collecting() -> None:
    """Python's last search for garbage takes a third of a second once Snakemake is loaded."""
    atexit.register(gc.freeze)


def exit_when(is_orphaned: Callable[[], bool]) -> None:
    def watch() -> None:
        while not is_orphaned():
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
